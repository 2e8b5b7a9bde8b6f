# A rig. Copy this folder to every machine.
#
#   fgtime up rig.yaml          runs this machine's member
#   fgtime up rig.yaml --all    runs every member here, as a rehearsal
#   fgtime status               shows the rig, and "fgtime stop" ends it
#
# The keys are the flags of "fgtime run", and file names start in this folder.
version: 1

# Keys at the top are for every member.
model-hz: 120
key-file: rig.key     # members find each other by this secret
http: 8080            # the dashboard, at http://localhost:8080
# prop: {/sim/freeze/clock: true}      # start paused, until "fgtime resume"
# out: "frames-{member}-{time}.jsonl"  # a trace for "fgtime report"

# Sim time starts when all members are there. A machine runs the member with its host's name.
members:
  HOST:
    throttle-hz: 60
    # fmu: [plant=Plant.fmu]
  # left:
  #   programs:
  #     view: {command: [fgfs, --aircraft=c172p]}

# What every machine of the worked rig has in common; see docs/rig.md.
sim:
  freeze:
    clock: true               # the rig starts paused, and waits for the instructor
  time:
    group:
      discover: true
    http:
      address: 8080           # for the instructor's commands and the dashboard, on this machine only
    record:
      out: ["{member}-{time}.csv"]
      format: csv

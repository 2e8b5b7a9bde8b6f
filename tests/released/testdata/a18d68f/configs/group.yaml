# A member of a group: one clock, one model rate and one sim time for every session.
#
#   fgtime run --config group                        # starts a group on this machine
#   fgtime run --config group --group 0 --join 7946  # joins it
#
# For several machines, set address, join and key-file below. docs/sync.md has the rules.
sim:
  # model-hz: 120             # leave it out on a joiner, which takes the group's
  frame-rate-throttle-hz: 60  # each member's own, as is frame-time-offset-ms
  time:
    config-version: 1
    group:
      address: 7946           # this member's own; a bare port is loopback, 0.0.0.0:7946 the network
      # join: ["10.0.0.1:7946", "10.0.0.2:7946"]  # any members; list them all to start in any order
      # key-file: rig.key     # from `fgtime keygen rig.key`; needed beyond loopback
      # name: left-screen     # by default the host's name and the port
      preferred: false        # true makes this member the time reference, in place of the oldest
    sync:
      wait-sec: 5             # the longest wait for the group, or for the first fix
      # What the reference follows. Give every member the same, for when it takes over.
      # ntp: [10.0.0.250, 10.0.0.251, 10.0.0.252]
      # follow-system: true   # instead, on hosts under chrony or PTP
      # serve-address: 12300  # serves this session's clock by NTP

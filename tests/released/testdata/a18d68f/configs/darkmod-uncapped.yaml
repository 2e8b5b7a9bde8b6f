# The Dark Mod's uncapped mode. A frame runs its elapsed time in whole
# milliseconds, as near-equal steps, and carries the fraction.
sim:
  frame-rate-throttle-hz: 0   # only max-frame-rate-hz paces the loop
  time:
    config-version: 1
    policy:
      name: uncapped
      max-step-ms: 17         # a longer frame is split
      max-steps: 10           # so overload gives 170 ms a frame
      max-frame-rate-hz: 300
    game:
      timescale: 1            # more steps of the same length
      time-modifier: 1        # as many steps, each longer
      stop-time: false        # no steps, but the player can move

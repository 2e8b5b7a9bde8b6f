# The Dark Mod's capped mode. A frame waits for an async tic and runs one 16 ms
# step for each that has passed, so the game runs 4 % slow: 60 x 16 = 960 ms.
sim:
  frame-rate-throttle-hz: 0   # the async tics pace the loop
  time:
    config-version: 1
    policy:
      name: capped
      rate-hz: 60             # async tics a second
      step-ms: 16
      max-steps: 10           # a frame; further tics are dropped
    game:
      timescale: 1            # more steps of the same length
      time-modifier: 1        # as many steps, each longer
      stop-time: false        # no steps, but the player can move

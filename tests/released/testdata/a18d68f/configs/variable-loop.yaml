# A variable-step game loop. Each frame updates once with its elapsed time; a slow
# frame drops its render.
sim:
  frame-rate-throttle-hz: 60  # 0 if vsync paces your loop
  max-simtime-per-frame: 1    # the longest update, in seconds
  time:
    config-version: 1
    policy:
      name: variable
      rate-hz: 60             # the target frame rate
      slow-margin-ms: 3       # a frame this far over 1/60 s is slow
      max-drops: 5            # then a render is forced, and the program is told

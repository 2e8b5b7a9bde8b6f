# A fixed-step game loop. Every update gets 1/60 s; a slow frame drops its render
# and catches up by updating.
sim:
  frame-rate-throttle-hz: 60  # 0 if vsync paces your loop
  time:
    config-version: 1
    policy:
      name: fixed
      rate-hz: 60
      max-steps: 10           # updates a frame; further time is dropped
      slow-margin-ms: 3       # a frame this far over 1/60 s is slow
      max-drops: 5            # then a render is forced, and the program is told

# Doom's clock: 35 realtics a second. `fgtime lockstep` starts from this set-up.
sim:
  model-hz: 35                # realtics a second; any rate works, if all players agree
  frame-rate-throttle-hz: 0   # fgtime then runs a frame on every realtic
  time:
    config-version: 1
    # For `fgtime lockstep` only. Doom itself has no input delay and a lead of 5.
    # lockstep:
    #   players: 2
    #   input-delay-tics: 2   # the network's one-way delay in tics, and 2 more if it loses packets
    #   lead-tics: 0          # 0 is the input delay and 12 more
    #   timeout-sec: 5        # the silence after which a player is dropped

# fgtime's defaults: a 120 Hz model at 60 frames a second on the wall-clock grid.
# Keys nest as the property tree does; `fgtime props` lists them all.
sim:
  model-hz: 120               # ticks a second; 59.94 and 60000/1001 are exact too
  frame-rate-throttle-hz: 60  # snapped to a divisor of model-hz; 0 is off
  max-simtime-per-frame: 1    # seconds; caps one frame's dt, and 0 is no cap
  speed-up: 1
  freeze:
    clock: false              # true starts paused
  time:
    config-version: 1
    frame-time-offset-ms: 0   # moves this session's grid later
    mp-clock-offset-sec: 0
    grid:
      wait: balanced          # eco never spins, spin never sleeps
      late-window-ms: 0       # skips a frame that would start later than this; 0 is off
      max-skips: 3            # but never more in a row than this
    record:
      format: jsonl           # or csv
      # out: [trace.jsonl, "udp://127.0.0.1:5500"]

# Stamps for a Simulink model on this machine, and frames that follow its packets.
sim:
  model-hz: 120
  frame-rate-throttle-hz: 60  # the model's rate, or a multiple or divisor of it
  time:
    generic:
      channel:
        # Six doubles: sequence, tick, grid time, sim time, dt, paused.
        - socket,out,60,127.0.0.1,5500,udp,timestamp-binary
        # Its signals, laid out by your state.xml; the lock below shares the port.
        # - socket,in,60,127.0.0.1,5501,udp,state
    phase-lock:
      # Only for a model that paces itself; leave it out if the stamps pace it.
      listen: 127.0.0.1:5501
      margin-ms: 1            # frames start this long after its packets

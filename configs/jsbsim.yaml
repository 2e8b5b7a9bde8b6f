# Steps a standalone JSBSim once for each model step; see docs/jsbsim.md.
# Its model needs <input port="15137" action="BLOCKING_INPUT"/>. Give --jsbsim-command the line that starts it:
#   JSBSim --root=examples/jsbsim --aircraft=rocket --initfile=start --suspend
# If you start it yourself, the model also needs <system file="fgtime"/>, for the whole of its position.
sim:
  model-hz: 120               # must equal JSBSim's --simulation-rate, whose default is 120
  frame-rate-throttle-hz: 120 # one step a frame, so that steps are evenly spaced
  time:
    jsbsim:
      address: 127.0.0.1:15137
      set:                    # JSBSim's name = our path; sent once the path has a value
        - fcs/aileron-cmd-norm=/controls/flight/aileron
        - fcs/elevator-cmd-norm=/controls/flight/elevator
        - fcs/rudder-cmd-norm=/controls/flight/rudder
      get:                    # our path = JSBSim's name
        - /position/latitude-deg=position/lat-geod-deg
        - /position/longitude-deg=position/long-gc-deg
        - /position/altitude-ft=position/h-sl-ft
        - /orientation/roll-deg=attitude/phi-deg
        - /orientation/pitch-deg=attitude/theta-deg
        - /orientation/heading-deg=attitude/psi-deg
        - /velocities/uBody-fps=velocities/u-fps
        - /velocities/vBody-fps=velocities/v-fps
        - /velocities/wBody-fps=velocities/w-fps
        - simulation/sim-time-sec   # a name alone appears under /fdm/jsbsim/
    stepped:
      late: hold              # sim time waits for a late JSBSim; with go it has to catch up
      hold-timeout-sec: 0     # the longest hold; 0 is for ever
      fast: false             # true runs sim time as fast as JSBSim answers
      end-after-sec: 0        # stops after this much sim time; 0 is no end

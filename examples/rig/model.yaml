# The machine that runs JSBSim and the autopilot. It goes on top of rig.yaml.
sim:
  time:
    group:
      name: model
    stepped:
      address: 5600           # where the autopilot joins
      wait-for: 1             # sim time waits for it
      late: hold              # and for any late step, so that runs repeat
    jsbsim:
      address: 15137
      command: /usr/games/JSBSim --root=examples/jsbsim --aircraft=rocket --initfile=start --suspend
      set:
        - rocket/throttle=/controls/throttle
      get:
        - /position/latitude-deg=position/lat-geod-deg
        - /position/longitude-deg=position/long-gc-deg
        - /position/altitude-ft=position/h-sl-ft
        - /velocities/speed-down-fps=velocities/v-down-fps

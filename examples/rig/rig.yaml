# A twin-engined aircraft, its autopilot and two views, on four machines. docs/rig.md flies it.
version: 1
model-hz: 120
key-file: rig.key
scenario: engine-failure.yaml

members:
  model:
    jsbsim: 15137
    jsbsim-command: /usr/games/JSBSim --root=. --aircraft=twin --initfile=cruise --suspend
    jsbsim-set:
      - fcs/aileron-cmd-norm=/controls/flight/aileron
      - fcs/elevator-cmd-norm=/controls/flight/elevator
      - twin/throttle=/controls/throttle
      - twin/left-engine-works=/engines/left-works
    jsbsim-get:
      - /position/latitude-deg=position/lat-geod-deg
      - /position/longitude-deg=position/long-gc-deg
      - /position/altitude-ft=position/h-sl-ft
      - /orientation/roll-deg=attitude/phi-deg
      - /orientation/pitch-deg=attitude/theta-deg
      - /orientation/heading-deg=attitude/psi-deg
      - /velocities/airspeed-kt=velocities/vc-kts
    prop: {/engines/left-works: true}
    share: [/position, /orientation, /velocities, /engines]

  pilot:
    programs:
      autopilot: {command: [python3, autopilot.py], clock: sim}
    sim-generic:
      - socket,out,40,127.0.0.1,15501,udp,autopilot.xml
      - socket,in,40,127.0.0.1,15502,udp,autopilot.xml
    prop: {/autopilot/heading-deg: 90.0, /autopilot/altitude-ft: 3000.0}
    share: [/controls, /autopilot]

  left:
    http: 8080
    view: [/position, /orientation]
    programs:
      view: {command: [fgfs, --aircraft=ufo, --fdm=null, --view-offset=30]}

  right:
    view: [/position, /orientation]
    programs:
      view: {command: [fgfs, --aircraft=ufo, --fdm=null, --view-offset=-30]}

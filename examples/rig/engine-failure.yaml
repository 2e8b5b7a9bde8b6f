# The left engine fails, and the autopilot must cope.
- {at: 10, set: {/engines/left-works: false}}
- {always: 'abs(getprop("/orientation/roll-deg")) < 35', name: the bank stays under 35 degrees}
- {at: 30, expect: 'getprop("/velocities/airspeed-kt") > 105', name: it keeps its speed on one engine}

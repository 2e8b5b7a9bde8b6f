"""The autopilot of threads.py, rewritten as a participant. Its argument is the session's address."""

import sys

import fgtime

integral, last_error = 0.0, 1.0
with fgtime.Participant(sys.argv[1], "pilot", period=2, inputs=["/fmu/p/level"], outputs=["/fmu/p/u"]) as participant:
    for event in participant:
        if isinstance(event, fgtime.Reset):
            integral, last_error = 0.0, 1.0
        else:
            dt, error = event.dt, 1 - float(event.inputs[0] or 0)
            integral += error * dt
            participant.done(4 * error + 3 * integral + 0.1 * (error - last_error) / dt)
            last_error = error

#!/usr/bin/env python3
"""Climbs to 10,100 ft and holds it, as a stepped participant. See docs/rig.md."""

import sys
from pathlib import Path

# Once the package is installed with pip, a program needs no such line.
sys.path.append(str(Path(__file__).resolve().parent.parent.parent / "clients" / "python"))

import fgtime

TARGET_FT = 10_100
HOVER_THROTTLE = 0.5


def main() -> None:
    inputs = ["/position/altitude-ft", "/velocities/speed-down-fps"]
    trim = 0.0
    with fgtime.Participant("5600", "autopilot", inputs=inputs, outputs=["/controls/throttle"]) as participant:
        for event in participant:
            if isinstance(event, fgtime.Reset):
                # Whatever is kept from step to step must start afresh, or the runs would differ.
                trim = 0.0
                continue
            altitude, sink = (float(value) for value in event.inputs)
            error = TARGET_FT - altitude
            trim += 0.00002 * error * event.dt
            throttle = HOVER_THROTTLE + trim + 0.004 * error + 0.015 * sink
            participant.done(min(max(throttle, 0.0), 1.0))


if __name__ == "__main__":
    try:
        main()
    except (OSError, fgtime.ParticipantError) as error:
        sys.exit(f"autopilot: {error}")

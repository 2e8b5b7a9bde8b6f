#!/usr/bin/env python3
"""A mass on a spring, as a stepped participant. See docs/participants.md.

usage: spring.py [HOST:]PORT
"""

import sys
from pathlib import Path

# Once the package is installed with pip, a program needs no such line.
sys.path.append(str(Path(__file__).resolve().parent.parent.parent / "clients" / "python"))

import fgtime


def main(address: str) -> None:
    position = velocity = 0.0
    outputs = ["/demo/position", "/demo/velocity"]
    with fgtime.Participant(address, "spring", inputs=["/demo/force"], outputs=outputs) as participant:
        for event in participant:
            if isinstance(event, fgtime.Reset):
                position = velocity = 0.0
                continue
            force = float(event.inputs[0])
            velocity += (force - 4 * position) * event.dt
            position += velocity * event.dt
            participant.done(position, velocity)
    print(f"step {participant.end_step}: position {position!r}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except (OSError, ValueError, fgtime.ParticipantError) as error:
        sys.exit(f"{sys.argv[1]}: {error}")

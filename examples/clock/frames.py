#!/usr/bin/env python3
"""Prints sim time on each of the rig's frames, ten times a second. See docs/clock-page.md.

usage: fgtime run -- python3 frames.py, or frames.py PAGE
"""

import sys
from pathlib import Path

# Once the package is installed with pip, a program needs no such line.
sys.path.append(str(Path(__file__).resolve().parent.parent.parent / "clients" / "python"))

import fgtime

try:
    with fgtime.Clock(sys.argv[1] if len(sys.argv) > 1 else None) as clock:
        for t in clock.frames(hz=10):
            paused = " (paused)" if t.paused else ""
            late_us = (t.steady_ns - t.tick_ns) / 1e3
            print(f"tick {t.tick}  sim {t.sim_ns / 1e9:.3f} s{paused}  late {late_us:.1f} us", flush=True)
except (OSError, fgtime.ClockError) as error:
    sys.exit(str(error))

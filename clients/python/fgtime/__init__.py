"""Clients of fgtime, which keeps simulators on one time grid.

`Clock` reads a session's clock page, and `Participant` joins a session to be stepped with its sim time.
"""

from ._clock import Clock, ClockError, EndedError, StaleError, StartingError
from ._participant import Participant, ParticipantError, Reset, Step, Value
from ._snapshot import Time

__all__ = [
    "Clock",
    "ClockError",
    "EndedError",
    "Participant",
    "ParticipantError",
    "Reset",
    "StaleError",
    "StartingError",
    "Step",
    "Time",
    "Value",
]

"""The clock as a value, and the arithmetic that turns it into the time. See docs/clock-page.md."""

import struct
from fractions import Fraction
from typing import NamedTuple

BILLION = 10**9
UNKNOWN_BOUND = 2**63 - 1
MAX_SEGMENTS = 8
SYNC_STATES = ("free", "acquiring", "locked", "slewing", "too-far", "holdover")


class Time(NamedTuple):
    """Every clock of a session at one moment."""

    steady_ns: int
    """The rig's time, since the Unix epoch."""
    tick: int
    """The latest tick passed."""
    tick_ns: int
    """The steady time of that tick."""
    sim_ns: int
    """Sim time at that tick."""
    date_ns: int
    """The simulated date then, since the Unix epoch."""
    run: int
    """Counts the resets of sim time."""
    speed: float
    paused: bool
    sync: str
    """As in /sim/time/sync/state."""
    bound_ns: int
    """steady_ns is this close to its source; 0 if free, 2**63 - 1 while acquiring."""
    resyncs: int
    """Changes when steady time has jumped, or the session has restarted."""
    model_hz: float
    stride: int
    """Ticks from one of this reader's frames to the next."""


class Segment(NamedTuple):
    """Sim time from a tick until the next segment begins."""

    start: int
    run: int
    steps: int
    billionths: int
    speed: int
    paused: int
    limit: int
    pauses_at_limit: int
    epoch: int

    def position_at(self, tick: int) -> int:
        """Return sim time in billionths of a step."""
        position = self.steps * BILLION + self.billionths
        if self.paused or self.steps >= self.limit:
            return position
        return min(position + max(0, tick - self.start) * self.speed, self.limit * BILLION)


_HEAD = struct.Struct("<18q")
_SEGMENT = struct.Struct("<9q")


class Snapshot:
    """One slot of the page, without its checksum."""

    def __init__(self, data: bytes) -> None:
        words: tuple[int, ...] = _HEAD.unpack_from(data)
        self.clock, self.host, self.steady, self.slew_for, self.slew_rate, self.rate, _ = words[:7]
        self.valid_until, self.ended, self.resyncs, sync, self.bound, self.bound_growth = words[7:13]
        self.num, self.den, self.offset, self.stride, count = words[13:]
        if min(self.num, self.den, self.stride) < 1 or not 1 <= count <= MAX_SEGMENTS:
            raise ValueError("an impossible grid")
        self.sync = SYNC_STATES[sync] if 0 <= sync < len(SYNC_STATES) else "unknown"
        self.segments = [Segment(*_SEGMENT.unpack_from(data, _HEAD.size + i * _SEGMENT.size)) for i in range(count)]

    def steady_at(self, host: int) -> int:
        passed = host - self.host
        if passed < 0:
            return self.steady + passed
        slewing = min(passed, self.slew_for)
        return self.steady + slewing * self.slew_rate // BILLION + (passed - slewing) * self.rate // BILLION

    def instant(self, tick: int) -> int:
        return -(-tick * self.den * BILLION // self.num) + self.offset

    def stride_for(self, hz: float) -> int:
        """Return the stride whose frame rate is nearest to hz, or the session's for 0.

        It is a divisor of a whole model rate, or any whole number for a fractional one. A tie takes the larger.
        """
        if not hz:
            return self.stride
        ideal = Fraction(self.num, self.den) / Fraction(hz).limit_denominator(100_000)
        below = max(1, int(ideal))
        above = below + 1
        if self.den == 1:
            if below >= self.num:
                return self.num
            while self.num % below:
                below -= 1
            while self.num % above:
                above += 1
        return below if 2 * ideal < below + above else above

    def time_at(self, host: int, steady: int, stride: int) -> Time:
        tick = (steady - self.offset) * self.num // (self.den * BILLION)
        segment = next((s for s in reversed(self.segments) if s.start <= tick), self.segments[0])
        position = segment.position_at(tick)
        paused = segment.paused or (segment.pauses_at_limit and position >= segment.limit * BILLION)
        sim = (position * self.den + self.num // 2) // self.num
        bound = self.bound
        if bound != UNKNOWN_BOUND:
            bound += max(0, host - self.host) * self.bound_growth // BILLION
        return Time(
            steady_ns=steady,
            tick=tick,
            tick_ns=self.instant(tick),
            sim_ns=sim,
            date_ns=segment.epoch + sim,
            run=segment.run,
            speed=segment.speed / BILLION,
            paused=bool(paused),
            sync=self.sync,
            bound_ns=bound,
            resyncs=self.resyncs,
            model_hz=self.num / self.den,
            stride=stride,
        )

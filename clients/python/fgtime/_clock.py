"""Reads a clock page."""

import mmap
import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator

from ._snapshot import BILLION, Snapshot, Time

_PAGE_SIZE = 4096
_MAGIC = b"FGTIMEPG"
_VERSION = 1
_SEQUENCE = slice(16, 20)
_SLOTS_AT = 128
_SLOT_SIZE = 1984
_ON_RAW_CLOCK = 2

# A wait ends in a spin of this length, which covers how late the system wakes a thread.
_SPIN_NS = 1_200_000 if sys.platform == "win32" else 400_000
_LONGEST_SLEEP_NS = 20_000_000

if sys.platform == "linux":

    def _find_monotonic() -> int:
        """In a launched program CLOCK_MONOTONIC is the rig's, and the host's has another number."""
        host_monotonic = 0x46470001
        try:
            time.clock_gettime_ns(host_monotonic)
        except OSError:
            return time.CLOCK_MONOTONIC
        return host_monotonic

    _MONOTONIC = _find_monotonic()


def _host_ns(clock: int) -> int:
    if sys.platform == "linux":
        return time.clock_gettime_ns(time.CLOCK_MONOTONIC_RAW if clock == _ON_RAW_CLOCK else _MONOTONIC)
    elif sys.platform == "darwin":
        return time.clock_gettime_ns(time.CLOCK_UPTIME_RAW)
    else:
        return time.perf_counter_ns()


class ClockError(Exception):
    """The page gives no time. Raised as itself, it means a file that is no page, or a damaged one."""


class StartingError(ClockError):
    """The session has yet to run its first frame."""


class EndedError(ClockError):
    """The session has ended."""


class StaleError(ClockError):
    """The session has died or hangs."""


def _map(path: str) -> mmap.mmap:
    info = os.stat(path)
    if not stat.S_ISREG(info.st_mode) or info.st_size < _PAGE_SIZE:
        raise ClockError(f"{path} is not a clock page")
    with open(path, "rb") as file:
        header = file.read(12)
        version = int.from_bytes(header[8:], "little")
        if not header.startswith(_MAGIC):
            raise ClockError(f"{path} is not a clock page")
        if version != _VERSION:
            raise ClockError(f"{path} has version {version}, and this package knows version {_VERSION}")
        return mmap.mmap(file.fileno(), _PAGE_SIZE, access=mmap.ACCESS_READ)


class Clock:
    """A session's clock, read from the page at `path`, or at $FGTIME_PAGE.

    After a ClockError, calls succeed again once a session writes the page. One thread at a time may use a Clock.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        if path is None:
            path = os.environ.get("FGTIME_PAGE")
        if not path:
            raise ClockError("no path was given, and FGTIME_PAGE is not set")
        self._path = os.path.abspath(path)
        self._page = _map(self._path)
        self._sequence = b""
        self._snapshot: Snapshot | None = None
        self._last: Time | None = None

    def now(self) -> Time:
        """Return the time now, without waiting."""
        return self._now()[1]

    def frames(self, hz: float = 0) -> Iterator[Time]:
        """Yield the time at each frame's tick, until the session ends. If it dies, raise StaleError.

        `hz` is a frame rate of this reader's own, snapped to the grid as --throttle-hz is. If a frame's tick passes
        while the loop's body runs, the next frame comes at once.
        """
        if hz != 0 and not 1e-5 <= hz <= 1e5:
            raise ValueError("a frame rate must be 0, or from 0.00001 to 100000 Hz")
        return self._frames(hz)

    def close(self) -> None:
        self._page.close()

    def __enter__(self) -> "Clock":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _frames(self, hz: float) -> Iterator[Time]:
        last = None
        grid = None
        while True:
            try:
                snapshot, now = self._now()
            except EndedError:
                return
            if grid != (now.model_hz, now.stride):
                grid = (now.model_hz, now.stride)
                stride = snapshot.stride_for(hz)
            # Frames count afresh at the start, and when ticks have been numbered anew.
            if last is None or (last.resyncs, last.model_hz) != (now.resyncs, now.model_hz):
                last = now
            due = (last.tick // stride + 1) * stride
            if now.tick >= due:
                last = now
                yield now._replace(stride=stride)
                continue
            spin = min(_SPIN_NS, stride * snapshot.den * BILLION // snapshot.num // 8)
            spare = snapshot.instant(due) - now.steady_ns - spin
            if spare > 0:
                time.sleep(min(spare, _LONGEST_SLEEP_NS) / BILLION)

    def _now(self) -> tuple[Snapshot, Time]:
        try:
            return self._read()
        except ClockError:
            # A new session may have made a new file at the path.
            try:
                page = _map(self._path)
            except (OSError, ClockError):
                page = None
            if page is None:
                raise
        self._page.close()
        self._page = page
        self._snapshot = None
        return self._read()

    def _read(self) -> tuple[Snapshot, Time]:
        while True:
            snapshot = self._snapshot or self._load()
            # The host clock is read first, so the snapshot is known to be no older than the reading.
            host = _host_ns(snapshot.clock)
            if self._page[_SEQUENCE] == self._sequence:
                break
            self._snapshot = None
        if snapshot.ended:
            raise EndedError("the session has ended")
        # An anchor in the future comes from before the machine's last boot.
        if not snapshot.host - 1_000_000 <= host <= snapshot.valid_until:
            raise StaleError("the session has stopped writing the clock page")
        self._last = self._onwards(snapshot, host)
        return snapshot, self._last

    def _onwards(self, snapshot: Snapshot, host: int) -> Time:
        """Return the time, held where a new snapshot starts a little behind the last reading."""
        steady = snapshot.steady_at(host)
        last = self._last
        if last is None or last.resyncs != snapshot.resyncs:
            return snapshot.time_at(host, steady, snapshot.stride)
        now = snapshot.time_at(host, max(steady, last.steady_ns), snapshot.stride)
        if now.run == last.run and now.sim_ns < last.sim_ns:
            return now._replace(sim_ns=last.sim_ns, date_ns=now.date_ns + last.sim_ns - now.sim_ns)
        return now

    def _load(self) -> Snapshot:
        """Python has no memory fences, so the checksum is what shows that a copy is whole."""
        failures = 0
        while failures < 100:
            sequence = self._page[_SEQUENCE]
            if not any(sequence):
                raise StartingError("the session has yet to run its first frame")
            start = _SLOTS_AT + sequence[0] % 2 * _SLOT_SIZE
            slot = self._page[start : start + _SLOT_SIZE]
            if self._page[_SEQUENCE] != sequence:
                continue
            if zlib.crc32(slot[8:]) != int.from_bytes(slot[:4], "little"):
                failures += 1
                continue
            try:
                self._snapshot = Snapshot(slot[8:])
            except ValueError:
                break
            self._sequence = sequence
            return self._snapshot
        raise ClockError(f"the clock page {self._path} is damaged")

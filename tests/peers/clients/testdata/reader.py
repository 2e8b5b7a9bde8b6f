"""Answers the commands of reader.c."""

import functools
import sys

import fgtime


def show(t):
    *whole, speed, paused, sync, bound, resyncs, _, stride = t
    return " ".join(map(str, [*whole, f"{speed:.9f}", int(paused), sync, bound, resyncs, stride]))


@functools.cache
def open_clock():
    return fgtime.Clock(sys.argv[1] if len(sys.argv) > 1 else None)


@functools.cache
def frames(hz):
    return open_clock().frames(hz)


def hammer(clock, changes):
    torn, last = 0, None
    while changes > 0:
        t = clock.now()
        torn += not t.run == t.resyncs == t.bound_ns == t.date_ns
        changes -= t.resyncs != last
        last = t.resyncs
    return torn


def answer(words):
    clock = open_clock()
    match words:
        case ["at", host, hz]:
            fgtime._clock._host_ns = lambda _: int(host)
            t = clock.now()
            return show(t._replace(stride=clock._snapshot.stride_for(float(hz))))
        case ["frame", hz]:
            t = next(frames(float(hz)), None)
            if t is None:
                raise fgtime.EndedError
            return show(t)
        case ["hammer", changes]:
            return hammer(clock, int(changes))
    return show(clock.now())


NAMES = {
    FileNotFoundError: "missing",
    ValueError: "rate",
    fgtime.StartingError: "starting",
    fgtime.EndedError: "ended",
    fgtime.StaleError: "stale",
}
PHRASES = {"not set": "missing", "has version": "version", "not a clock page": "not-a-page", "damaged": "bad-page"}

for line in sys.stdin:
    try:
        print(answer(line.split()), flush=True)
    except (OSError, ValueError, fgtime.ClockError) as error:
        frames.cache_clear()
        print(NAMES.get(type(error)) or next(v for k, v in PHRASES.items() if k in str(error)), flush=True)

package throttle

import (
	"context"
	"runtime"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// longestSleep bounds how long a cancellation or a new setting goes unseen.
	longestSleep = 20 * time.Millisecond
	// spinSlice is the same bound while spinning.
	spinSlice = 2 * time.Millisecond

	// The runtime preempts a goroutine that has not yielded for 10 ms, even one
	// that sleeps in the kernel, and then polls for some milliseconds. Shorter
	// sleeps with yields between them halve the CPU time, and keep both away from
	// the deadline.
	longestStretch = 8500 * time.Microsecond
	yieldEvery     = 9500 * time.Microsecond
	// yieldRoom is the least time before a deadline at which a yield is safe.
	yieldRoom = 400 * time.Microsecond
)

// A Waiter waits for instants of a steady clock. It learns how late the system
// wakes it, so keep one per loop. It is not safe for concurrent use.
type Waiter struct {
	// Mode may be changed between calls.
	Mode Mode

	clock    *steadyclock.Clock
	scripted steadyclock.Sleeper
	timer    timer
	margin   margin
	choice   napChoice
	yielded  steadyclock.Mono
	reached  steadyclock.Instant // the last deadline
	// The balanced mode sleeps until wake, if the deadline is planned.
	planned, wake steadyclock.Instant
	naps          bool // whether it sleeps in naps
}

// NewWaiter returns a [Balanced] waiter. If the clock's host is a
// [steadyclock.Sleeper], the waiter sleeps on that and never spins.
func NewWaiter(clock *steadyclock.Clock) *Waiter {
	scripted, _ := clock.Host().(steadyclock.Sleeper)
	return &Waiter{clock: clock, scripted: scripted}
}

// Until returns the first reading that is not before deadline. It notices
// within 20 ms that ctx has ended, and then returns its error.
func (w *Waiter) Until(ctx context.Context, deadline steadyclock.Instant) (steadyclock.Reading, error) {
	now := w.clock.Read()
	for now.Steady < deadline {
		if err := ctx.Err(); err != nil {
			return now, err
		}
		now = w.Toward(deadline)
	}
	return now, nil
}

// Toward waits for deadline, but for 20 ms at most, and returns the time then.
// It also returns once before its last spin. Call it in a loop if the deadline
// can change on the way.
func (w *Waiter) Toward(deadline steadyclock.Instant) steadyclock.Reading {
	now := w.clock.Read()
	left := deadline.Sub(now.Steady)
	switch {
	case left <= 0:
	case w.scripted != nil:
		w.scripted.Sleep(min(left, longestSleep))
		return w.clock.Read()
	case w.Mode == Spin && left > spinSlice:
		w.yield(now, spinSlice, left)
		now = w.spin(now.Steady.Add(min(spinSlice, left-spinSlice/2)))
	case w.Mode == Spin:
		w.yield(now, left, left)
		now = w.spin(deadline)
	case w.Mode == Eco:
		now = w.sleep(now, deadline, 0, false)
	default:
		now = w.balance(now, deadline)
	}
	if now.Steady < deadline {
		return now
	}
	w.reached = deadline
	// The wall clock is read first, so this reading's may be from before the deadline.
	return w.clock.Read()
}

func (w *Waiter) balance(now steadyclock.Reading, deadline steadyclock.Instant) steadyclock.Reading {
	if w.planned != deadline {
		w.plan(deadline)
	}
	var overrun time.Duration
	if now.Steady >= w.wake {
		now = w.spin(deadline)
		overrun = now.Steady.Sub(deadline)
	} else {
		now = w.sleep(now, w.wake, deadline.Sub(w.wake), w.naps)
		if now.Steady >= w.wake && !w.naps {
			w.margin.woke(now.Steady.Sub(w.wake))
		}
	}
	if now.Steady < deadline {
		return now
	}
	w.margin.finished(overrun)
	if w.wake < deadline { // A wait that was not meant to spin is late either way.
		w.choice.record(w.naps, now.Steady.Sub(deadline))
	}
	return now
}

// plan decides how the balanced mode waits for deadline.
func (w *Waiter) plan(deadline steadyclock.Instant) {
	margin := w.margin.plan(deadline.Sub(w.reached).Abs())
	w.naps = canNap && margin > 0 && w.choice.naps()
	if w.naps {
		margin = min(margin, napMargin)
	}
	w.planned, w.wake = deadline, deadline.Add(-margin)
}

// sleep sleeps for part or all of the time until wake, after which the caller will spin for so long.
// If inNaps is set, it takes the last 20 ms in naps.
func (w *Waiter) sleep(
	now steadyclock.Reading, wake steadyclock.Instant, spin time.Duration, inNaps bool,
) steadyclock.Reading {
	left := wake.Sub(now.Steady)
	if left > 2*longestSleep {
		// So far ahead the runtime's coarse timer will do, and costs least.
		time.Sleep(longestSleep - 2*time.Millisecond)
		return w.clock.Read()
	}
	length := left / (left/longestStretch + 1)
	w.yield(now, length+min(spin, yieldEvery-longestStretch), left)
	// In this order, a delay between the two readings shortens the sleep.
	mark := w.timer.mark()
	rest := min(now.Steady.Add(length).Sub(w.clock.Now()), length)
	switch {
	case rest <= 0:
	case inNaps && left <= longestSleep:
		nap(&w.timer, mark, rest)
	default:
		w.timer.sleep(mark, rest)
	}
	return w.clock.Read()
}

// yield lets other goroutines run if the next stretch would end too long after
// the last yield, and there is room for that.
func (w *Waiter) yield(now steadyclock.Reading, stretch, room time.Duration) {
	if now.Mono.Sub(w.yielded)+stretch > yieldEvery && room > yieldRoom {
		w.yielded = now.Mono
		runtime.Gosched()
	}
}

func (w *Waiter) spin(until steadyclock.Instant) steadyclock.Reading {
	now := w.clock.Read()
	for jumped := now.Jumped; now.Steady < until && now.Jumped == jumped; {
		now = w.clock.Read()
	}
	return now
}

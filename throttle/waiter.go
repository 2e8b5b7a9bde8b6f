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
	// A spinning thread that sees the clock leap this far was off its core.
	interruption = 20 * time.Microsecond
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
	reached  steadyclock.Instant // the last deadline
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
// Call it in a loop if the deadline can change on the way.
func (w *Waiter) Toward(deadline steadyclock.Instant) steadyclock.Reading {
	now := w.clock.Read()
	left := deadline.Sub(now.Steady)
	switch {
	case left <= 0:
	case w.scripted != nil:
		w.scripted.Sleep(min(left, longestSleep))
		return w.clock.Read()
	case w.Mode == Spin && left > spinSlice:
		// The runtime preempts a goroutine that has run for 10 ms. Yielding
		// here keeps that away from the deadline.
		runtime.Gosched()
		now, _ = w.spin(now.Steady.Add(min(spinSlice, left-spinSlice/2)))
	case w.Mode == Spin:
		now, _ = w.spin(deadline)
	case w.Mode == Eco:
		now = w.sleep(min(deadline, now.Steady.Add(longestSleep)))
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

// Margin returns how long before a deadline the [Balanced] mode last planned to
// wake. It is 0 while the waiter has backed off.
func (w *Waiter) Margin() time.Duration { return w.margin.last }

func (w *Waiter) balance(now steadyclock.Reading, deadline steadyclock.Instant) steadyclock.Reading {
	wake := deadline.Add(-w.margin.plan(deadline.Sub(w.reached).Abs()))
	if left := wake.Sub(now.Steady); left > longestSleep {
		// Halving keeps the last sleep long, like those that the margin was learned from.
		return w.sleep(now.Steady.Add(min(longestSleep, left/2)))
	} else if left > 0 {
		if now = w.sleep(wake); now.Steady < wake {
			return now
		}
		w.margin.woke(now.Steady.Sub(wake))
	}
	displaced := false
	if now.Steady < deadline {
		now, displaced = w.spin(deadline)
	}
	w.margin.finished(displaced)
	return now
}

func (w *Waiter) sleep(until steadyclock.Instant) steadyclock.Reading {
	// In this order, a delay between the two readings shortens the sleep.
	mark := w.timer.mark()
	if left := until.Sub(w.clock.Now()); left > 0 {
		w.timer.sleep(mark, min(left, longestSleep))
	}
	return w.clock.Read()
}

// spin also reports whether the thread was off its core when until came.
func (w *Waiter) spin(until steadyclock.Instant) (now steadyclock.Reading, displaced bool) {
	now = w.clock.Read()
	for jumped := now.Jumped; now.Steady < until && now.Jumped == jumped; {
		now = w.clock.Read()
	}
	return now, now.Steady.Sub(until) > interruption
}

package timemanager

import (
	"context"
	"iter"
	"math"
	"sync"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

// A ticCounter numbers async tics. They are worked out from the clock, so they
// need no thread of their own and no frame can hold them up. Only the frame
// goroutine changes the counter, and it alone may read it without the lock.
type ticCounter struct {
	mu     sync.Mutex
	grid   steadyclock.Grid
	zero   steadyclock.Tick
	jumped time.Duration
	least  AsyncTic // the count at the last move
	owed   float64  // the part of a tic by which grid is behind
}

// steady returns the steady time without any jump of the clock since the last move.
func (c *ticCounter) steady(now steadyclock.Reading) steadyclock.Instant {
	return now.Steady.Add(c.jumped - now.Jumped)
}

func (c *ticCounter) at(now steadyclock.Reading) AsyncTic {
	return max(c.least, AsyncTic(c.grid.TickAt(c.steady(now))-c.zero))
}

func (c *ticCounter) instant(n AsyncTic) steadyclock.Instant {
	return c.grid.Instant(c.zero + steadyclock.Tick(n))
}

// move continues the count after a change of settings or a jump of the clock. It keeps the fraction
// of the current tic that has passed; otherwise a change on every frame would alter the tic rate.
func (c *ticCounter) move(clock *steadyclock.Clock, s *settings) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := clock.Read()
	n := c.at(now)
	passed := c.owed + c.steady(now).Sub(c.instant(n)).Seconds()*c.grid.Rate.Float()

	c.grid, c.jumped, c.least = s.ticGrid, now.Jumped, n
	tick, hz := c.grid.TickAt(now.Steady), c.grid.Rate.Float()
	c.zero = tick - steadyclock.Tick(n)
	behind := passed - now.Steady.Sub(c.grid.Instant(tick)).Seconds()*hz
	if s.speed == RealTime {
		// These tics stay on the grid that frames and other sessions share.
		c.zero -= steadyclock.Tick(math.Round(behind))
		c.owed = behind - math.Round(behind)
	} else {
		c.grid.Offset -= time.Duration(math.Round(behind / hz * billion))
		c.owed = 0
	}
}

// AsyncTic returns the number of async tics since [New].
func (tm *TimeManager) AsyncTic() AsyncTic {
	n, _ := tm.asyncTic()
	return n
}

func (tm *TimeManager) asyncTic() (n AsyncTic, next steadyclock.Instant) {
	tm.tics.mu.Lock()
	defer tm.tics.mu.Unlock()
	now := tm.clock.Read()
	n = tm.tics.at(now)
	return n, tm.tics.instant(n + 1).Add(now.Jumped - tm.tics.jumped)
}

// AsyncTics yields the async tic number each time it rises, until ctx ends. Any
// number of goroutines may range over it. One that falls behind gets the newest
// number, not every one.
//
// It never moves a scripted clock: it waits for the frames, or the test, to do that.
func (tm *TimeManager) AsyncTics(ctx context.Context) iter.Seq[AsyncTic] {
	return func(yield func(AsyncTic) bool) {
		waiter := throttle.NewWaiter(tm.clock)
		waiter.Mode = throttle.Eco
		_, scripted := tm.clock.Host().(steadyclock.Sleeper)
		for seen := tm.AsyncTic(); ctx.Err() == nil; {
			n, next := tm.asyncTic()
			switch {
			case n > seen:
				seen = n
				if !yield(n) {
					return
				}
			case scripted:
				// The waiter would move the clock. In a synctest bubble, this sleep ends exactly on the tic.
				time.Sleep(min(next.Sub(tm.clock.Now()), time.Millisecond))
			default:
				waiter.Toward(next)
			}
		}
	}
}

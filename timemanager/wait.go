package timemanager

import (
	"context"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// wait returns once a frame is due, with the time then in now.
func (tm *TimeManager) wait(ctx context.Context, now *steadyclock.Reading) (slot, error) {
	tm.catchUp(now)
	due := tm.slot(now.Steady)
	for skips := 0; ; {
		if err := ctx.Err(); err != nil {
			return due, err
		}
		s := tm.settings
		if now.Steady >= due.deadline {
			if s.LateWindow == 0 || s.stride == 0 || skips >= s.MaxSkips ||
				now.Steady.Sub(due.deadline) <= s.LateWindow {
				return due, nil
			}
			skips++
			tm.frame.Totals.Skipped++
			tm.frame.Totals.Missed += int64(s.grid.TickAt(now.Steady)-due.tick) / int64(s.stride)
			due.delay(s, now.Steady+1)
		}
		if hook := tm.nextHook(); now.Steady >= hook {
			tm.fireBetween(*now, hook)
			*now = tm.clock.Read()
		} else {
			deadline := min(due.deadline, hook)
			*now = tm.waiter.Toward(deadline)
			tm.warm(now, deadline)
		}
		if jumped := tm.jumped; tm.catchUp(now) {
			due.deadline = due.deadline.Add(tm.jumped - jumped)
			due = tm.slotAfterChange(due, s, now.Steady)
		}
	}
}

// warm runs the warmers, which bring the frame's code into the CPU caches. It does so only shortly before
// the deadline: any earlier and the caches would go cold again, any later and the frame would be delayed.
func (tm *TimeManager) warm(now *steadyclock.Reading, deadline steadyclock.Instant) {
	const least, most = 100 * time.Microsecond, 2 * time.Millisecond
	for _, fn := range tm.extensions.Load().warmers {
		if left := deadline.Sub(now.Steady); left < least || left > most {
			return
		}
		tm.stamp(&tm.between, *now)
		fn()
		*now = tm.clock.Read()
	}
}

func (tm *TimeManager) slot(now steadyclock.Instant) slot {
	if !tm.started {
		return firstSlot(tm.settings, now)
	}
	return nextSlot(tm.settings, &tm.mark, tm.nextTic)
}

// slotAfterChange recomputes the next frame's slot after a change of settings or a jump of the clock.
// The old slot's deadline must have followed the jump.
func (tm *TimeManager) slotAfterChange(old slot, before *settings, now steadyclock.Instant) slot {
	s := tm.settings
	if !tm.resync && s.grid == before.grid && s.stride == before.stride && s.Policy == before.Policy &&
		s.ticGrid == before.ticGrid {
		return old
	}
	// The new settings may put the due tick in the past. The loop cannot be late for a tick that passed
	// while it was rightly waiting, so the frame moves on to the next. Any time beyond the old deadline was
	// a stall, and counts as lateness.
	waitedUntil := min(now, old.deadline)
	due := tm.slot(waitedUntil)
	if s.stride == 0 || s.grid.TickAt(waitedUntil) > due.tick {
		due.delay(s, waitedUntil)
	}
	return due
}

// catchUp applies new settings and jumps of the clock, and reports whether there were any.
func (tm *TimeManager) catchUp(now *steadyclock.Reading) (changed bool) {
	s := tm.wanted.Load()
	jump := now.Jumped - tm.jumped
	changed = s != tm.settings || jump != 0
	if changed {
		if jump != 0 || s.ticGrid != tm.settings.ticGrid {
			tm.tics.move(tm.clock, s)
			// nextTic is the deadline of a Capped frame. If it has passed, keep it, so that the frame's
			// lateness stays true. Otherwise recompute it at the new tic rate, but not into the past:
			// the frame would then count as late for a deadline that it never had.
			tm.nextTic = tm.nextTic.Add(jump)
			if tm.nextTic > now.Steady {
				tm.nextTic = max(now.Steady, tm.tics.instant(tm.frame.AsyncTic+1))
			}
		}
		tm.sim.convert(tm.settings, s)
		tm.settings, tm.waiter.Mode, tm.jumped = s, s.Wait, now.Jumped
		if jump != 0 && tm.started {
			tm.resync = true
			tm.mark.shift(jump)
			for _, h := range tm.extensions.Load().hooks {
				h.grid, h.fired = steadyclock.Grid{}, mark{}
			}
		}
	}
	// While the clock is being steered, a reading can be a nanosecond before the last frame's.
	if tm.started {
		now.Steady = max(now.Steady, tm.mark.start)
	}
	return changed
}

package clockpage

import (
	"context"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// Now returns the time that a reader of the page would get.
func (s *Source) Now() Time {
	var v view
	return s.now(&v)
}

func (s *Source) now(v *view) Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.take(v)
	continues := v.course.Jumped == s.lastJumped
	if continues {
		// While the clock is being steered, a reading can be a nanosecond before the last.
		v.Steady = max(v.Steady, s.last.Steady)
	}
	t := v.on(v.grid, v.Host)
	if continues && v.rejoins == s.lastRejoins && t.Run == s.last.Run && t.Sim < s.last.Sim {
		t.Date, t.Sim = t.Date.Add(s.last.Sim-t.Sim), s.last.Sim
	}
	s.last, s.lastJumped, s.lastRejoins = t, v.course.Jumped, v.rejoins
	return t
}

// WaitFrame waits for the next tick on which a frame is due, and returns the time then.
// It gives up with [context.Canceled] once the session has stopped.
func (s *Source) WaitFrame(ctx context.Context) (Time, error) {
	if _, scripted := s.env.Clock.Host().(steadyclock.Sleeper); scripted {
		return s.awaitLoop(ctx)
	}
	waiter := s.waiters.Get().(*throttle.Waiter)
	defer s.waiters.Put(waiter)
	waiter.Mode = s.env.TM.Config().Wait

	var began, v view
	from := s.now(&began).Tick
	for {
		t := s.now(&v)
		if v.grid.Rate != began.grid.Rate || v.course.Jumped != began.course.Jumped {
			began, from = v, t.Tick // The ticks have been numbered anew.
		}
		due := throttle.Stride(v.Stride).After(from)
		switch {
		case t.Tick >= due:
			return t, nil
		case ctx.Err() != nil:
			return Time{}, ctx.Err()
		case s.env.Stopped().Err() != nil:
			return Time{}, context.Canceled
		}
		waiter.Toward(v.grid.Instant(due))
	}
}

// awaitLoop waits for the session's own next frame, because a second sleeper would move a scripted clock.
func (s *Source) awaitLoop(ctx context.Context) (Time, error) {
	frames := s.env.Frames.Follow()
	defer frames.Close()
	for {
		select {
		case <-ctx.Done():
			return Time{}, ctx.Err()
		case <-s.env.Stopped().Done():
			return Time{}, context.Canceled
		case <-frames.Ready():
		}
		if _, framed := frames.Next(new(timemanager.Frame)); framed {
			return s.Now(), nil
		}
	}
}

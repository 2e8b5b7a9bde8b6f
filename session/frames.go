package session

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"sync/atomic"

	"github.com/fgtime/fgtime/timemanager"
)

// ErrEnded is in the chain of the error of [Session.Next] once the session has stopped
// itself, as after its last step, or was closed.
var ErrEnded = errors.New("the session has ended")

var errNotStarted = errors.New("the session is not running: Start was not called, or failed")

// A loop is the frame goroutine's state between two frames.
type loop struct {
	// running ends with the session, or with the caller's context, whose Done channel is done.
	running context.Context
	done    <-chan struct{}
	release func()
	// working is set while the program has a frame whose work it may not have finished.
	working atomic.Bool
}

// Frames yields a frame at each deadline, after publishing it. It ends with ctx,
// or when the session stops itself: [Session.Close] then says why. It panics
// before [Session.Start]. Only one goroutine at a time may take frames.
//
// If the settings ask for a CPU or a real-time priority, the loop's body has them too, and is
// locked to its thread. Under [iter.Pull] they apply only to the wait, as in [Session.Next].
func (s *Session) Frames(ctx context.Context) iter.Seq[timemanager.Frame] {
	if s.env == nil {
		panic("session: Frames before Start, or after a Start that failed")
	}
	return func(yield func(timemanager.Frame) bool) {
		next := s.Next
		if !underPull() {
			next = s.next
			defer s.realtime.Enter()()
		}
		defer s.finishWork()
		for {
			f, err := next(ctx)
			if err != nil || !yield(f) {
				return
			}
		}
	}
}

// underPull reports whether the caller is a coroutine of [iter.Pull] or [iter.Pull2]. The
// runtime ends the process if one of those yields after locking its thread.
func underPull() bool {
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for {
		frame, more := frames.Next()
		if frame.Function == "runtime.corostart" {
			return true
		}
		if !more {
			return false
		}
	}
}

// Next waits for the next frame and publishes it, for a program whose loop belongs to
// an engine. With a throttle of 0 it does not wait. The error is that of ctx, or [ErrEnded]
// with any cause. Any goroutine may call it, but only one at a time.
//
// A CPU or a real-time priority in the settings applies only while Next waits.
func (s *Session) Next(ctx context.Context) (timemanager.Frame, error) {
	if s.env == nil {
		return timemanager.Frame{}, errNotStarted
	}
	defer s.realtime.Enter()()
	return s.next(ctx)
}

func (s *Session) next(ctx context.Context) (timemanager.Frame, error) {
	s.finishWork()
	if err := ctx.Err(); err != nil {
		return timemanager.Frame{}, err
	}
	f, err := s.env.TM.Next(s.untilEither(ctx))
	if err != nil {
		return f, s.whyNoFrame(ctx)
	}
	s.env.Frames.Announce()
	s.loop.working.Store(true)
	return f, nil
}

// finishWork tells the features, once, that the program is done with its last frame.
func (s *Session) finishWork() {
	if s.loop.working.Swap(false) {
		s.env.WorkDone()
	}
}

// untilEither returns a context that ends with ctx or with the session. It keeps the
// last one, so that a frame allocates nothing.
func (s *Session) untilEither(ctx context.Context) context.Context {
	l := &s.loop
	if l.running != nil && l.done == ctx.Done() {
		return l.running
	}
	if l.release != nil {
		l.release()
	}
	running, cancel := context.WithCancel(s.env.Stopped())
	stop := context.AfterFunc(ctx, cancel)
	context.AfterFunc(running, func() { stop() })
	l.running, l.done, l.release = running, ctx.Done(), cancel
	return running
}

func (s *Session) whyNoFrame(ctx context.Context) error {
	switch cause := context.Cause(s.env.Stopped()); {
	case cause == nil:
		return ctx.Err()
	case errors.Is(cause, context.Canceled):
		return ErrEnded
	default:
		return fmt.Errorf("%w: %w", ErrEnded, s.locate(cause))
	}
}

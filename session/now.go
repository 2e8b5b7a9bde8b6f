package session

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockpage"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A Time is every clock of a session at one moment. It is computed from the same
// snapshot as the clock page, so it agrees with readers in C and Python.
type Time struct {
	// Steady is the steady time, and Tick is the latest tick that it has passed.
	Steady steadyclock.Instant
	Tick   steadyclock.Tick
	// Sim is the sim time at Tick, and Date is the simulated date then. Under another
	// policy than grid they are those of the last frame.
	Sim  time.Duration
	Date steadyclock.Instant
	// Run, Speed and Paused are as in [timemanager.Frame].
	Run    int64
	Speed  timemanager.Speed
	Paused bool
	// Bound is how far Steady may be from its source's time. It is 0 with no source,
	// and the largest Duration until the source has answered.
	Bound time.Duration
}

// Now returns the time, between frames too. Any goroutine may call it after
// [Session.Start]. Before frame 0, sim time is paused at 0.
func (s *Session) Now() Time { return Time(s.source().Now()) }

// WaitFrame waits for the next tick on which a frame is due, and returns the time then.
// Any number of goroutines may call it after [Session.Start], and each waits by itself,
// at the cost of the session's wait mode. It makes no frame and does not wait for the
// session's loop, except on a scripted clock, which only that loop moves.
//
// Its error is that of ctx, or [ErrEnded] once the session has ended.
func (s *Session) WaitFrame(ctx context.Context) (Time, error) {
	t, err := s.source().WaitFrame(ctx)
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w: %w", ErrEnded, err)
	}
	return Time(t), err
}

// snapshots is made at first use.
type snapshots struct {
	once   sync.Once
	source *clockpage.Source
}

func (s *Session) source() *clockpage.Source {
	if s.env == nil {
		panic("session: Now or WaitFrame before Start")
	}
	s.snapshots.once.Do(func() { s.snapshots.source = clockpage.NewSource(s.env, s.conductor) })
	return s.snapshots.source
}

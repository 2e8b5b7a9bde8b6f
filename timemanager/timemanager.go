// Package timemanager runs a loop on the tick grid and gives it exact time steps.
//
// A frame waits for its deadline, reads the clock, takes up any new settings and
// works out its [Frame]. The default policy gives one model step for each tick;
// [Policy] has the others.
//
// For properties, config files, network sync and co-simulators as well, use
// package session.
package timemanager

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

// A TimeManager makes frames. Only one goroutine at a time may call
// [TimeManager.Next] or range over [TimeManager.Frames]; it is the frame
// goroutine. Every other method may be called from anywhere.
type TimeManager struct {
	*machinery
	owner Owner // nil, except in a result of OwnedBy
}

type machinery struct {
	clock      *steadyclock.Clock
	mu         sync.Mutex // orders writers of wanted and extensions
	wanted     atomic.Pointer[settings]
	extensions atomic.Pointer[extensions]
	restore    atomic.Pointer[State]
	relabel    atomic.Pointer[runLabel]
	single     atomic.Int64
	tics       ticCounter

	// The rest belongs to the frame goroutine.
	settings *settings
	waiter   *throttle.Waiter
	started  bool
	epoch    steadyclock.Instant
	mark     mark
	jumped   time.Duration
	resync   bool
	nextTic  steadyclock.Instant
	sim      simClock
	meter    rateMeter
	frame    Frame
	between  Frame
}

// New returns a TimeManager. Its frames count from the first call of Next, so
// the time that a program then takes to set up causes no burst of steps.
func New(cfg Config) (*TimeManager, error) {
	if cfg.Clock == nil {
		cfg.Clock = steadyclock.New(steadyclock.Config{})
	}
	s, err := newSettings(cfg)
	if err != nil {
		return nil, err
	}
	tm := &TimeManager{machinery: &machinery{clock: cfg.Clock, settings: s, waiter: throttle.NewWaiter(cfg.Clock)}}
	tm.waiter.Mode = s.Wait
	tm.wanted.Store(s)
	tm.extensions.Store(&extensions{})
	now := tm.clock.Read()
	tm.jumped = now.Jumped
	tm.tics.grid, tm.tics.zero, tm.tics.jumped = s.ticGrid, s.ticGrid.TickAt(now.Steady), now.Jumped
	return tm, nil
}

// Config returns the newest settings, with the defaults filled in.
func (tm *TimeManager) Config() Config { return tm.wanted.Load().Config }

// Update changes settings together between two frames, or changes none and
// returns why. A frame that is waiting sees the change within 20 ms.
//
// A zero value means its default here too: SpeedUp = 0 runs at real time, and Paused holds sim time.
func (tm *TimeManager) Update(change func(*Config)) error {
	if tm.owner != nil {
		return tm.owner.Update(func(c *Config) {
			change(c)
			*c = c.withDefaults()
		})
	}
	tm.mu.Lock()
	defer tm.mu.Unlock()
	cfg := tm.Config()
	change(&cfg)
	cfg.Clock = tm.clock
	s, err := newSettings(cfg)
	if err == nil {
		tm.wanted.Store(s)
	}
	return err
}

// SingleStep gives the next frame n model steps if sim time is held then, up to
// a million. Otherwise it has no effect.
func (tm *TimeManager) SingleStep(n int) {
	n = max(0, min(n, maxSingleSteps))
	if tm.owner != nil {
		tm.owner.SingleStep(n)
		return
	}
	tm.single.Add(int64(n))
}

const maxSingleSteps = 1_000_000

// Frames yields a frame at each deadline until ctx ends.
func (tm *TimeManager) Frames(ctx context.Context) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		for {
			f, err := tm.Next(ctx)
			if err != nil || !yield(f) {
				return
			}
		}
	}
}

// Next waits for the next frame, for a program whose loop belongs to something
// else. The only error is that of ctx, or of an [Owner].
func (tm *TimeManager) Next(ctx context.Context) (Frame, error) {
	if tm.owner != nil {
		return tm.owner.Next(ctx)
	}
	if err := tm.run(ctx); err != nil {
		return Frame{}, err
	}
	return tm.frame, nil
}

func (tm *TimeManager) run(ctx context.Context) error {
	now := tm.clock.Read()
	arrived := now.Mono
	due, err := tm.wait(ctx, &now)
	if err != nil {
		return err
	}
	ext := tm.extensions.Load()
	tm.compute(now, due, ext.governors)
	tm.frame.Waited = now.Mono.Sub(arrived)
	for _, h := range ext.hooks {
		if h.rate.IsZero() {
			h.call(&tm.frame)
		} else {
			h.fire(&tm.frame, tm.settings.grid, &tm.mark)
		}
	}
	return nil
}

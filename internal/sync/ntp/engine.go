// Package ntp puts a servo on the network: it asks NTP servers for the time,
// and answers as one.
package ntp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Source is something to follow, and the way to ask it.
type Source struct {
	servo.Source
	// Ask may be called again before an earlier call has returned.
	Ask func(context.Context, *steadyclock.Clock) (servo.Sample, error)
}

// system returns the host's wall clock as a source.
func system() Source {
	const every = 250 * time.Millisecond
	pace := servo.Pace{Opening: every, Usual: every, Slowest: every}
	return Source{
		Source: servo.Source{Name: "system", Local: true, Pace: pace},
		Ask: func(_ context.Context, clock *steadyclock.Clock) (servo.Sample, error) {
			sent := clock.Read().Base
			wall := steadyclock.Instant(clock.Read().Wall)
			received := clock.Read().Base
			return servo.Sample{Sent: sent, Received: received, Arrived: wall, Answered: wall, Leap: systemLeap()}, nil
		},
	}
}

// An Engine keeps a clock on its sources. It is safe for concurrent use.
type Engine struct {
	clock *steadyclock.Clock
	wake  chan struct{}

	mu         sync.Mutex
	servo      *servo.Servo
	sources    []Source
	generation int           // counts calls of Follow, so that a former source's reply is dropped
	heard      chan struct{} // closed and replaced on each answer
}

// New returns an Engine without sources.
func New(clock *steadyclock.Clock) *Engine {
	return &Engine{clock: clock, servo: servo.New(clock), wake: make(chan struct{}, 1), heard: make(chan struct{})}
}

// Follow replaces the sources. With none the clock runs on at its learned frequency.
func (e *Engine) Follow(sources ...Source) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var plain []servo.Source
	for _, s := range sources {
		plain = append(plain, s.Source)
	}
	e.servo.Follow(plain)
	e.sources = sources
	e.generation++
	bell.Ring(e.wake)
}

// watchPeriod is how often the servo gets to look for a step of the wall clock. No timer fires for a suspend.
const watchPeriod = 100 * time.Millisecond

// Run asks the sources until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	defer netio.KeepStamping()()
	var requests sync.WaitGroup
	defer requests.Wait()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		e.mu.Lock()
		due, wait := e.servo.Poll()
		sources, generation := e.sources, e.generation
		e.mu.Unlock()
		for _, i := range due {
			requests.Go(func() {
				sample, err := sources[i].Ask(ctx, e.clock)
				if ctx.Err() == nil && !errors.Is(err, errHeld) {
					e.observe(generation, i, sample, err)
				}
			})
		}
		timer.Reset(min(wait, watchPeriod))
		select {
		case <-ctx.Done():
		case <-e.wake:
		case <-timer.C:
		}
	}
}

func (e *Engine) observe(generation, i int, sample servo.Sample, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if generation != e.generation {
		return
	}
	e.servo.Observe(i, sample, err)
	close(e.heard)
	e.heard = make(chan struct{})
	bell.Ring(e.wake)
}

// Status returns the present state of the clock and its sources.
func (e *Engine) Status() servo.Status {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.servo.Status()
}

// Start runs a new Engine in the background until ctx ends or stop is called.
func Start(ctx context.Context, clock *steadyclock.Clock) (e *Engine, stop func()) {
	e = New(clock)
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { e.Run(ctx) })
	return e, func() {
		cancel()
		running.Wait()
	}
}

// Acquire is the start-up of a running Engine: it follows the sources, and settles on them within wait.
func (e *Engine) Acquire(ctx context.Context, sources []Source, wait time.Duration) (jump time.Duration, err error) {
	e.Follow(sources...)
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return e.Settle(ctx)
}

// Settle waits for the first fix and jumps the clock to it. When ctx ends it makes
// do with a fix from a minority of the sources, or says why each source gave none.
func (e *Engine) Settle(ctx context.Context) (jump time.Duration, err error) {
	for ctx.Err() == nil {
		e.mu.Lock()
		ready, heard := e.servo.Ready(), e.heard
		e.mu.Unlock()
		if ready {
			break
		}
		select {
		case <-ctx.Done():
		case <-heard:
		}
	}
	e.mu.Lock()
	e.servo.AcceptMinority()
	bell.Ring(e.wake)
	e.mu.Unlock()
	return e.Resync()
}

// Resync jumps the clock to its sources' time.
func (e *Engine) Resync() (jump time.Duration, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	status := e.servo.Status()
	if !status.State.HasFix() {
		return 0, noFix(status)
	}
	e.servo.Jump(status.Offset)
	return status.Offset, nil
}

// Jump moves the clock by d.
func (e *Engine) Jump(d time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.servo.Jump(d)
}

// Shift moves the clock by d because its sources have jumped by as much.
func (e *Engine) Shift(d time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.servo.Shift(d)
}

func noFix(status servo.Status) error {
	if len(status.Sources) == 0 {
		return errors.New("the clock has no source to follow")
	}
	err := errors.New("no usable time yet")
	for _, s := range status.Sources {
		if s.Problem != nil || !s.Heard {
			err = fmt.Errorf("%w; %s: %w", err, s.Name, cmp.Or(s.Problem, errSilent))
		}
	}
	return err
}

// Package ntp puts a servo on the network: it asks NTP servers for the time,
// and answers as one.
package ntp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Source is something to follow, and the way to ask it.
type Source struct {
	servo.Source
	// Ask may be called again before an earlier call has returned.
	Ask func(context.Context, *steadyclock.Clock) (servo.Sample, error)
}

// System returns the host's wall clock as a source.
func System() Source {
	const every = 250 * time.Millisecond
	return Source{
		Source: servo.Source{Name: "system", Pace: servo.Pace{Opening: every, Usual: every, Slowest: every}},
		Ask: func(_ context.Context, clock *steadyclock.Clock) (servo.Sample, error) {
			sent := clock.Read().Mono
			wall := steadyclock.Instant(clock.Read().Wall)
			return servo.Sample{Sent: sent, Received: clock.Read().Mono, Arrived: wall, Answered: wall}, nil
		},
	}
}

// An Engine keeps a clock on its sources. It is safe for concurrent use.
type Engine struct {
	clock *steadyclock.Clock
	wake  chan struct{}

	mu      sync.Mutex
	servo   *servo.Servo
	sources []Source
	era     int           // counts calls of Follow, to tell stale answers
	heard   chan struct{} // closed and replaced on each answer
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
	e.era++
	e.nudge()
}

func (e *Engine) nudge() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// Run asks the sources until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	defer keepStamping()()
	var questions sync.WaitGroup
	defer questions.Wait()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		e.mu.Lock()
		due, wait := e.servo.Poll()
		sources, era := e.sources, e.era
		e.mu.Unlock()
		for _, i := range due {
			questions.Go(func() {
				if sample, err := sources[i].Ask(ctx, e.clock); ctx.Err() == nil {
					e.observe(era, i, sample, err)
				}
			})
		}
		timer.Reset(wait)
		select {
		case <-ctx.Done():
		case <-e.wake:
		case <-timer.C:
		}
	}
}

func (e *Engine) observe(era, i int, sample servo.Sample, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if era != e.era {
		return
	}
	e.servo.Observe(i, sample, err)
	close(e.heard)
	e.heard = make(chan struct{})
	e.nudge()
}

// Status returns the present state of the clock and its sources.
func (e *Engine) Status() servo.Status {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.servo.Status()
}

// Settle waits for the first fix and jumps the clock to it. When ctx ends it makes
// do with any fix, or says why each source gave none.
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
		switch {
		case s.Problem != nil:
			err = fmt.Errorf("%w; %s: %w", err, s.Name, s.Problem)
		case !s.Heard:
			err = fmt.Errorf("%w; %s: %w", err, s.Name, errSilent)
		}
	}
	return err
}

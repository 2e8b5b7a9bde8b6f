package simclock

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/process"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A model is the [stepper.Model] of one program.
type model struct {
	Program
	env     *feature.Env
	stepper *stepper.Stepper
	seat    *stepper.Seat

	// mu is held by whoever uses running, which is nil while there is no program.
	mu      sync.Mutex
	running *instance
	// dismiss starts to end the program, for a reset. It is nil while there is none.
	dismiss atomic.Pointer[func()]
}

// Add gives the program a seat. serve then steps it until the session ends, and leaves nothing of it running.
func Add(env *feature.Env, st *stepper.Stepper, p Program) (serve func() error, err error) {
	m := &model{Program: p, env: env, stepper: st}
	if m.seat, err = st.Add(stepper.Role{Name: p.Name, Period: 1}); err != nil {
		return nil, fmt.Errorf("cannot step the program %s: %w", p.Name, err)
	}
	st.Tap(stepper.Tap{Name: p.Name, Inputs: m.awaitOldProgram})
	return m.serve, nil
}

func (m *model) serve() error {
	var failure error
	err := m.seat.Serve(context.Background(), m)
	if refusal, ok := errors.AsType[broken](err); ok {
		failure = refusal.cause
		m.env.Stop(failure)
		m.stepper.Abort(nil)
		m.finish((*process.Child).Kill)
	}
	m.finish(m.Program.End)
	return failure
}

// broken is why a program cannot be on sim time. That ends the session, so the stepper need not hold for it.
type broken struct{ cause error }

func (b broken) Error() string { return b.cause.Error() }
func (broken) Unwrap() error   { return stepper.ErrLeft }

// awaitOldProgram keeps a new run from opening until the last run's program has gone. Channels can then tell what
// that one has sent from what the new one sends.
func (m *model) awaitOldProgram(at stepper.Moment) bool {
	dismiss := m.dismiss.Load()
	if !at.Starting || dismiss == nil {
		return true
	}
	(*dismiss)()
	return false
}

// finish has the program ended, if there is one. Its clocks run in real time meanwhile, since its way out may sleep.
func (m *model) finish(end func(*process.Child)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running != nil {
		m.running.runOut(end)
		m.release()
	}
}

func (m *model) release() {
	m.running.close()
	m.running = nil
	m.dismiss.Store(nil)
}

// Start launches the program, and lets it run until it waits.
func (m *model) Start(ctx context.Context, g *stepper.Grant) error {
	m.finish((*process.Child).Terminate)
	running, err := launch(&m.Program, m.timeAt(g.Step), m.epoch())
	if err != nil {
		return broken{err}
	}
	dismiss := sync.OnceFunc(func() {
		running.dismissed.Store(true)
		go func() {
			m.Log.Info().Msg("the program is ended, to start again in the new run")
			m.finish((*process.Child).Terminate)
			m.stepper.Wake()
		}()
	})
	m.mu.Lock()
	m.running = running
	m.dismiss.Store(&dismiss)
	m.mu.Unlock()
	return m.runTo(ctx, g.Step)
}

// Initialize has nothing to do: the program has no ports.
func (*model) Initialize(context.Context, *stepper.Grant) ([]props.Value, error) { return nil, nil }

// Step ends the waits whose deadlines are in the step, or at its very end.
func (m *model) Step(ctx context.Context, g *stepper.Grant) ([]props.Value, error) {
	return nil, m.runTo(ctx, g.Step+1)
}

// End leaves the program to serve, because the stepper would not wait long enough for it.
func (*model) End(context.Context, *stepper.Grant) ([]props.Value, error) { return nil, nil }

// Idle notices a program that exits between steps, as in a pause.
func (m *model) Idle(ctx context.Context, wake <-chan struct{}) error {
	var exited <-chan struct{}
	m.mu.Lock()
	if m.running != nil {
		exited = m.running.child.Exited()
	}
	m.mu.Unlock()
	select {
	case <-wake:
	case <-ctx.Done():
	case <-exited:
		m.mu.Lock()
		defer m.mu.Unlock()
		m.exited()
	}
	return ctx.Err()
}

func (m *model) runTo(ctx context.Context, step int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running == nil {
		return nil
	}
	m.running.page.setEpoch(m.epoch())
	switch err := m.running.runTo(ctx, m.timeAt(step)); {
	case errors.Is(err, errExited):
		m.exited()
	case err != nil && !errors.Is(err, errDismissed) && ctx.Err() == nil:
		return broken{feature.BadInput(fmt.Errorf("the program %s cannot be on sim time: %w", m.Name, err))}
	}
	return ctx.Err()
}

// exited acts on the program's own exit.
func (m *model) exited() {
	if m.running == nil || m.running.dismissed.Load() {
		return
	}
	if m.Exited(m.running.child.Status()) {
		m.seat.EndRun()
	}
	m.running.runOut(func(*process.Child) {})
	m.release()
}

// timeAt returns the sim time at which a step starts.
func (m *model) timeAt(step int64) time.Duration {
	return time.Duration(steadyclock.Grid{Rate: m.stepper.Rate()}.Instant(steadyclock.Tick(step)))
}

// epoch returns the date at sim time 0, rounded up to a millisecond. A wall clock that is read in whole
// milliseconds or microseconds then gives the same differences in every session.
func (m *model) epoch() steadyclock.Instant {
	frame, _ := m.env.Frames.Newest() // The first frame comes before the first grant.
	return steadyclock.Instant(frame.Epoch.Time().Add(time.Millisecond - 1).Truncate(time.Millisecond).UnixNano())
}

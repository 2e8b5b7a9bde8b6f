// Package feature is how a feature joins a session.
//
// A feature has a function that declares its properties in a tree and returns
// its [Start]. Flags, environment variables, validation and the table of
// properties all follow from those declarations.
package feature

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/oserr"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// ErrInput is in the chain of an error that is the user's to fix: exit status 2.
var ErrInput = errors.New("bad usage or input")

type inputError struct{ error }

func (e inputError) Unwrap() []error { return []error{e.error, ErrInput} }

// BadInput marks err with [ErrInput], and leaves its text as it is. It does not mark
// a failure that may pass, such as a failed look-up or a full disk, because a
// service is never restarted after bad input.
func BadInput(err error) error {
	if err == nil || oserr.Transient(err) {
		return err
	}
	return inputError{err}
}

// PollPeriod is how often a running session calls [Env.Poll].
const PollPeriod = 250 * time.Millisecond

// An Env is what a session gives its features.
type Env struct {
	Tree *props.Tree
	// Writer makes every client's writes.
	Writer *Writer
	// Overruns counts the steps that JSBSim and participants did not answer in time.
	Overruns atomic.Int64
	// Usage has, for other members, each model's name and the percent of its step that it uses, at p50 and p99.
	Usage atomic.Pointer[string]
	// Turn is held by whoever works for a client.
	Turn Turn
	// Log may block, so it is not for the frame goroutine.
	Log   zerolog.Logger
	Clock *steadyclock.Clock
	// TM's settings follow the tree: change them there.
	TM *timemanager.TimeManager
	// Frames has each frame before any hook of TM runs.
	Frames *props.Stream[timemanager.Frame]
	// View is nil without --view.
	View View
	// WarmUp is whether to warm the path of outgoing datagrams.
	WarmUp props.Handle[bool]
	// Stdout is where an output named "-" goes.
	Stdout io.Writer
	// Sources and Loaded are what the tree was filled from, if anything.
	Sources load.Sources
	Loaded  *load.Config
	// NoSIGHUP says that the program handles that signal itself.
	NoSIGHUP bool

	life     context.Context
	end      context.CancelFunc
	running  sync.WaitGroup
	stopped  context.Context
	stop     context.CancelCauseFunc
	finished atomic.Bool

	mu      sync.Mutex
	polls   []func()
	judges  []func(*Findings)
	defers  []func() error
	polling sync.Mutex
	links   *Links
	warmUDP sync.Once
	addrs   sync.Map // of net.Addr, by service

	standing    atomic.Pointer[Standing]
	afterWork   []func()
	inputs      []string
	stdoutTaken bool
}

// NewEnv returns an Env whose exported fields the caller fills in.
func NewEnv(links *Links) *Env {
	e := &Env{links: links}
	e.standing.Store(&Standing{Sync: SyncFree})
	e.life, e.end = context.WithCancel(context.Background())
	e.stopped, e.stop = context.WithCancelCause(context.Background())
	return e
}

// Go runs fn on a goroutine. Close ends its context and waits for it.
func (e *Env) Go(fn func(context.Context)) { e.running.Go(func() { fn(e.life) }) }

// Repeat calls fn once a period, until ctx ends.
func Repeat(ctx context.Context, period time.Duration, fn func()) {
	for ticks := time.Tick(period); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			fn()
		}
	}
}

// OnPoll has fn called four times a second and once more at the end, away from
// the frame goroutine, to publish and to log. It must be quick.
func (e *Env) OnPoll(fn func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.polls = append(e.polls, fn)
}

// Poll calls what was given to OnPoll, and publishes the links.
func (e *Env) Poll() {
	e.polling.Lock()
	defer e.polling.Unlock()
	e.mu.Lock()
	polls := e.polls
	e.mu.Unlock()
	for _, fn := range polls {
		fn()
	}
	e.links.poll(e.Log, e.Clock.Now())
}

// AfterWork has fn called on the frame goroutine, each time that the program has done its work for a frame.
// fn must not block. Call AfterWork from a Start.
func (e *Env) AfterWork(fn func()) { e.afterWork = append(e.afterWork, fn) }

// WorkDone calls what was given to AfterWork.
func (e *Env) WorkDone() {
	for _, fn := range e.afterWork {
		fn()
	}
}

// Defer has fn called by Close, the newest first, after the last frame and while
// the goroutines still run.
func (e *Env) Defer(fn func() error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.defers = append(e.defers, fn)
}

// Stop ends the session's frames. Close returns err, which may be nil.
func (e *Env) Stop(err error) { e.stop(err) }

// Stopped ends when Stop is called.
func (e *Env) Stopped() context.Context { return e.stopped }

// Finish stops the session at the end that was planned for it. Its group then goes on without its models.
func (e *Env) Finish() {
	e.finished.Store(true)
	e.Stop(nil)
}

// Ending says whether a session that has stopped has finished, and what went wrong if anything did.
func (e *Env) Ending() (finished bool, failure error) {
	if cause := context.Cause(e.stopped); !errors.Is(cause, context.Canceled) {
		return false, cause
	}
	return e.finished.Load(), nil
}

// Close undoes every Start.
func (e *Env) Close() error {
	e.Stop(nil)
	_, failure := e.Ending()
	errs := []error{failure}
	e.mu.Lock()
	defers := e.defers
	e.defers = nil
	e.mu.Unlock()
	e.Poll()
	for _, fn := range slices.Backward(defers) {
		errs = append(errs, fn())
	}
	e.end()
	e.running.Wait()
	e.links.publish()
	return errors.Join(errs...)
}

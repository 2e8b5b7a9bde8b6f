package stepper

import (
	"context"
	"errors"
	"fmt"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Model is a program that is stepped: an FMU, JSBSim, or one that has joined over TCP.
//
// [Seat.Serve] calls it from one goroutine. For each run it calls Start, then Initialize until a grant
// is Final, then Step for each period. After the last run it calls End, and between any two calls it
// may call Idle. Each may take as long as it needs, but must return when its context ends.
//
// A method that returns values gives one for each output, in order. It may stop short of the last,
// and the zero Value leaves an output as it is. The stepper copies them.
type Model interface {
	// Start puts the model in its initial state, at the grant's sim time.
	Start(context.Context, *Grant) error
	// Initialize sets the inputs and reads the outputs, while no time passes.
	Initialize(context.Context, *Grant) ([]props.Value, error)
	// Step sets the inputs, runs for one period and reads the outputs.
	Step(context.Context, *Grant) ([]props.Value, error)
	// End says that the session has ended at the grant's step. The outputs are shown, but are in no row.
	End(context.Context, *Grant) ([]props.Value, error)
	// Idle waits until it can receive from wake, or returns why the model has gone meanwhile.
	Idle(ctx context.Context, wake <-chan struct{}) error
}

// A model that returns any other error than these is lost.
var (
	// ErrLeft says that the model has taken its leave, and that the others go on without it.
	ErrLeft = errors.New("it left")
	// ErrReplace, from Start, says that only a new program can start the run. The seat waits for one.
	ErrReplace = errors.New("only a new process can start again")
)

// A Failure is a model's error that names the model and the step, so that the stepper need not.
type Failure struct{ error }

// Failuref formats a [Failure].
func Failuref(format string, args ...any) error { return Failure{fmt.Errorf(format, args...)} }

// A Grant lets a model start, or run for one period.
type Grant struct {
	// Step is the model step at which the period starts. For a start, that is the model's first period.
	Run, Step int64
	// Sim is the sim time of Step, and Dt is the period, in seconds.
	Sim, Dt float64
	// Tick and Instant are those of the newest frame.
	Tick    steadyclock.Tick
	Instant steadyclock.Instant
	// Inputs has the zero Value for a signal that has no value.
	Inputs []props.Value

	// Origin is the sim time at which the run began. Stop is that at which the model's
	// last period will end, or 0 if the run has no set length.
	Origin, Stop float64
	// Reset says that the rig has been reset since the seat was added.
	Reset bool
	// Final says that initialization ends with this call.
	Final bool

	// Ahead counts the grants after this one that a model may work on at once, with the same inputs, though
	// it still answers each. There are such grants only flat out, when nothing else feeds the model.
	Ahead int64
	// Batched is set by Step to how many of those the model has begun. Writes from outside wait for them.
	Batched int64

	// Polls says that the model's program may spend CPU on being awake for its next grant.
	Polls bool

	replayed bool
}

// A job is what a model is asked to do next.
type job uint8

const (
	noJob job = iota
	initializeJob
	stepJob
	endJob
)

// Package stepper steps models with sim time, in an order that does not depend on how fast they are.
//
// Step n takes the models from n to n+1 steps of sim time. A [Model] has a [Seat], and one of period p is
// granted the steps that are multiples of p. Its inputs are read from the signal table as step n opens,
// and its outputs are stored as step n+p-1 closes, which waits for them. Under the policy [Go] a
// model that is late is left behind, and catches up by itself.
//
// The stepper limits sim time through the conductor. A limit acts after a delay, so the
// stepper may trail sim time. It keeps its order meanwhile, and so its results.
//
// A [Stepper] owns no socket and no goroutine. Frames and answers drive it.
package stepper

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Late policy says what sim time does when a model has not answered.
type Late string

// The empty policy follows the session's setting.
const (
	Go   Late = "go"
	Hold Late = "hold"
)

// rules are the settings that may change between frames.
type rules struct {
	late    Late
	timeout float64 // seconds; 0 is none
	fast    bool
	// polls is false if the session is to spend no CPU on waiting.
	polls bool
}

// A Stepper is safe for concurrent use.
type Stepper struct {
	tree     *props.Tree
	rate     steadyclock.Rate
	sim      *conductor.Conductor
	records  *record.Outputs
	afterEnd []func() error
	waitFor  int
	// hasPrograms says that the session has a way to step anything, and hasEnd that it was given a length.
	hasPrograms, hasEnd bool
	overruns            *atomic.Int64 // of all models so far, for frame records
	// stop ends the session early, and stopAsPlanned ends it so that its group sees no loss.
	stop          func(error)
	stopAsPlanned func()
	// gathering is held while the set-up is checked, and is taken before mu.
	gathering sync.Mutex

	// Frames take this lock, so nothing that can wait is done under it. That rules out searching the tree.
	mu    sync.Mutex
	rules rules
	table *signals.Table
	seats []*Seat // by name, which is the order of their writes
	hooks [recording + 1][]hook
	// tapped says that there are taps, and tapsFeed that some may write signals.
	tapped, tapsFeed bool
	// partner is nil outside a group. unheard is who it has the first run wait for.
	partner signals.Partner
	unheard string
	// foreign are the paths that only another member can give a meaning.
	foreign []foreignPath
	// rows is nil without --out-steps, and rowsName is how a hold names that output.
	rows     *record.Steps
	rowsName string

	// hasJoiners says that programs may join. The other four become true in this order:
	// every feature has started, everyone is there, the first run has begun, the session is ending.
	hasJoiners, setUp, gathered, begun, closing bool
	// limit is the number of steps to run, or noEnd. cut says that it has been lowered, and aborted that a fault did that.
	limit        int64
	cut, aborted bool
	// failure is why the session was ended early, and misfit the first value that did not fit its signal.
	failure, misfit error
	// incomplete says that the last steps close without someone's answer, and so get no rows.
	incomplete bool
	lostNames  []string

	halt         halt
	plannedHalts []int64

	witnesses []Witness
	// onSimTime names the programs that answer through channels, and not through their seats.
	onSimTime []string
	flight
	progress
	// resets are the later runs that sim time has entered, oldest first.
	resets []reset
	// reached counts the steps that sim time has made due, and closed those that are done, over all runs.
	reached, closed int64
	tick            steadyclock.Tick
	instant         steadyclock.Instant
	// loops are the inputs whose start values broke a loop, until they are logged.
	loops []string

	pacer
	hurry
}

// progress is how far the present run has come.
type progress struct {
	meeting
	run int64
	// origin is the sim time at which it began. lastStep is the step at which it will end, or 0.
	origin   float64
	lastStep int64
	// cursor is the first step that has not closed, and due is one past the last that sim time has reached.
	cursor, due int64
	stage       stage
	// hooksDone counts the stage's hooks that are done. waitingTap names the tap of the next, if that is waiting.
	hooksDone  int
	waitingTap string
	// starting says that the models are being initialized.
	starting, finalRound bool
	rounds               int
	inexact              bool
	// runsMisfit is the first value of this run that did not fit its signal.
	runsMisfit error
	// flightRun is the run that the last reset began. rewinding is set until the cursor is at a rewind's target.
	flightRun, target int64
	rewinding         bool
	fault             simtime.Trouble
}

const noEnd = -1

// A reset is a new run, which the models start once they have finished the old one.
type reset struct {
	run, start, due int64
	// flight is the run that the last reset began. If rewound is set, this one repeats that up to step to.
	flight, to int64
	rewound    bool
}

// Rate returns the model rate, which cannot change.
func (st *Stepper) Rate() steadyclock.Rate { return st.rate }

// AfterEnd has fn called when the session closes, once every step is done. Call it from a Start.
func (st *Stepper) AfterEnd(fn func() error) { st.afterEnd = append(st.afterEnd, fn) }

// HasEnd reports whether the run is of a set number of steps.
func (st *Stepper) HasEnd() bool { return st.hasEnd }

// Holds reports whether the session's own settings let a late model hold sim time.
func (st *Stepper) Holds() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.rules.fast || st.rules.late == Hold
}

// Signal makes a property a signal, for a [Tap] to use.
func (st *Stepper) Signal(n *props.Node) (*signals.Signal, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.table.Signal(n)
}

// Source makes a property a signal that something other than a model writes, such as a channel or a [Tap].
func (st *Stepper) Source(n *props.Node) (*signals.Signal, error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.table.Output(signals.Port{Node: n})
}

// TakesJoiners reports whether programs may join. It is known from [Feature.OnSetUp] on.
func (st *Stepper) TakesJoiners() bool { return st.hasJoiners }

// Misfit is how a [Tap] reports a value that does not fit its signal.
func (st *Stepper) Misfit(err error) { st.check(err) }

// Refused is how a goroutine that does not hold the stepper's lock reports such a value.
func (st *Stepper) Refused(err error) { st.Do(func() { st.check(err) }) }

// Watches reports whether a property is a signal already. A model asks before it is added, to
// learn which of its outputs are needed after every step.
func (st *Stepper) Watches(n *props.Node) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.table.Find(n) != nil || st.partner != nil && st.partner.Offers(n.Path())
}

// Feeds reports whether a connection, or a model that has been added, reads a property.
func (st *Stepper) Feeds(n *props.Node) bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	s := st.table.Find(n)
	return s != nil && s.Read()
}

// check notes a value that did not fit its signal. A run of set length ends, and any other goes on with the fault.
func (st *Stepper) check(misfit error) {
	if misfit == nil {
		return
	}
	st.inexact = true
	if st.runsMisfit == nil {
		st.runsMisfit = fmt.Errorf("in step %d of run %d: %w", st.stepEnd(), st.run, misfit)
		st.misfit = cmp.Or(st.misfit, st.runsMisfit)
	}
}

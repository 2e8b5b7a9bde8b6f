// Package stepper steps outside programs with sim time, in an order that does not
// depend on how fast they are.
//
// Step n takes the model from n to n+1 steps of sim time. A [Participant] of period p is
// granted the steps that are multiples of p. Its inputs are read as step n opens,
// and its outputs are written as step n+p-1 closes, which waits for them. A participant
// that is late may be left behind: it then catches up by itself.
//
// The stepper limits sim time through the conductor. In a group a limit acts after a
// delay, so the stepper trails sim time meanwhile. It keeps its order, and so its results.
//
// A [Stepper] owns no socket and no goroutine. Frames and answers drive it.
package stepper

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Late policy says what sim time does when a participant has not answered.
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
}

// A Stepper is safe for concurrent use.
type Stepper struct {
	tree     *props.Tree
	rate     steadyclock.Rate
	sim      *conductor.Conductor
	afterEnd []func() error
	waitFor  int
	// hasPrograms says that the session has a way to step anything, and hasEnd that it was given a length.
	hasPrograms, hasEnd bool
	connections         []*connection
	overruns            *atomic.Int64 // of all participants so far, for frame records
	stop                func(error)

	// Frames take this lock, so nothing that can wait is done under it.
	mu           sync.Mutex
	rules        rules
	participants []*Participant // by name, which is the order of their writes

	gathered, closing bool
	// limit is the number of steps to run, or noEnd. cut says that a participant has lowered it.
	limit int64
	cut   bool
	// rows is nil without --out-steps, and rowsName is how a hold names that output.
	// incomplete says that steps now close without someone's answer, and so get no rows.
	rows       *record.Steps
	rowsName   string
	incomplete bool
	// initial is the value that each output had before any participant wrote it.
	initial map[*props.Node]props.Value
	// unwritten are the outputs that had no value at first, and have not been written in this run. The tree cannot
	// take a value back, so they hold 0, but as inputs they have no value again.
	unwritten map[*props.Node]bool

	// due is one past the last step of the run that sim time has reached.
	run, due int64
	// cursor is the first step that has not closed. open says that it has been granted.
	cursor int64
	open   bool
	// resets are the later runs that sim time has entered, oldest first.
	resets []reset
	// reached counts the steps that sim time has made due, and closed those that are done, over all runs.
	reached, closed int64
	tick            steadyclock.Tick
	instant         steadyclock.Instant

	pacer
}

const noEnd = -1

// A reset is a new run, which the participants start once they have finished the old one.
type reset struct{ run, start, due int64 }

// Rate returns the model rate, which cannot change.
func (st *Stepper) Rate() steadyclock.Rate { return st.rate }

// AfterEnd has fn called when the session closes, once every step is done. Call it from a Start.
func (st *Stepper) AfterEnd(fn func() error) { st.afterEnd = append(st.afterEnd, fn) }

// HasEnd reports whether the run is of a set number of steps.
func (st *Stepper) HasEnd() bool { return st.hasEnd }

// Holds reports whether the session's own settings let a late participant hold sim time.
func (st *Stepper) Holds() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.rules.fast || st.rules.late == Hold
}

// A Role is what a participant asks for.
type Role struct {
	Name string
	// Period is in model steps, at least 1.
	Period          int64
	Late            Late
	Inputs, Outputs []*props.Node
	// Reserved keeps a place for a program that has yet to connect: see [Participant.Arrive]. It
	// does not count among those that the start waits for.
	Reserved bool
	// Owner says that the outputs are the program's own, which it gives their types and first values.
	// They are written unchecked, and an answer may stop short of the last.
	Owner bool
}

// Join adds a participant from the next step that suits its period.
func (st *Stepper) Join(role Role) (*Participant, error) {
	for _, n := range role.Outputs {
		if spec, declared := n.Spec(); declared && spec.Access != props.Live {
			return nil, fmt.Errorf("%s is %w", n.Path(), props.ErrReadOnly)
		}
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	at, taken := slices.BinarySearchFunc(st.participants, role.Name,
		func(p *Participant, name string) int { return strings.Compare(p.role.Name, name) })
	switch {
	case st.closing:
		return nil, errors.New("the session is ending")
	case taken:
		return nil, fmt.Errorf("the name %s is taken", role.Name)
	}
	for _, n := range role.Outputs {
		st.noteOutput(n, !role.Owner)
	}
	p := newParticipant(st, role)
	p.skipTo(st.frontier())
	st.participants = slices.Insert(st.participants, at, p)
	return p, nil
}

// noteOutput is for a node that steps write. restore says that a reset gives it back its present value.
func (st *Stepper) noteOutput(n *props.Node, restore bool) {
	if _, known := st.initial[n]; restore && !known && !isSetting(n) {
		st.initial[n] = n.Value()
	}
	if st.rows != nil {
		st.rows.Stepped(n)
	}
}

// frontier returns the first step that has not been granted.
func (st *Stepper) frontier() int64 {
	if st.open {
		return st.cursor + 1
	}
	return st.cursor
}

// idle reports whether every step that is due has closed.
func (st *Stepper) idle() bool { return st.cursor == st.due && len(st.resets) == 0 }

// advance opens and closes steps until it needs an answer or more sim time.
func (st *Stepper) advance() {
	for !st.idle() {
		if st.cursor == st.due {
			st.restart()
			continue
		}
		if !st.open && st.mayOpen() {
			st.openStep()
		}
		if !st.open || slices.ContainsFunc(st.participants, (*Participant).blocks) || st.waitsForRows() {
			break
		}
		st.closeStep()
	}
	if st.rows != nil && st.idle() {
		st.rows.Flush(st.lossless())
	}
	st.noteWork()
	for _, p := range st.participants {
		p.catchUp()
		if st.closing {
			p.ring()
		}
	}
}

// restart begins the next run. The outputs go back to their first values, so that the
// same commands give the same results.
func (st *Stepper) restart() {
	next := st.resets[0]
	st.run, st.cursor, st.due, st.resets = next.run, next.start, next.due, st.resets[1:]
	st.unwritten = map[*props.Node]bool{}
	for n, v := range st.initial {
		if v.Type() == props.None {
			v, st.unwritten[n] = props.Of(0.0), true
		}
		_ = n.Set(v) // If it has been locked since, the participant's next answer says so.
	}
	for _, p := range st.participants {
		p.restart()
	}
}

// mayOpen reports whether everyone is there. Only in a group can steps be due before that.
func (st *Stepper) mayOpen() bool {
	return st.closing || st.gather() && !slices.ContainsFunc(st.participants, (*Participant).expected)
}

func (st *Stepper) openStep() {
	st.open = true
	st.copyConnections()
	for _, p := range st.participants {
		if !p.behind && p.next == st.cursor {
			p.grant()
		}
	}
}

// closeStep also passes over the steps in which nothing would happen.
func (st *Stepper) closeStep() {
	next := min(st.due, st.cursor+st.rowRoom())
	for _, p := range st.participants {
		if p.behind {
			continue
		}
		if p.phase == answered && p.last() == st.cursor {
			p.settle()
		}
		if p.phase == idle {
			next = min(next, p.next)
		} else {
			next = min(next, p.last())
		}
	}
	st.copyConnections()
	st.addRows(next)
	st.closed += next - st.cursor
	st.cursor, st.open = next, false
}

func (st *Stepper) remove(p *Participant) {
	if i := slices.Index(st.participants, p); i >= 0 {
		st.participants = slices.Delete(st.participants, i, i+1)
		st.advance()
	}
}

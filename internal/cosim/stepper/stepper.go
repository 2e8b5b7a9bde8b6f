// Package stepper steps outside programs with sim time, in an order that does not
// depend on how fast they are.
//
// Step n takes the model from n to n+1 steps of sim time. A [Seat] of period p is
// granted the steps that are multiples of p. Its inputs are read as step n opens,
// and its outputs are written as step n+p-1 closes, which waits for them. A seat
// that is late may be left behind: it then catches up by itself.
//
// A [Stage] owns no socket and no goroutine. Frames and answers drive it.
package stepper

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Late policy says what sim time does when a seat has not answered.
type Late string

// The empty policy follows the session's setting.
const (
	Go   Late = "go"
	Hold Late = "hold"
)

// errShared is why nothing may hold or drive sim time in a group.
var errShared = errors.New("a group's sim time is shared, so one session cannot hold it or run it ahead")

// rules are the settings that may change between frames.
type rules struct {
	late    Late
	timeout float64 // seconds; 0 is none
	fast    bool
}

// A Stage is safe for concurrent use.
type Stage struct {
	overruns *atomic.Int64 // of all seats so far, for frame records

	tree     *props.Tree
	rate     steadyclock.Rate
	shared   bool
	limit    int64 // steps to run; 0 is no end
	afterEnd []func() error
	waitFor  int
	stop     func(error)

	// Frames take this lock, so nothing that can wait is done under it.
	mu    sync.Mutex
	rules rules
	seats []*Seat // by name, which is the order of their writes

	gathered, closing bool
	// first is the run's first step, and due is one past the last that sim time has reached.
	first, due int64
	// cursor is the first step that has not closed. open says that it has been granted.
	cursor int64
	open   bool
	// shift is sim time minus due, in steps: 0 unless a saved state was restored mid-run.
	shift   int64
	tick    steadyclock.Tick
	instant steadyclock.Instant
	// paced is where the cursor stood on the last frame.
	paced int64
	// holder is who held the last frame.
	holder *Seat
}

// Rate returns the model rate, which cannot change.
func (st *Stage) Rate() steadyclock.Rate { return st.rate }

// AfterEnd has fn called when the session closes, once every step is done. Call it from a Start.
func (st *Stage) AfterEnd(fn func() error) { st.afterEnd = append(st.afterEnd, fn) }

// HasEnd reports whether the run is of a set number of steps.
func (st *Stage) HasEnd() bool { return st.limit > 0 }

// Holds reports whether the session's own settings let a late seat hold sim time.
func (st *Stage) Holds() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.rules.fast || st.rules.late == Hold
}

// A Role is what a seat asks for.
type Role struct {
	Name string
	// Period is in model steps, at least 1.
	Period          int64
	Late            Late
	Inputs, Outputs []*props.Node
	// Reserved seats a program that has yet to connect: see [Seat.Arrive]. It
	// does not count among those that the start waits for.
	Reserved bool
}

// Join adds a seat from the next step that suits its period.
func (st *Stage) Join(role Role) (*Seat, error) {
	for _, n := range role.Outputs {
		if spec, declared := n.Spec(); declared && spec.Access != props.Live {
			return nil, fmt.Errorf("%s is %w", n.Path(), props.ErrReadOnly)
		}
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	at, taken := slices.BinarySearchFunc(st.seats, role.Name, func(s *Seat, name string) int { return strings.Compare(s.role.Name, name) })
	switch {
	case st.closing:
		return nil, errors.New("the session is ending")
	case taken:
		return nil, fmt.Errorf("the name %s is taken", role.Name)
	case role.Late == Hold && st.shared:
		return nil, errShared
	}
	s := newSeat(st, role)
	s.skipTo(st.frontier())
	st.seats = slices.Insert(st.seats, at, s)
	return s, nil
}

// frontier returns the first step that has not been granted.
func (st *Stage) frontier() int64 {
	if st.open {
		return st.cursor + 1
	}
	return st.cursor
}

// advance opens and closes steps until it needs an answer or more sim time.
func (st *Stage) advance() {
	for st.cursor < st.due {
		if !st.open {
			st.openStep()
		}
		if slices.ContainsFunc(st.seats, (*Seat).blocks) {
			break
		}
		st.closeStep()
	}
	for _, s := range st.seats {
		s.catchUp()
		if st.closing {
			s.ring()
		}
	}
}

func (st *Stage) openStep() {
	st.open = true
	for _, s := range st.seats {
		if !s.behind && s.next == st.cursor {
			s.grant()
		}
	}
}

// closeStep also passes over the steps in which nothing would happen.
func (st *Stage) closeStep() {
	next := st.due
	for _, s := range st.seats {
		if s.behind {
			continue
		}
		if s.phase == answered && s.last() == st.cursor {
			s.settle()
		}
		if s.phase == idle {
			next = min(next, s.next)
		} else {
			next = min(next, s.last())
		}
	}
	st.cursor, st.open = next, false
}

func (st *Stage) remove(s *Seat) {
	if i := slices.Index(st.seats, s); i >= 0 {
		st.seats = slices.Delete(st.seats, i, i+1)
		st.advance()
	}
}

// Lose reports that a program went away unannounced or broke down. That ends a
// run of a set length that goes as fast as possible: its results would be wrong,
// or never come. Any other session goes on.
func (st *Stage) Lose(err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.rules.fast && st.limit > 0 && st.gathered {
		st.stop(err)
	}
}

package stepper

import (
	"slices"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/simtime"
)

// This file lets a tap pause or stop the rig on its own step.
//
// If the step is known beforehand, a ceiling keeps sim time from passing it. If not, sim time may be further on by
// the time that the command acts, and it cannot go back. The steps in between are then withheld from the models
// until sim time is resumed. Single steps still reach the models one for one.

// A halt is a command that a tap has given.
type halt struct {
	// verb is the command until the conductor has taken it, and receipt is set from then until it has acted.
	verb    string
	receipt <-chan conductor.Receipt
	// withheld counts the steps that sim time has reached, and that are not due yet.
	withheld int64
	// stopped says that a user has stopped sim time in the newest frame.
	stopped bool
	// flown is the step that the rig's models come to, which another member's halt may keep behind sim time.
	flown int64
}

func (h *halt) underWay() bool { return h.verb != "" || h.receipt != nil }

// PlanHalts keeps sim time from passing any of these steps before the taps have had its row. Call it from a Start.
func (st *Stepper) PlanHalts(steps []int64) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.plannedHalts = slices.Sorted(slices.Values(steps))
}

// Halt is how the Row of a [Tap] gives the command pause or stop. The models take no step after that row.
func (st *Stepper) Halt(verb string) {
	if len(st.resets) > 0 || st.closing || st.halt.verb == conductor.Stop {
		return // The run is over, and only the steps that were due are left.
	}
	st.halt.verb = verb
	st.halt.withheld += st.due - st.stepEnd()
	st.due = st.stepEnd()
}

// giveHalt passes the command to the conductor, whose lock comes before the stepper's.
func (st *Stepper) giveHalt() {
	st.mu.Lock()
	verb := st.halt.verb
	st.mu.Unlock()
	if verb == "" {
		return
	}
	receipt, err := st.sim.Do(conductor.Command{Verb: verb})
	st.mu.Lock()
	defer st.mu.Unlock()
	// The next frame tries again after a refusal, which comes while a member is lost.
	if err == nil && st.halt.verb == verb {
		st.halt.verb, st.halt.receipt = "", receipt
	}
}

// release returns how many steps a frame makes due, given those by which it moves sim time.
func (st *Stepper) release(steps int64) int64 {
	h := &st.halt
	switch {
	case st.cut:
		h.withheld = 0
	case h.underWay():
		// The frame that brings the receipt still has steps from before the pause.
		if len(h.receipt) > 0 {
			h.receipt = nil
		}
		h.withheld, steps = h.withheld+steps, 0
	case !h.stopped:
		h.withheld, steps = 0, steps+h.withheld
	}
	return steps
}

// haltedBefore returns the first row that the models will not reach although sim time may have, or 0.
func (st *Stepper) haltedBefore() int64 {
	lacksModel := slices.ContainsFunc(st.seats, func(s *Seat) bool { return s.lost != nil && s.expected() })
	switch {
	case st.rewinding:
	case lacksModel:
		return st.cursor + 1
	case st.halt.underWay() || st.halt.withheld > 0:
		return st.due + 1
	}
	return 0
}

// dropHalt forgets the steps that were withheld in a run which has ended.
func (st *Stepper) dropHalt() {
	st.reached -= st.halt.withheld
	st.halt = halt{}
}

// haltCeiling keeps sim time at the next planned halt, or at one that is under way.
func (st *Stepper) haltCeiling() simtime.Ceiling {
	if len(st.plannedHalts) == 0 {
		return simtime.Ceiling{}
	}
	run := st.newest()
	// After the last halt the ceiling is still bounded, so that the next run waits for its own.
	ceiling := simtime.Ceiling{Bounded: true, Run: run.run, Steps: simtime.MaxSteps}
	first := run.start + 1
	if st.starting || len(st.resets) > 0 || st.halt.underWay() {
		first = run.start
	}
	if i, _ := slices.BinarySearch(st.plannedHalts, first); i < len(st.plannedHalts) {
		ceiling.Steps = st.plannedHalts[i]
	}
	return ceiling
}

// Peek calls fn as it would a [Tap], with the run that sim time is in and its first step that is not due.
// Before the first frame there is no run, and started is false.
func (st *Stepper) Peek(fn func(run, due int64, started bool)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	run := st.newest()
	fn(run.run, run.due, st.begun || len(st.resets) > 0)
}

// Failure returns why the session was ended early, or the first value that did not fit its signal.
func (st *Stepper) Failure() error {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.failure != nil {
		return st.failure
	}
	return st.misfit
}

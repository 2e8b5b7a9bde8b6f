package stepper

import (
	"slices"

	"github.com/fgtime/fgtime/props"
)

// This file begins a run. The models are initialized in rounds: each is given its inputs, and its
// outputs pass along the connections. Those whose inputs have changed are then given them again.

// runIsOver reports whether the present run can go no further: its steps are done, or a model or a member is missing.
// An unfinished rewind is given up.
func (st *Stepper) runIsOver() bool {
	return !st.starting && st.cursor == st.due || st.rewinding || st.met.Gone || st.jumped && st.exchanging ||
		slices.ContainsFunc(st.seats, (*Seat).expected)
}

// restart begins the next run, unless it has to wait for programs to join.
func (st *Stepper) restart() bool {
	if !st.gathered {
		return false
	}
	next, before := st.resets[0], st.progress
	st.closed, st.resets = st.closed+st.due-st.cursor, st.resets[1:]
	st.progress = progress{
		run: next.run, origin: st.rate.Seconds(next.start), cursor: next.start, due: next.due, starting: true,
	}
	if st.hasEnd {
		st.lastStep = st.cursor + st.limit - st.closed
	}
	st.beginFlight(next, &before)
	for _, s := range slices.Clone(st.seats) {
		if s.role.Joiner && !s.served {
			st.remove(s)
		}
		s.restart(st.begun)
		s.ring()
	}
	st.begun = true
	return true
}

// nextRound offers another round of initialization, and reports false after the last.
func (st *Stepper) nextRound() bool {
	if st.finalRound {
		st.table.ShowAll()
		return false
	}
	// No chain takes more rounds than this, so an input that still changes depends on itself.
	st.rounds++
	looping := st.rounds%(st.size()+st.met.Size+1) == 0
	st.calmRound = !slices.ContainsFunc(st.seats, (*Seat).unsettled)
	st.finalRound = st.calmRound && !st.met.Unsettled
	for _, s := range st.seats {
		if s.unsettled() || st.finalRound && s.initializing() {
			if looping {
				s.pin()
			}
			s.offer(initializeJob)
		}
	}
	return true
}

// initializing reports whether the model takes part in the rounds.
func (s *Seat) initializing() bool { return !s.behind && s.job == initializeJob }

// unsettled reports whether an input has changed since the model was last given it.
func (s *Seat) unsettled() bool {
	for i := range s.inputs {
		if s.initializing() && s.current.Inputs[i] != s.initial(i) {
			return true
		}
	}
	return false
}

// initial returns the value with which an input is initialized.
func (s *Seat) initial(input int) props.Value {
	if s.pinned[input] {
		return s.inputs[input].Start()
	}
	return s.inputs[input].Value()
}

// pin breaks a loop, by giving their start values to the inputs that have changed.
func (s *Seat) pin() {
	for i, signal := range s.inputs {
		if s.current.Inputs[i] != s.initial(i) {
			s.pinned[i] = true
			s.st.loops = append(s.st.loops, signal.Path())
		}
	}
}

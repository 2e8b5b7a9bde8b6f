package stepper

import (
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/timemanager"
)

// As fast as possible, sim time keeps ahead of the seats by lead times what they
// did in the last frame. They never run dry, yet no step is granted that a frame
// has not reported, so a run may end after any frame.
const (
	lead         = 3
	shortestLead = 2
	longestLead  = 1_000_000
)

// govern decides how far a frame moves sim time.
func (st *Stage) govern(a *timemanager.Advance) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if a.Frame == 0 {
		st.begin(a.To.Steps)
		return
	}
	// Whole steps and sim time may round a step apart, which is no jump.
	if shift := a.From.Steps - st.due; max(shift-st.shift, st.shift-shift) > 1 {
		st.shift = shift
	}
	st.holder = nil
	switch {
	case !st.gather():
		a.To, a.Paused = a.From, true
	case st.rules.fast && !a.Paused:
		st.race(a)
	case a.To.Steps > a.From.Steps:
		// Whoever paused the session and asks for single steps gets them.
		if st.judge(a.Steps); st.holder != nil && !a.Paused {
			a.To, a.Paused = a.From, true
		}
	}
	if end := (timemanager.Position{Steps: a.From.Steps + st.first + st.limit - st.due}); st.limit > 0 && a.To.Compare(end) > 0 {
		a.To = end
	}
	st.paced = st.cursor
}

func (st *Stage) begin(step int64) {
	st.first, st.due, st.cursor, st.paced = step, step, step, step
	for _, s := range st.seats {
		s.skipTo(step)
	}
}

// gather reports whether those that the start waits for have been there.
func (st *Stage) gather() bool {
	st.gathered = st.gathered || st.joined() >= st.waitFor
	return st.gathered
}

func (st *Stage) joined() (n int) {
	for _, s := range st.seats {
		if !s.role.Reserved {
			n++
		}
	}
	return n
}

// judge finds the seats that are late, now that sim time is about to move on.
// It holds for them, or leaves them behind.
func (st *Stage) judge(ticks int64) {
	for _, s := range st.seats {
		if s.awaited() {
			s.countOverruns(s.next + s.role.Period)
			if s.late() == Hold && st.waitOn(s, ticks) {
				st.holder = s
			} else {
				s.behind = true
			}
		}
		if s.behind {
			s.countOverruns(st.cursor)
		}
	}
	st.advance()
}

// waitOn reports whether s may hold sim time for that many ticks more.
func (st *Stage) waitOn(s *Seat, ticks int64) bool {
	if timeout := st.rules.timeout; timeout > 0 && st.rate.Seconds(s.stuck) >= timeout {
		s.timeouts++
		s.stuck = 0
		return false
	}
	s.stuck += ticks
	s.held += ticks
	return true
}

// countOverruns counts, once each, the unanswered grants whose periods end by step end.
func (s *Seat) countOverruns(end int64) {
	p := s.role.Period
	from := (max(s.next, s.judged) + p - 1) / p
	if late := end/p - from; late > 0 && !s.absent {
		s.overruns += late
		s.stage.overruns.Add(late)
		s.judged = end / p * p
	}
}

// race moves sim time as fast as the seats answer.
func (st *Stage) race(a *timemanager.Advance) {
	a.To = a.From
	progress := st.cursor - st.paced
	for _, s := range st.seats {
		if !s.behind && !s.absent && (progress > 0 || !s.blocks()) {
			continue
		}
		if st.holder = s; !st.waitOn(s, a.Steps) {
			st.stop(fmt.Errorf("%s did not answer step %d within %g s", s.role.Name, s.next, st.rules.timeout))
		}
	}
	if a.Paused = st.holder != nil || len(st.seats) == 0; a.Paused {
		return
	}
	if more := st.cursor + max(shortestLead, min(lead*progress, longestLead)) - st.due; more > 0 {
		a.To = timemanager.Position{Steps: a.From.Steps + more}
	}
	a.Speed = timemanager.SpeedOf(float64(progress) / float64(max(a.Steps, 1)))
}

// frame grants a frame's steps. It runs once the frame is in the tree, so that
// inputs show it.
func (st *Stage) frame(f *timemanager.Frame) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.due += int64(f.SimSteps)
	st.tick, st.instant = f.Tick, f.Instant
	st.advance()
	if st.limit > 0 && st.cursor >= st.first+st.limit && !slices.ContainsFunc(st.seats, (*Seat).delaysEnd) {
		st.stop(nil)
	}
}

// delaysEnd reports whether s may hold sim time, and is inside a period that
// reaches past the run's last step.
func (s *Seat) delaysEnd() bool {
	return s.owes() && !s.behind && s.late() == Hold && s.stage.rules.timeout == 0
}

package stepper

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/internal/core/signals"
)

// This file has the comings and goings of models. Time can be computed again, and a model's
// state cannot. So sim time does not run on without a model that took part in the run.

// arrive notes that a program fills the seat.
func (s *Seat) arrive(w *worker) {
	s.st.mu.Lock()
	defer s.st.mu.Unlock()
	s.served, s.judged = true, max(s.judged, s.st.due)
	// An answer that writes a setting may have to wait, which must not hold up the other models.
	if w.prompt != nil && !slices.ContainsFunc(s.outputs, (*signals.Signal).Declared) {
		s.worker = w
	}
	s.takeOver()
	s.st.advance()
}

// takeOver lets a new program have the seat of a lost one. If that had taken part in the run, its state is
// gone: the new one waits until the rig goes on without it, and then starts from the present step.
func (s *Seat) takeOver() {
	switch {
	case !s.served || s.lost == nil:
	case s.behind:
		s.behind, s.lost, s.excused = false, nil, false
		s.skipTo(s.st.frontier())
	case !s.tookPart:
		s.lost = nil
	}
}

// depart notes that the seat's program has gone, with that error.
func (s *Seat) depart(err error) {
	st := s.st
	st.mu.Lock()
	defer st.mu.Unlock()
	s.served, s.worker = false, nil
	if s.phase == running {
		s.phase = offered
	}
	switch {
	case errors.Is(err, ErrReplace), s.lost != nil && !st.closing:
	case err == nil, errors.Is(err, ErrLeft), s.hasFinished():
		// Its last outputs appear when their period ends, however soon it leaves.
		s.left = true
		if s.phase != answered || s.behind || st.closing {
			st.remove(s)
		}
	default:
		s.lose(err)
	}
	st.advance()
}

// hasFinished reports whether the model has answered every step that the session will have.
func (s *Seat) hasFinished() bool {
	st := s.st
	return st.closing && s.backlog() == 0 || st.limit != noEnd && st.closed+s.done()-st.cursor >= st.limit
}

// Lose reports that the seat's program has broken down outside [Seat.Serve].
func (s *Seat) Lose(err error) {
	s.st.mu.Lock()
	defer s.st.mu.Unlock()
	if s.lost == nil {
		s.lose(err)
		s.st.advance()
	}
}

func (s *Seat) lose(err error) {
	st := s.st
	s.lost = err
	if _, isNamed := errors.AsType[Failure](err); !isNamed {
		s.lost = fmt.Errorf("%s was lost after %d steps: %w", s.role.Name, s.steps, err)
	}
	switch {
	case !st.setUp: // Its Start fails.
	case s.role.Joiner && !st.gathered:
		st.remove(s) // The start waits for another.
	case (st.hasEnd || st.table.Replaying() && !st.rewinding) && (s.role.matters() || st.rules.fast), st.rules.fast && !s.role.Joiner:
		// Nobody is there to say how such a run goes on.
		st.abort(s.lost)
	case !s.role.matters() || s.late() == Go:
		s.leaveBehind()
	default:
		s.behind = false
	}
	if st.closing {
		st.incomplete = st.incomplete || !s.behind
		st.remove(s)
	}
	st.forgetLost()
}

// forgetLost bounds the list, to which each program that crashes under a new name would add.
func (st *Stepper) forgetLost() {
	gone := func(s *Seat) bool { return s.role.Joiner && !s.served && s.behind }
	if i := slices.IndexFunc(st.seats, gone); i >= 0 && len(st.seats) > 2*MaxJoiners {
		st.remove(st.seats[i])
	}
}

// leaveBehind lets steps close without the model. The rows from here on are not those of an exact run.
func (s *Seat) leaveBehind() {
	s.behind = true
	s.st.inexact = s.st.inexact || len(s.outputs) > 0
	s.takeOver()
}

func (s *Seat) holdsAsLost() bool { return s.lost != nil && !s.behind }

// without ends the hold for a lost model, as its user has asked.
func (st *Stepper) without(name string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if s := st.named(name); s != nil && s.holdsAsLost() {
		s.excused = true
		s.leaveBehind()
		st.advance()
	}
}

// listLost returns the names of the lost models that hold sim time. It allocates only when they change.
func (st *Stepper) listLost() []string {
	n, same := 0, true
	for _, s := range st.seats {
		if s.holdsAsLost() {
			same = same && n < len(st.lostNames) && st.lostNames[n] == s.role.Name
			n++
		}
	}
	if same && n == len(st.lostNames) {
		return st.lostNames
	}
	st.lostNames = nil
	for _, s := range st.seats {
		if s.holdsAsLost() {
			st.lostNames = append(st.lostNames, s.role.Name)
		}
	}
	return st.lostNames
}

// AwaitRun waits until a seat that was lost may have a model again, which is in the next run.
// It reports false if the session or ctx ends first.
func (s *Seat) AwaitRun(ctx context.Context) bool {
	for {
		s.st.mu.Lock()
		lost := s.lost != nil
		s.st.mu.Unlock()
		if !lost {
			return s.life.Err() == nil
		}
		select {
		case <-s.bell:
		case <-s.life.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
}

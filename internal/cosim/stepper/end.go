package stepper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// endPoll is how often the end looks at the models.
const endPoll = 2 * time.Millisecond

// Abort ends the session with the last step that has closed. Closing the session returns err, which may be nil.
func (st *Stepper) Abort(err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.abort(err)
}

func (st *Stepper) abort(err error) {
	st.failure = cmp.Or(st.failure, err)
	st.endAt(st.cursor)
	st.starting, st.aborted = false, true
	st.stop(nil)
}

// EndRun ends the session in order, once everyone has finished the period that the model is about to answer.
func (s *Seat) EndRun() {
	s.st.mu.Lock()
	defer s.st.mu.Unlock()
	if s.taken == s.epoch {
		s.st.endAt(max(s.last()+1, s.st.frontier()))
	}
}

// endAt makes a step of the present run the first that is not taken, even if sim time has passed it.
func (st *Stepper) endAt(step int64) {
	limit := st.closed + step - st.cursor
	if st.limit == noEnd || limit < st.limit {
		st.limit = limit
	}
	st.cut, st.resets, st.due = true, nil, min(st.due, step)
	st.reached = st.closed + st.due - st.cursor
}

// stopAtEnd stops the frames of a run that has had all its steps.
func (st *Stepper) stopAtEnd() {
	if st.aborted || st.limit == noEnd || st.closed < st.limit || st.rowsDelayEnd() {
		return
	}
	if !slices.ContainsFunc(st.seats, (*Seat).delaysEnd) {
		st.stopAsPlanned()
	}
}

// delaysEnd reports whether the model may hold sim time, and is inside a period that
// reaches past the run's last step.
func (s *Seat) delaysEnd() bool {
	return s.owes() && !s.behind && s.late() == Hold && s.st.rules.timeout == 0
}

// finish lets every model do the steps that are due, and waits until all have left.
// It dismisses one that gives no answer for stall, and everyone after longest.
func (st *Stepper) finish(stall, longest time.Duration) error {
	st.beginEnd()
	type sighting struct {
		steps int64
		at    time.Time
	}
	var errs []error
	seen, start := map[*Seat]sighting{}, time.Now()
	for left := true; left; {
		now := time.Now()
		st.mu.Lock()
		for _, s := range slices.Clone(st.seats) {
			if s.left && st.idle() {
				st.remove(s)
				continue
			}
			waitsForOthers := !s.owes() && !st.idle() && !st.exchanging
			if last, ok := seen[s]; !ok || last.steps != s.steps || waitsForOthers {
				seen[s] = sighting{s.steps, now}
			}
			if now.Sub(seen[s].at) >= stall || now.Sub(start) >= longest {
				errs = append(errs, st.dismiss(s))
			}
		}
		left = len(st.seats) > 0
		st.mu.Unlock()
		if left {
			time.Sleep(endPoll)
		}
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	return errors.Join(st.failure, st.misfit, errors.Join(errs...))
}

// beginEnd takes out the models that are not there.
func (st *Stepper) beginEnd() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.closing = true
	switch {
	case !st.gathered:
		st.endAt(st.cursor)
	case st.unreplayed() > 0:
		st.endAt(st.frontier())
	case st.exchanging && st.halt.flown == st.cursor && st.halt.stopped && len(st.resets) == 0:
		st.endAt(st.cursor) // Another member has halted the models here, and sends no further row.
	}
	st.incomplete = !st.idle() && slices.ContainsFunc(st.seats, (*Seat).expected) && st.lossless()
	for _, s := range slices.Clone(st.seats) {
		if !s.present() && !s.left {
			st.remove(s)
		}
	}
	st.advance()
}

func (st *Stepper) dismiss(s *Seat) error {
	undone, at := s.backlog(), s.next
	st.incomplete = st.incomplete || s.awaited() || undone > 0 && !s.behind
	st.remove(s)
	st.advance()
	if undone == 0 || s.left {
		return nil
	}
	return fmt.Errorf("%s did not finish: the session ended at step %d, and it stands at step %d", s.role.Name, st.due, at)
}

// backlog returns the model steps that are due and that the model has not answered.
func (s *Seat) backlog() int64 {
	backlog := max(0, s.st.due-s.done())
	for _, r := range s.st.resets {
		backlog += r.due - r.start
	}
	return backlog
}

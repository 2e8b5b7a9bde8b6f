package stepper

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// endPoll is how often the end looks at the seats.
const endPoll = 2 * time.Millisecond

// finish lets every seat do the steps that are due, and waits until all have left.
// It dismisses one that gives no answer for stall, and everyone after longest.
func (st *Stage) finish(stall, longest time.Duration) error {
	st.mu.Lock()
	st.closing = true
	st.seats = slices.DeleteFunc(st.seats, func(s *Seat) bool { return s.absent })
	st.advance()
	st.mu.Unlock()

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
			waitsForOthers := !s.owes() && st.cursor < st.due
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
	return errors.Join(errs...)
}

func (st *Stage) dismiss(s *Seat) error {
	undone := s.backlog()
	close(s.dismissed)
	st.remove(s)
	if undone == 0 {
		return nil
	}
	return fmt.Errorf("%s did not finish: the session ended at step %d, and it stands at step %d", s.role.Name, st.due, s.next)
}

// backlog returns the model steps that are due and that s has not answered.
func (s *Seat) backlog() int64 {
	done := s.next
	if s.phase == answered {
		done += s.role.Period
	}
	return max(0, s.stage.due-done)
}

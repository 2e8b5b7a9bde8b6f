package stepper

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// endPoll is how often the end looks at the participants.
const endPoll = 2 * time.Millisecond

// finish lets every participant do the steps that are due, and waits until all have left.
// It dismisses one that gives no answer for stall, and everyone after longest.
func (st *Stepper) finish(stall, longest time.Duration) error {
	st.mu.Lock()
	st.closing = true
	st.participants = slices.DeleteFunc(st.participants, func(p *Participant) bool { return p.absent })
	st.advance()
	st.mu.Unlock()

	type sighting struct {
		steps int64
		at    time.Time
	}
	var errs []error
	seen, start := map[*Participant]sighting{}, time.Now()
	for left := true; left; {
		now := time.Now()
		st.mu.Lock()
		for _, p := range slices.Clone(st.participants) {
			waitsForOthers := !p.owes() && !st.idle()
			if last, ok := seen[p]; !ok || last.steps != p.steps || waitsForOthers {
				seen[p] = sighting{p.steps, now}
			}
			if now.Sub(seen[p].at) >= stall || now.Sub(start) >= longest {
				errs = append(errs, st.dismiss(p))
			}
		}
		left = len(st.participants) > 0
		st.mu.Unlock()
		if left {
			time.Sleep(endPoll)
		}
	}
	return errors.Join(errs...)
}

func (st *Stepper) dismiss(p *Participant) error {
	undone := p.backlog()
	close(p.dismissed)
	st.remove(p)
	if undone == 0 {
		return nil
	}
	return fmt.Errorf("%s did not finish: the session ended at step %d, and it stands at step %d", p.role.Name, st.due, p.next)
}

// backlog returns the model steps that are due and that p has not answered.
func (p *Participant) backlog() int64 {
	done := p.next
	if p.phase == answered {
		done += p.role.Period
	}
	backlog := max(0, p.st.due-done)
	for _, r := range p.st.resets {
		backlog += r.due - r.start
	}
	return backlog
}

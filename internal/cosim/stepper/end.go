package stepper

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// endPoll is how often the end looks at the participants.
const endPoll = 2 * time.Millisecond

// Lose reports that a program went away unannounced or broke down. That ends a
// run of a set length that goes as fast as possible: its results would be wrong,
// or never come. Any other session goes on.
func (st *Stepper) Lose(err error) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.rules.fast && st.hasEnd && st.gathered {
		st.abort(err)
	}
}

// Abort ends the session with the last step that has closed. Its caller reports why.
func (st *Stepper) Abort() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.abort(nil)
}

func (st *Stepper) abort(err error) {
	st.endAt(st.cursor)
	st.stop(err)
}

// EndRun ends the session in order, once everyone has finished the period that p is about to answer.
func (p *Participant) EndRun() {
	p.st.mu.Lock()
	defer p.st.mu.Unlock()
	if p.obsolete == nil {
		p.st.endAt(max(p.last()+1, p.st.frontier()))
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
	if st.limit == noEnd || st.closed < st.limit || st.rowsDelayEnd() {
		return
	}
	if !slices.ContainsFunc(st.participants, (*Participant).delaysEnd) {
		st.stop(nil)
	}
}

// delaysEnd reports whether p may hold sim time, and is inside a period that
// reaches past the run's last step.
func (p *Participant) delaysEnd() bool {
	return p.owes() && !p.behind && p.late() == Hold && p.st.rules.timeout == 0
}

// finish lets every participant do the steps that are due, and waits until all have left.
// It dismisses one that gives no answer for stall, and everyone after longest.
func (st *Stepper) finish(stall, longest time.Duration) error {
	st.mu.Lock()
	st.closing = true
	st.incomplete = !st.idle() && slices.ContainsFunc(st.participants, (*Participant).expected) && st.lossless()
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
	st.incomplete = st.incomplete || undone > 0 && !p.behind
	close(p.dismissed)
	st.remove(p)
	if undone == 0 {
		return nil
	}
	return fmt.Errorf("%s did not finish: the session ended at step %d, and it stands at step %d", p.role.Name, st.due,
		p.next)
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

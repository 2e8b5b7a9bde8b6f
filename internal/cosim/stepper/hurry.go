package stepper

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/poll"
)

// Each model has a goroutine, but waking that for each step takes longer than a small model's step.
// So a goroutine that has nothing to do lends its model to the stepper. Whichever goroutine opens the
// next step then asks all such models itself, and polls for their answers. That is a hurry.
// It ends when an answer is slow, and the model's own goroutine then waits for that answer.

// A Prompt model can be asked, and its answer looked for, without waiting.
// Its Ask, Answered and Step may be called on any goroutine, though never two at once.
type Prompt interface {
	Model
	// Ask begins each step. Step follows with the same grant, and finishes it.
	Ask(*Grant)
	// Answered reports whether Step would return without waiting.
	Answered() bool
}

// lendFor is how long a model stays lent with no step. It then idles, and so notices if its program has gone.
const lendFor = 50 * time.Millisecond

// A hurry is the stepper's part of that. Only the goroutine that has set hurrying uses the rest.
type hurry struct {
	hurrying bool
	// borrowed are the workers that have been asked, and whose locks the hurrying goroutine holds.
	borrowed []*worker
	poller   poll.Poller
}

// Hurry is [Stepper.Wake] for a goroutine that can spare the time to take the steps which that allows.
func (st *Stepper) Hurry() {
	st.mu.Lock()
	mine := st.beginHurry()
	st.advance()
	st.mu.Unlock()
	if mine {
		st.hurryOn()
	}
}

// Polls reports whether a model's program may spend CPU on being awake for its next grant.
func (st *Stepper) Polls() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.rules.polls
}

// Races reports whether steps follow each other so closely that it pays to poll for what they need.
func (st *Stepper) Races() bool {
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.racing && st.rules.polls
}

// beginHurry reports whether the caller now leads a hurry. If so, it must end it once it has let go of the lock.
func (st *Stepper) beginHurry() bool {
	if st.hurrying {
		return false
	}
	st.hurrying, st.poller.On = true, st.rules.polls
	return true
}

// hurryOn takes steps for as long as the answers come quickly, and ends the hurry.
func (st *Stepper) hurryOn() {
	for st.askLent() {
		if !st.poller.Until(st.takeAnswers) {
			break
		}
	}
	st.endHurry()
}

// askLent asks each lent model that has been granted a step, and reports whether any owes an answer.
func (st *Stepper) askLent() bool {
	asked := len(st.borrowed)
	st.mu.Lock()
	for _, s := range st.seats {
		switch w := s.worker; {
		case !s.awaitsHurry():
		case w.borrow():
			s.takeOffer(&w.grant)
			st.borrowed = append(st.borrowed, w)
		default:
			s.ring()
		}
	}
	st.mu.Unlock()
	for _, w := range st.borrowed[asked:] {
		w.asked = true
		w.asks.Add(1)
		w.prompt.Ask(&w.grant)
	}
	return len(st.borrowed) > 0
}

// awaitsHurry reports whether the seat has a step that a hurry would ask for.
func (s *Seat) awaitsHurry() bool {
	return s.worker != nil && s.phase == offered && s.job == stepJob && s.lost == nil
}

// borrow takes the lock of a worker that is lent, and ready for a step. The stepper's lock is held.
func (w *worker) borrow() bool {
	if !w.mu.TryLock() {
		return false
	}
	if w.ready != w.seat.epoch || w.asked || w.err != nil {
		w.mu.Unlock()
		return false
	}
	return true
}

// takeAnswers finishes the steps that have been answered, and reports whether there were any.
func (st *Stepper) takeAnswers() bool {
	owed := len(st.borrowed)
	st.borrowed = slices.DeleteFunc(st.borrowed, func(w *worker) bool {
		if !w.prompt.Answered() {
			return false
		}
		if w.finish(stepJob, false); w.err != nil {
			w.seat.ring()
		}
		w.mu.Unlock()
		return true
	})
	return len(st.borrowed) < owed
}

// endHurry gives every step that is not finished to its model's own goroutine.
func (st *Stepper) endHurry() {
	for _, w := range st.borrowed {
		w.mu.Unlock()
		w.seat.ring()
	}
	st.borrowed = slices.Delete(st.borrowed, 0, len(st.borrowed))
	st.mu.Lock()
	defer st.mu.Unlock()
	st.hurrying = false
	for _, s := range st.seats {
		if s.awaitsHurry() {
			s.ring()
		}
	}
}

// lend lets hurries use the model, and leads the first if the worker has begun one.
// It returns when the seat rings, or else when the steps have stopped or the context has ended.
func (w *worker) lend() (rung bool) {
	leads := w.leads
	w.leads = false
	w.mu.Unlock()
	defer w.mu.Lock()
	if leads {
		w.seat.st.hurryOn()
	}
	for asks := int64(-1); asks != w.asks.Load(); {
		asks = w.asks.Load()
		w.timer.Reset(lendFor)
		select {
		case <-w.seat.bell:
			return true
		case <-w.ctx.Done():
			return false
		case <-w.timer.C:
		}
	}
	return false
}

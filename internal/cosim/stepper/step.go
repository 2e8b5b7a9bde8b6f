package stepper

import (
	"slices"

	"github.com/fgtime/fgtime/internal/core/signals"
)

// A stage is how far the step at the cursor has come.
type stage uint8

const (
	unopened stage = iota
	feeding
	opened
	answering
	closing
	recording
)

// These two are in package signals, so that features below the stepper can take part in steps.
type (
	// Moment is [signals.Moment].
	Moment = signals.Moment
	// Tap is [signals.Tap].
	Tap = signals.Tap
)

// A hook is one function of a tap.
type hook struct {
	name string
	call func(Moment) bool
}

// Tap adds a tap. Call it from a Start.
func (st *Stepper) Tap(t Tap) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for stage, call := range [...]func(Moment) bool{
		feeding: t.Inputs, opened: t.Opened, closing: t.Outputs, recording: t.Row,
	} {
		if call != nil {
			st.hooks[stage] = append(st.hooks[stage], hook{t.Name, call})
		}
	}
	st.tapped, st.tapsFeed = true, st.tapsFeed || t.Inputs != nil || t.Outputs != nil
}

// Wake lets a step go on that a tap has made wait.
func (st *Stepper) Wake() {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.advance()
}

// advance takes steps until it needs an answer or more sim time.
func (st *Stepper) advance() {
	for !st.idle() {
		if !st.proceed() {
			break
		}
	}
	if st.rows != nil && st.idle() {
		st.rows.Flush(st.lossless())
	}
	st.noteWork()
	if st.racing && st.idle() {
		st.stopAtEnd()
	}
	for _, s := range st.seats {
		s.catchUp()
		if st.closing {
			s.ring()
		}
	}
}

// proceed moves on by one stage or to the next run, and reports false if it has to wait.
func (st *Stepper) proceed() bool {
	switch {
	case st.misfit != nil && st.hasEnd:
		st.abort(nil)
		return false
	case len(st.resets) > 0 && st.runIsOver():
		return st.restart()
	}
	return st.step()
}

// step takes the step at the cursor through its next stage, and reports false if it has to wait.
// A run's step 0 has rounds of initialization in place of the grant.
func (st *Stepper) step() bool {
	switch st.stage {
	case unopened:
		if slices.ContainsFunc(st.seats, (*Seat).expected) {
			return false
		}
		st.takeInputs()
		st.stage = feeding
	case feeding:
		if !st.spread(st.cursor) {
			return false
		}
		st.stage = opened
	case opened:
		if !st.callTaps(st.cursor) {
			return false
		}
		st.grant()
		st.stage = answering
	case answering:
		if slices.ContainsFunc(st.seats, (*Seat).blocks) {
			return false
		}
		st.storeAnswers()
		st.stage = closing
	case closing:
		if !st.spread(st.stepEnd()) {
			return false
		}
		st.stage = recording
		if st.starting && st.nextRound() {
			st.stage = answering
		}
	case recording:
		if !st.incomplete && !st.callTaps(st.stepEnd()) {
			return false
		}
		st.moveOn()
		st.stage = unopened
	}
	return true
}

func (st *Stepper) takeInputs() {
	if st.starting {
		return
	}
	st.table.Open(st.cursor)
	if st.met.Quiet {
		return
	}
	// A write that came after a reset is for the new run.
	if st.rewinding || len(st.resets) == 0 && !slices.ContainsFunc(st.seats, (*Seat).batching) {
		st.check(st.table.TakeInputs())
	}
}

// callTaps calls the hooks of the present stage that are not done yet, and reports whether all are.
func (st *Stepper) callTaps(step int64) bool {
	for hooks := st.hooks[st.stage]; st.hooksDone < len(hooks); st.hooksDone++ {
		h := &hooks[st.hooksDone]
		m := Moment{
			Run: st.run, Step: step, Sim: st.rate.Seconds(step),
			Starting: st.starting, Exact: !st.inexact, Replayed: st.table.Replaying(),
		}
		if !h.call(m) {
			st.waitingTap = h.name
			return false
		}
	}
	st.hooksDone, st.waitingTap = 0, ""
	return true
}

func (st *Stepper) grant() {
	for _, s := range st.seats {
		switch {
		case s.behind, st.starting && s.comesLate:
		case st.starting:
			s.offer(initializeJob)
		case s.next == st.cursor:
			s.offer(stepJob)
		}
	}
}

func (st *Stepper) storeAnswers() {
	for i := 0; i < len(st.seats); i++ {
		s := st.seats[i]
		if !s.closesNow() {
			continue
		}
		s.store()
		if s.left {
			st.remove(s)
			i--
		}
	}
}

// stepEnd returns the count of steps that are done when the open one closes.
func (st *Stepper) stepEnd() int64 {
	if st.starting {
		return st.cursor
	}
	return st.cursor + 1
}

// moveOn puts the cursor on the next step. It passes over those in which nothing would happen.
func (st *Stepper) moveOn() {
	next := st.stepEnd()
	if !st.starting && !st.everyStep() {
		next = max(next, st.nextBusyStep())
	}
	st.closed += next - st.cursor
	st.cursor, st.starting = next, false
	st.endRewind()
}

func (st *Stepper) nextBusyStep() int64 {
	next := st.quietUntil()
	for _, s := range st.seats {
		switch {
		case s.behind:
		case s.phase == idle:
			next = min(next, s.next)
		default:
			next = min(next, s.last())
		}
	}
	return next
}

// frontier returns the first step that has not been granted.
func (st *Stepper) frontier() int64 {
	if st.stage >= answering {
		return st.stepEnd()
	}
	return st.cursor
}

// idle reports whether every step that is due has closed.
func (st *Stepper) idle() bool { return !st.starting && st.cursor == st.due && len(st.resets) == 0 }

// Table returns the signals. After the Starts, only a [Tap] may use them.
func (st *Stepper) Table() *signals.Table { return st.table }

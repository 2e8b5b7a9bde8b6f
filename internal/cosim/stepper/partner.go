package stepper

import (
	"fmt"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
)

// This file joins the stepper to the other members of a group. st.partner is nil without them.

// A meeting is how the present run stands with the partner.
type meeting struct {
	// exchanging says that the step waits for the partner, and met is its last answer.
	exchanging bool
	met        signals.Outcome
	// waited counts the ticks of that wait. Steps before lateUntil go on without late rows.
	waited, lateUntil int64
	// calmRound says that this round of initialization is only for other members.
	calmRound bool
	// jumped says that sim time has left this run for the rig's, so the rows that it lacks may never be made.
	jumped bool
}

// Shared returns the stepper of a session in a group, for its [signals.Partner]. It adds no program.
func (f *Feature) Shared(env *feature.Env) (*Stepper, error) { return f.open(env) }

// Partner puts the other members in the steps. Call it from a Start.
func (st *Stepper) Partner(p signals.Partner) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.partner = p
}

// Do runs fn, which may use the table, under the stepper's lock. It then does what [Stepper.Wake] does.
func (st *Stepper) Do(fn func()) {
	st.mu.Lock()
	defer st.mu.Unlock()
	fn()
	st.advance()
}

// Gather asks the partner again whether the first run may begin.
func (st *Stepper) Gather() { st.gather() }

// A foreignPath must be shared by some member. why says why it means nothing otherwise.
type foreignPath struct{ path, why string }

// ExpectShared makes it a mistake if no member shares a path. That ends the session once everyone is there.
// Where the start waits for nobody, it counts against the verdict until the owner comes. Call it from a Start.
func (st *Stepper) ExpectShared(path, why string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.foreign = append(st.foreign, foreignPath{path, why})
}

// unshared names the first path that is expected in vain.
func (st *Stepper) unshared() error {
	for _, f := range st.foreign {
		if st.partner == nil || !st.partner.Shared(f.path) {
			return fmt.Errorf("%s: no member shares it, and %s", f.path, f.why)
		}
	}
	return nil
}

// checkShared comes once everyone is there.
func (st *Stepper) checkShared() error {
	if st.partner != nil && !st.partner.Counted() {
		return nil
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	return st.unshared()
}

// gatherMembers reports whether the partner has heard of everyone, and whether no other member can bring a signal.
func (st *Stepper) gatherMembers() (complete, sure bool) {
	if st.partner == nil {
		return true, true
	}
	st.mu.Lock()
	uses := st.uses()
	st.mu.Unlock()
	unheard, sure := st.partner.Gather(uses)
	st.mu.Lock()
	defer st.mu.Unlock()
	st.unheard = unheard
	return unheard == "", sure
}

func (st *Stepper) uses() bool { return st.size() > 0 || st.tapped }

// size bounds the length of a chain through this session's connections and models.
func (st *Stepper) size() int { return st.table.Connections() + len(st.seats) }

// everyStep reports whether something other than a model takes part in each step.
func (st *Stepper) everyStep() bool {
	if st.tapped || st.partner == nil {
		return st.tapped
	}
	sends, reads := st.partner.Engaged()
	return sends || reads
}

// fedByMembers reports whether another member writes one of the signals.
func (st *Stepper) fedByMembers() bool {
	if st.partner == nil {
		return false
	}
	_, reads := st.partner.Engaged()
	return reads
}

// spread calls the stage's taps and then copies the connections. It reports false if it has to wait.
func (st *Stepper) spread(step int64) bool {
	st.table.SetTime(st.rate.Seconds(step))
	if !st.exchanging && !st.callTaps(step) {
		return false
	}
	if st.partner == nil {
		st.check(st.table.Copy())
		return true
	}
	st.met = st.partner.Exchange(st.turn(step))
	st.check(st.met.Misfit)
	st.inexact = st.inexact || st.met.Inexact
	st.exchanging, st.waitingTap = st.met.Waiting != "", st.met.Waiting
	if !st.exchanging {
		st.waited = 0
	} else if st.met.Gone && st.closing {
		st.endAt(st.cursor)
		st.starting = false
	}
	return !st.exchanging
}

func (st *Stepper) turn(step int64) signals.Turn {
	t := signals.Turn{
		Point: signals.Point{Run: st.run, Step: step}, Exact: !st.inexact, Uses: st.uses(),
		Late: st.cursor < st.lateUntil, Flat: st.racing || st.table.Replaying(),
	}
	switch {
	case st.stage == feeding && st.starting:
		t.Phase = signals.Starts
	case st.stage == feeding:
		t.Phase = signals.Opens
	case st.finalRound && st.starting:
		t.Phase = signals.Final
	case st.starting:
		t.Phase, t.Round, t.Busy, t.Size = signals.Round, st.rounds, !st.calmRound, st.size()
	default:
		// A write that comes from now on can wait for one more step, if that is due already.
		t.Quiet = step < st.quietUntil() && len(st.hooks[feeding]) == 0 && st.table.Quiet()
	}
	return t
}

// judgePartner treats a late row as judge treats a late model.
func (st *Stepper) judgePartner(o *conductor.Outlook) {
	if !st.exchanging || o.Stopped || st.idle() {
		return
	}
	st.waited += o.Steps
	timedOut := st.rules.timeout > 0 && st.rate.Seconds(st.waited) >= st.rules.timeout
	if !st.starting && !st.racing && !st.table.Replaying() && (st.rules.late == Go || timedOut) {
		st.lateUntil = st.due
	}
}

// takeBack follows a jump back to a step that a reader without models has not passed, and reports whether it could.
// Such a reader only waited for the later rows, so its run goes on.
func (st *Stepper) takeBack(step int64) bool {
	if !st.fedByMembers() || len(st.seats) > 0 || len(st.resets) > 0 || st.rewinding || st.frontier() > step || step > st.due {
		return false
	}
	st.reached, st.due = st.reached-(st.due-step), step
	if st.idle() {
		st.waitingTap, st.waited = "", 0
	}
	return true
}

// holdHere makes a hold for other members' rows stop the rig at this member's sim time, and no sooner. A member
// that hears late of a hold is ahead of the rig. It waits for rows that their owner makes only if the rig comes as far.
func (st *Stepper) holdHere(c simtime.Ceiling, o *conductor.Outlook) simtime.Ceiling {
	if st.exchanging && c.Holding && (c.Run != o.Run || c.Steps < o.To.Steps) {
		c.Run, c.Steps = o.Run, o.To.Steps
	}
	return c
}

// assessPartner counts against the verdict a member whose rows have stopped.
func (st *Stepper) assessPartner(f *feature.Findings) {
	if !st.gathered && st.unheard != "" {
		f.NotReady("%s", st.unheard)
	}
	if err := st.unshared(); err != nil && st.gathered {
		f.Degraded("%v", err)
	}
	if waited := st.rate.Seconds(st.waited); st.exchanging && waited > hungAfterSec {
		f.Degraded("sim time has waited %.0f s for %s", waited, st.met.Waiting)
	}
}

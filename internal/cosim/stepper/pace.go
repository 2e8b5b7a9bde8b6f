package stepper

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// Flat out, the ceiling stays ahead of the participants by what they can do in leadFrames, and
// in a group's delay. They never run dry, yet no step is granted that a frame has not reported,
// so a run may end after any frame.
const (
	leadFrames   = 3
	shortestLead = 2
	longestLead  = 1_000_000
	// mostBoost limits how much faster than in the last frame the participants are taken to be.
	mostBoost = 64
)

// A pacer is what the stepper keeps from one frame to the next, to set its ceiling.
type pacer struct {
	// holder is who held the last frame.
	holder *Participant
	// racing says that sim time runs flat out, for this member's sake or another's.
	racing bool
	// bound is the ceiling while racing.
	bound int64
	// closedBefore is the count of closed steps at the last frame.
	closedBefore int64

	// In a group, worked is how long steps have been open since the last frame.
	clock        *steadyclock.Clock
	working      bool
	workingSince steadyclock.Mono
	worked       time.Duration
}

// noteWork times the stretches in which there are steps to do.
func (st *Stepper) noteWork() {
	if !st.racing || !st.sim.Shared() || st.working != st.idle() {
		return
	}
	st.clockWork()
	st.working = !st.working
}

func (st *Stepper) clockWork() {
	now := st.clock.Read().Mono
	if st.working {
		st.worked += now.Sub(st.workingSince)
	}
	st.workingSince = now
}

// ceiling is the stepper's [conductor.Limiter].
func (st *Stepper) ceiling(o *conductor.Outlook) simtime.Limit {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.enterRun(o)
	progress, held := st.closed-st.closedBefore, st.holder
	hasWork := len(st.participants) > 0 || st.rows != nil && !st.hasPrograms
	st.holder, st.racing = nil, st.rules.fast || o.Fast && hasWork
	defer func() { st.closedBefore = st.closed }()
	if !st.racing {
		st.bound = 0
	}
	switch {
	case !st.gather():
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: st.missing()}
	case st.racing:
		return st.race(o, progress)
	case o.Frame == 0:
	case o.Delay > 0 && held != nil && progress > 0 && !st.idle():
		// The hold lasts until the steps that fell due before it acted are done.
		st.holder = held
		held.held += o.Steps
	case o.To.Steps > o.From.Steps || o.Delay > 0 && held != nil:
		st.judge(o.Steps)
	}
	// Whoever paused the session and asks for single steps gets them.
	if waiting := st.waitingFor(); waiting != "" && !o.Stopped {
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: waiting}
	}
	return simtime.Limit{}
}

// waitingFor returns the name of whatever holds sim time, or "".
func (st *Stepper) waitingFor() string {
	switch {
	case st.holder != nil:
		return st.holder.role.Name
	case st.rows == nil || !st.lossless():
	case !st.idle() && st.waitsForRows(), st.hasEnd && st.closed >= st.limit && st.rowsDelayEnd():
		return st.rowsName
	}
	return ""
}

// enterRun notes the start of sim time, and each reset.
func (st *Stepper) enterRun(o *conductor.Outlook) {
	switch {
	case o.Frame == 0:
		st.run, st.due, st.cursor = o.Run, o.To.Steps, o.To.Steps
		for _, p := range st.participants {
			p.skipTo(st.cursor)
		}
	case o.Run != st.newest().run && !st.cut:
		st.resets = append(st.resets, reset{run: o.Run, start: o.From.Steps, due: o.From.Steps})
		st.bound = 0
		st.advance()
	}
}

// newest returns the run that sim time is in. Its start is the first step that has not closed.
func (st *Stepper) newest() reset {
	if len(st.resets) > 0 {
		return st.resets[len(st.resets)-1]
	}
	return reset{run: st.run, start: st.cursor, due: st.due}
}

// gather reports whether those that the start waits for have been there.
func (st *Stepper) gather() bool {
	st.gathered = st.gathered || st.joined() >= st.waitFor
	return st.gathered
}

func (st *Stepper) missing() string {
	return moreToJoin[st.waitFor-st.joined()]
}

// moreToJoin is made ahead of time, because frames do not allocate.
var moreToJoin = func() (texts [MaxJoiners + 1]string) {
	for n := range texts {
		texts[n] = fmt.Sprintf("%d more to join", n)
	}
	return texts
}()

func (st *Stepper) joined() (n int) {
	for _, p := range st.participants {
		if !p.role.Reserved {
			n++
		}
	}
	return n
}

// judge finds the participants that are late, now that sim time is about to move on.
// It holds for them, or leaves them behind.
func (st *Stepper) judge(ticks int64) {
	for _, p := range st.participants {
		if p.awaited() {
			p.countOverruns(p.next + p.role.Period)
			if p.late() == Hold && st.waitOn(p, ticks) {
				st.holder = p
			} else {
				p.behind = true
			}
		}
		if p.behind {
			p.countOverruns(st.cursor)
		}
	}
	st.advance()
}

// waitOn reports whether p may hold sim time for that many ticks more.
func (st *Stepper) waitOn(p *Participant, ticks int64) bool {
	if timeout := st.rules.timeout; timeout > 0 && st.rate.Seconds(p.stuck) >= timeout {
		p.timeouts++
		p.stuck = 0
		return false
	}
	p.stuck += ticks
	p.held += ticks
	return true
}

// countOverruns counts, once each, the unanswered grants whose periods end by step end.
func (p *Participant) countOverruns(end int64) {
	period := p.role.Period
	from := (max(p.next, p.judged) + period - 1) / period
	if late := end/period - from; late > 0 && !p.absent {
		p.overruns += late
		p.st.overruns.Add(late)
		p.judged = end / period * period
	}
}

// race returns the ceiling that moves sim time as fast as the participants answer.
func (st *Stepper) race(o *conductor.Outlook, progress int64) simtime.Limit {
	if !st.hasPrograms && st.rows == nil {
		return simtime.Limit{Ceiling: simtime.Ceiling{Fast: st.rules.fast}}
	}
	if st.hasPrograms && len(st.participants) == 0 {
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: "a participant to join"}
	}
	if !o.Stopped && o.Frame > 0 {
		st.findStuck(o.Steps, progress)
	}
	run := st.newest()
	st.bound = max(st.bound, run.start)
	limit := simtime.Limit{Ceiling: simtime.Ceiling{Bounded: true, Run: run.run, Fast: st.rules.fast}}
	if waiting := st.waitingFor(); waiting != "" {
		limit.Holding, limit.Waiting = true, waiting
	} else if len(st.resets) == 0 && o.Frame > 0 {
		st.bound = max(st.bound, st.cursor+st.lead(o, progress))
	}
	if st.hasEnd && !st.cut {
		st.bound = min(st.bound, run.due+st.limit-st.reached)
	}
	limit.Steps = st.bound
	return limit
}

// findStuck makes a holder of whoever has kept the last frame from closing a step.
func (st *Stepper) findStuck(ticks, progress int64) {
	for _, p := range st.participants {
		if !p.behind && !p.absent && (progress > 0 || !p.blocks()) {
			continue
		}
		st.holder = p
		if !st.waitOn(p, ticks) {
			st.stop(fmt.Errorf("%s did not answer step %d within %g s", p.role.Name, p.next, st.rules.timeout))
		}
	}
}

// lead returns how many steps the ceiling should be ahead of the participants.
func (st *Stepper) lead(o *conductor.Outlook, progress int64) int64 {
	lead := float64(leadFrames * progress)
	if o.Delay > 0 {
		// A new ceiling takes so long to act that the lead cannot grow by trial. It is
		// worked out from the time that the participants really spent.
		st.clockWork()
		ticks := max(1, o.Steps)
		boost := max(1, min(st.rate.Seconds(ticks)/st.worked.Seconds(), mostBoost))
		lead = float64(progress) * boost * (leadFrames + float64(o.Delay)/float64(ticks))
		st.worked = 0
	}
	return max(shortestLead, int64(min(lead, longestLead)))
}

// govern keeps this session's own frames within the run's length, and at the start until
// the participants are there. It comes after the conductor.
func (st *Stepper) govern(a *timemanager.Advance) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if a.Frame == 0 {
		return
	}
	if !st.gathered && !st.sim.Shared() {
		a.To = a.From
	}
	end := timemanager.Position{Steps: a.From.Steps + st.limit - st.reached}
	if st.limit != noEnd && a.To.Compare(end) > 0 {
		a.To = end
	}
}

// frame grants a frame's steps. It runs once the frame is in the tree, so that
// inputs show it.
func (st *Stepper) frame(f *timemanager.Frame) {
	st.mu.Lock()
	defer st.mu.Unlock()
	steps := int64(f.SimSteps)
	if st.limit != noEnd {
		steps = min(steps, st.limit-st.reached) // The run may have been cut since this frame was governed.
	}
	if st.rows != nil {
		st.rows.BeginWork()
	}
	st.reached += steps
	if len(st.resets) > 0 {
		st.resets[len(st.resets)-1].due += steps
	} else {
		st.due += steps
	}
	st.tick, st.instant = f.Tick, f.Instant
	st.advance()
	st.stopAtEnd()
}

package stepper

import (
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// Flat out, the ceiling stays ahead of the models by what they can do in leadFrames, and
// in a group's delay. They never run dry, yet no step is granted that a frame has not reported,
// so a run may end after any frame.
const (
	leadFrames   = 3
	shortestLead = 2
	longestLead  = 1_000_000
	// firstLead lets a short run of set length have all its steps in one frame.
	firstLead = 128
	// mostBoost limits how much faster than in the last frame the models are taken to be.
	mostBoost = 64
)

// graceSec is how far, in real time, the models may trail sim time before it is held for them.
// They catch up on a shorter delay in order, and the views do not stop.
const graceSec = 0.1

// A pacer is what the stepper keeps from one frame to the next, to set its ceiling.
type pacer struct {
	// holder is who held the last frame.
	holder *Seat
	// waiting names that model, or the tap that held the last frame.
	waiting string
	// racing says that sim time runs flat out, for this member's sake or another's.
	racing bool
	// bound is the ceiling while racing.
	bound int64
	// speed is the speed-up of the last frame in which sim time ran.
	speed float64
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
	if o.LostMember != "" && st.hasEnd && !st.cut && st.closed < st.limit {
		st.abort(fmt.Errorf("the member %s was lost, with its models", o.LostMember))
	}
	if !o.Stopped {
		st.speed = o.Speed.Float()
	}
	st.judgePartner(o)
	limit := st.pace(o, st.closed-st.closedBefore)
	st.closedBefore, st.halt.stopped, st.halt.flown = st.closed, o.Stopped, o.Flown
	limit.Ceiling = st.holdHere(limit.Ceiling, o).And(st.haltCeiling(), o.Run)
	limit.Models = slices.ContainsFunc(st.seats, func(s *Seat) bool { return s.role.matters() && !s.excused })
	limit.Lost, limit.Recall = st.listLost(), st.recall(o.Run, limit.Models)
	return limit
}

// pace returns how far sim time may go. progress is the steps that have closed since the last frame.
func (st *Stepper) pace(o *conductor.Outlook, progress int64) simtime.Limit {
	held := st.waiting
	hasWork := slices.ContainsFunc(st.seats, (*Seat).counts) || st.everyStep() && !st.hasPrograms
	st.holder, st.waiting, st.racing = nil, "", st.rules.fast || o.Fast && hasWork
	if !st.racing {
		st.bound = 0
	}
	switch {
	case !st.gathered && st.unheard != "":
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: st.unheard}
	case !st.gathered:
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: moreToJoin[max(0, st.waitFor-st.joined())]}
	case st.unreplayed() > 0:
		return st.holdForRewind()
	case st.racing:
		return st.race(o, progress)
	case o.Frame == 0 || o.Stopped:
		// Whoever paused the session and asks for single steps gets them.
		if o.To.Steps > o.From.Steps {
			st.judge(o.Steps, false)
		}
		st.holder, st.waiting = nil, ""
		st.findHung(o.Steps)
	case o.To.Steps > o.From.Steps || held != "":
		// A hold lasts until the steps that fell due before it acted are done.
		trailing := st.rate.Seconds(st.reached - st.closed)
		st.judge(o.Steps, held == "" && trailing < graceSec*o.Speed.Float())
	}
	st.findMissing()
	if st.waiting != "" {
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: st.waiting}
	}
	return simtime.Limit{}
}

// findMissing holds sim time, even in a pause, for a model that is lost or not there, and for a run's last rows.
func (st *Stepper) findMissing() {
	for _, s := range st.seats {
		if s.expected() && s.late() == Hold {
			st.holdFor(s)
		}
	}
	if st.hasEnd && st.closed >= st.limit && st.rowsDelayEnd() {
		st.waiting = st.rowsName
	}
}

// findHung names, in a pause, a model that still owes its answer. That time does not count towards a timeout.
func (st *Stepper) findHung(ticks int64) {
	for _, s := range st.seats {
		if !s.blocks() || s.late() != Hold {
			continue
		}
		s.stuckInPause += ticks
		if s.stuck > 0 || st.rate.Seconds(s.stuckInPause) >= graceSec {
			st.holdFor(s)
		}
	}
}

func (st *Stepper) holdFor(s *Seat) { st.holder, st.waiting = s, s.role.Name }

// enterRun notes the start of sim time, and each reset.
func (st *Stepper) enterRun(o *conductor.Outlook) {
	start := o.From.Steps
	switch {
	case st.cut:
		return
	case o.Frame == 0:
		start = o.To.Steps
	case o.Run == st.newest().run && (!o.Jump || st.takeBack(start)):
		return
	}
	st.jumped = st.jumped || o.Jump
	st.dropHalt()
	st.resets = append(st.resets, st.resetFor(o, start))
	st.bound = 0
	st.table.EndRun()
	if o.Frame > 0 && st.runIsOver() {
		st.restart()
	}
}

// newest returns the run that sim time is in. Its start is the first step that has not closed.
func (st *Stepper) newest() reset {
	if len(st.resets) > 0 {
		return st.resets[len(st.resets)-1]
	}
	return reset{run: st.run, start: st.cursor, due: st.due, flight: st.flightRun, to: st.target, rewound: st.rewinding}
}

// moreToJoin is made ahead of time, because frames do not allocate.
var moreToJoin = func() (texts [MaxJoiners + 1]string) {
	for n := range texts {
		texts[n] = fmt.Sprintf("%d more to join", n)
	}
	return texts
}()

func (st *Stepper) joined() (n int) {
	for _, s := range st.seats {
		if s.role.Joiner && s.served {
			n++
		}
	}
	return n
}

// counts reports whether the seat has a model or waits for one, and is not merely listed as lost.
func (s *Seat) counts() bool { return s.lost == nil || !s.behind }

// judge finds the models that are late, now that sim time is about to move on. It holds for them, or leaves
// them behind. mayTrail says that the delay is still short enough to be caught up without a hold.
func (st *Stepper) judge(ticks int64, mayTrail bool) {
	for _, s := range st.seats {
		if s.awaited() {
			s.countOverruns(s.next + s.role.Period)
			// Under go too, a run does not begin without a model that is busy starting.
			isStarting := st.starting && s.present() && s.taken == s.epoch
			switch {
			case s.late() == Go && !isStarting:
				s.leaveBehind()
			case mayTrail && s.present() && s.late() == Hold:
			case st.waitOn(s, ticks):
				st.holdFor(s)
			default:
				s.leaveBehind()
			}
		}
		if s.behind {
			s.countOverruns(st.cursor)
		}
	}
	st.advance()
	if st.waiting == "" && !mayTrail {
		st.waiting = st.waitingTap
	}
}

// waitOn reports whether a model may hold sim time for that many ticks more.
func (st *Stepper) waitOn(s *Seat, ticks int64) bool {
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
	period := s.role.Period
	from := s.firstFrom(max(s.next, s.judged)) / period
	if late := end/period - from; late > 0 && s.present() && s.job == stepJob {
		s.overruns += late
		s.st.overruns.Add(late)
		s.judged = end / period * period
	}
}

// race returns the ceiling that moves sim time as fast as the models answer.
func (st *Stepper) race(o *conductor.Outlook, progress int64) simtime.Limit {
	if !st.hasPrograms && !st.everyStep() {
		return simtime.Limit{Ceiling: simtime.Ceiling{Fast: st.rules.fast}}
	}
	if st.hasPrograms && !slices.ContainsFunc(st.seats, (*Seat).counts) {
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: "a participant to join"}
	}
	if !o.Stopped && o.Frame > 0 {
		st.findStuck(o.Steps, progress)
	} else {
		st.findHung(o.Steps)
	}
	st.findMissing()
	run := st.newest()
	st.bound = max(st.bound, run.start)
	limit := simtime.Limit{Ceiling: simtime.Ceiling{Bounded: true, Run: run.run, Fast: st.rules.fast}}
	if st.waiting != "" {
		limit.Holding, limit.Waiting = true, st.waiting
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
	if progress == 0 {
		st.waiting = st.waitingTap
	}
	for _, s := range st.seats {
		stuck := s.behind && s.counts() || s.expected() || progress == 0 && s.blocks()
		if !stuck {
			continue
		}
		st.holdFor(s)
		if !st.waitOn(s, ticks) {
			st.stop(fmt.Errorf("%s did not answer step %d within %g s", s.role.Name, s.next, st.rules.timeout))
		}
	}
}

// lead returns how many steps the ceiling should be ahead of the models.
func (st *Stepper) lead(o *conductor.Outlook, progress int64) int64 {
	lead := float64(leadFrames * progress)
	if st.hasEnd && st.reached == 0 {
		lead = firstLead
	}
	if o.Delay > 0 {
		// A new ceiling takes so long to act that the lead cannot grow by trial. It is
		// worked out from the time that the models really spent.
		st.clockWork()
		ticks := max(1, o.Steps)
		boost := max(1, min(st.rate.Seconds(ticks)/st.worked.Seconds(), mostBoost))
		lead = float64(progress) * boost * (leadFrames + float64(o.Delay)/float64(ticks))
		st.worked = 0
	}
	return max(shortestLead, int64(min(lead, longestLead)))
}

// govern keeps this session's own frames within the run's length. It comes after the conductor.
func (st *Stepper) govern(a *timemanager.Advance) {
	st.mu.Lock()
	defer st.mu.Unlock()
	if a.Frame == 0 {
		return
	}
	end := timemanager.Position{Steps: a.From.Steps + st.limit - st.reached}
	if st.limit != noEnd && a.To.Compare(end) > 0 {
		a.To = end
	}
}

// frame grants a frame's steps. It runs once the frame is in the tree, so that
// inputs show it.
func (st *Stepper) frame(f *timemanager.Frame) {
	if leads := st.makeDue(f); leads {
		// The frame asks the models itself, so that their steps start on time. It waits for no answer.
		if st.askLent() {
			st.poller.GiveWay() // A model may be polling on this very core.
		}
		st.endHurry()
	}
	st.giveHalt()
}

func (st *Stepper) makeDue(f *timemanager.Frame) (leads bool) {
	st.mu.Lock()
	defer st.mu.Unlock()
	leads = st.beginHurry()
	steps := int64(f.SimSteps)
	if st.limit != noEnd {
		steps = min(steps, st.limit-st.reached) // The run may have been cut since this frame was governed.
	}
	if st.rows != nil {
		st.rows.BeginWork()
	}
	st.reached += steps
	st.addDue(st.release(steps))
	st.tick, st.instant = f.Tick, f.Instant
	st.advance()
	st.stopAtEnd()
	return leads
}

// addDue makes steps due in the run that sim time is in.
func (st *Stepper) addDue(steps int64) {
	if len(st.resets) > 0 {
		st.resets[len(st.resets)-1].due += steps
	} else {
		st.due += steps
	}
}

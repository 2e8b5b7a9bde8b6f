package stepper

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/simtime"
)

// This file takes the steps of a rewind. Sim time is at the target from the new run's first frame, so
// they are all due at once. The table takes their inputs from its log, and each answer is compared with the old one.

// maxHistories bounds the histories, to which each program that joins under a new name would add.
const maxHistories = 4 * MaxJoiners

// A flight is what the stepper remembers since the last reset, over any rewinds.
type flight struct {
	histories []*history
	bytes     int
	// wasInexact says that a run before this one was not exact.
	wasInexact bool
}

// A Run says how a run begins.
type Run struct {
	// Start is its first step. If Rewound is set, it repeats the run before up to step To.
	Number, Start, To int64
	Rewound           bool
}

// An Answer is the digest of what a model has answered. Step is that of the row which first has the outputs.
type Answer struct {
	Model        string
	Period, Step int64
	// Initial marks the outputs that the model starts with.
	Initial bool
	Digest  Digest
}

// A Witness follows the runs, through those of its functions that are set. They run as a [Tap]'s do.
type Witness struct {
	// Began comes before the table is reset. end is the step that the run before has come to.
	Began func(run Run, end int64)
	// Inputs is that of a tap which comes before all others. The steps of a rewind call neither it nor Answered.
	Inputs func(Moment) (done bool)
	// Answered comes as the outputs are stored.
	Answered func(Answer)
	// Differed comes when a step's inputs from a saved log are not what a program has sent.
	Differed func(simtime.Trouble)
	// Joins reports whether a model is to come late to the present run, and at which step.
	// In a rewind, a model that had a part in the run before keeps that part, whatever the answer.
	Joins func(model string) (step int64, late bool)
}

// Witness adds a witness. Call it from a Start.
func (st *Stepper) Witness(name string, w Witness) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.witnesses = append(st.witnesses, w)
	if w.Inputs != nil {
		st.hooks[feeding] = slices.Insert(st.hooks[feeding], 0, hook{name, func(m Moment) bool {
			return st.rewinding || w.Inputs(m)
		}})
		st.tapped, st.tapsFeed = true, true
	}
}

// Inspect calls fn as it would a [Tap], with the step that the run has come to and the roles of the models.
func (st *Stepper) Inspect(fn func(done int64, exact bool, roles []*Role)) {
	st.mu.Lock()
	defer st.mu.Unlock()
	roles := make([]*Role, len(st.seats))
	for i, s := range st.seats {
		roles[i] = &s.role
	}
	fn(st.cursor, !st.inexact, roles)
}

// resetFor returns the run that a frame has entered. A member that has missed the last reset has no log to replay.
func (st *Stepper) resetFor(o *conductor.Outlook, start int64) reset {
	r, before := reset{run: o.Run, start: start, due: start, flight: o.Run - o.Rewinds}, st.newest()
	if o.Frame == 0 || o.Jump || r.flight != before.flight {
		return r
	}
	r.rewound, r.to = true, o.RewoundTo
	// Sim time may have passed the target since the last frame. The old run takes those steps, so that the log has them.
	if gap := r.to - before.due; gap > 0 {
		st.reached, before.due = st.reached+gap, r.to
		st.addDue(gap)
	}
	// A run of set length still ends at the step that it would have.
	if st.limit != noEnd {
		st.limit += before.due - start
	}
	return r
}

// beginFlight is the part of a restart that tells a reset from a rewind. before is how the old run ended.
func (st *Stepper) beginFlight(r reset, before *progress) {
	for _, w := range st.witnesses {
		if w.Began != nil {
			w.Began(Run{Number: r.run, Start: r.start, To: r.to, Rewound: r.rewound}, before.cursor)
		}
	}
	st.flightRun, st.rewinding, st.target = r.flight, r.rewound, r.to
	if !r.rewound {
		st.flight = flight{}
		st.table.Reset()
		return
	}
	st.wasInexact = st.wasInexact || before.inexact
	for _, h := range st.histories {
		h.restart()
	}
	if step, full := st.table.Log().Full(); full && step < r.to {
		st.fault = simtime.Trouble{Kind: simtime.LogFull, Step: step + 1}
	}
	st.table.Rewind(r.to)
}

// placeSeat lets a model that came late to the run which is repeated come at the same step.
func (st *Stepper) placeSeat(s *Seat) {
	var step int64
	s.history, s.comesLate = nil, false
	for _, w := range st.witnesses {
		if w.Joins != nil {
			step, s.comesLate = w.Joins(s.role.Name)
		}
	}
	if h := st.historyOf(s.role.Name); h != nil && st.rewinding {
		step, s.comesLate = min(h.first, st.target), !h.initialized || h.first > s.next
	}
	if s.comesLate {
		s.job = noJob
		s.skipTo(max(step, s.next))
	}
}

func (st *Stepper) historyOf(name string) *history {
	if i := slices.IndexFunc(st.histories, func(h *history) bool { return h.name == name }); i >= 0 {
		return st.histories[i]
	}
	return nil
}

// digest notes the answer that the seat is about to store.
func (s *Seat) digest() {
	st, a := s.st, Answer{Model: s.role.Name, Period: s.role.Period, Step: s.next, Initial: s.job == initializeJob}
	switch {
	case len(s.outputs) == 0, s.job == endJob, a.Initial && !s.current.Final:
		return
	case !a.Initial:
		a.Step += a.Period
	}
	a.Digest = digestOf(s.current.Inputs, s.results[:min(len(s.results), len(s.outputs)-s.role.Uncompared)])
	for i := range st.witnesses {
		if answered := st.witnesses[i].Answered; answered != nil && !st.rewinding {
			answered(a)
		}
	}
	if s.history == nil && !s.findHistory() {
		return
	}
	s.history.first, s.history.initialized = min(s.history.first, s.next), s.history.initialized || a.Initial
	if kind := s.history.keep(a, &st.bytes); kind != 0 && st.rewinding && st.fault.Kind == 0 {
		if kind == simtime.OtherInputs && st.wasInexact {
			kind = simtime.WasInexact
		}
		st.fault = simtime.Trouble{Kind: kind, Model: a.Model, Step: a.Step}
	}
}

// OnSimTime names a program whose answers come through channels on sim time. Call it from a Start.
func (st *Stepper) OnSimTime(name string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	st.onSimTime = append(st.onSimTime, name)
}

// ProgramDiffers is how a [Tap] reports that a channel has brought other values than the log has for this step.
// It does nothing without a program on sim time, since a sender outside the rig need not repeat itself.
func (st *Stepper) ProgramDiffers() {
	if len(st.onSimTime) == 0 {
		return
	}
	// A datagram does not say which program has sent it.
	trouble := simtime.Trouble{Kind: simtime.Differs, Model: strings.Join(st.onSimTime, " or "), Step: st.cursor}
	if st.rewinding {
		st.fault = cmp.Or(st.fault, trouble)
		return
	}
	for _, w := range st.witnesses {
		if w.Differed != nil {
			w.Differed(trouble)
		}
	}
}

// findHistory reports false if there is no room for the model's history.
func (s *Seat) findHistory() bool {
	st := s.st
	s.history = st.historyOf(s.role.Name)
	if s.history == nil && len(st.histories) < maxHistories {
		s.history = &history{
			name: s.role.Name, period: s.role.Period, first: math.MaxInt64, blocks: map[int64][]Digest{}, number: -1,
		}
		st.histories = append(st.histories, s.history)
	}
	return s.history != nil
}

// quietUntil returns the first step that is not due, or that a rewind has inputs for.
func (st *Stepper) quietUntil() int64 {
	if st.rewinding {
		return min(st.due, st.target, st.table.NextLogged())
	}
	return st.due
}

// endRewind lets the outside in again, once the cursor is at the target.
func (st *Stepper) endRewind() {
	if st.rewinding && st.cursor >= st.target {
		st.rewinding = false
		st.table.EndRewind()
	}
}

// unreplayed returns the steps that a rewind has yet to take in the run that sim time is in. The start counts as one.
func (st *Stepper) unreplayed() int64 {
	if r := st.newest(); r.rewound {
		return max(1, r.to-r.start)
	}
	return 0
}

// recall returns what the rig must know of this member's rewinds. It is zero if nothing would matter to the others.
func (st *Stepper) recall(run int64, hasModels bool) simtime.Recall {
	r := simtime.Recall{Left: st.unreplayed()}
	if len(st.resets) == 0 {
		r.Obstacle, r.Fault, r.Halt = st.obstacle(), st.fault, st.haltedBefore()
	}
	if hasModels || r != (simtime.Recall{}) {
		r.Run = run
	}
	return r
}

func (st *Stepper) obstacle() (first simtime.Trouble) {
	if step, full := st.table.Log().Full(); full {
		first = simtime.Trouble{Kind: simtime.LogFull, Step: step + 1}
	}
	for _, s := range st.seats {
		if s.role.Once && s.tookPart {
			first = first.First(simtime.Trouble{Kind: simtime.CannotRestart, Model: s.role.Name})
		}
	}
	for _, h := range st.histories {
		if s := st.named(h.name); s == nil || s.role.Joiner && !s.served {
			first = first.First(simtime.Trouble{Kind: simtime.Gone, Model: h.name, Step: h.first + 1})
		}
	}
	return first
}

// holdForRewind keeps sim time at the target, and names a model that the replay has to wait for.
func (st *Stepper) holdForRewind() simtime.Limit {
	st.racing = true
	st.findMissing()
	return simtime.Limit{Ceiling: simtime.Hold, Waiting: cmp.Or(st.waiting, "the rewind")}
}

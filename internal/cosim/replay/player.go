package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
)

// readAhead is how many records may wait for their steps.
const readAhead = 16

// A player gives a log's inputs to the steps, and compares the models' answers with the log's.
// Its hooks run under the stepper's lock, which guards all that is not marked otherwise.
type player struct {
	*index
	st     *stepper.Stepper
	shared bool
	// signals are in the log's order. starts are those that take the log's start values.
	signals []*signals.Signal
	starts  map[*signals.Signal]value
	// records is filled by the reading goroutine. orders has what the rig must do next, with nil for the end.
	records chan *record
	orders  chan *simtime.Change
	// ceiling keeps sim time within the log's run. Frames read it.
	ceiling atomic.Pointer[simtime.Ceiling]

	// at is the place in runs, and -1 before the first. number is the rig's own for that run.
	at     int
	number int64
	// taken counts the records so far, and done is how far they reach in this run.
	taken  int
	done   int64
	inputs []input
	models map[string]*expectation
	// seated has the models that are there. awaited is one that the steps wait for.
	seated  map[string]bool
	awaited string
	// ordered says that this run has reached its end.
	ordered bool

	outcome
}

// An outcome is how a replay stands.
type outcome struct {
	// steps counts those that were replayed.
	steps int64
	// finished says that the log has run out, and takenOver that a user has started a run of their own.
	finished, takenOver bool
	// difference is the first one, and failure why the replay cannot go on.
	difference string
	failure    error
}

// An expectation is the digests that the log has for a model's coming answers.
type expectation struct {
	stepper.Judge
	queue []series
	// answered is the step of its last answer.
	answered int64
}

// read feeds records, until it has passed on all that were scanned.
func (p *player) read(ctx context.Context, r *reader) error {
	for range p.index.records {
		rec, err := r.next()
		if err != nil {
			return err
		}
		select {
		case p.records <- rec:
			p.st.Wake()
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (p *player) limit(*conductor.Outlook) simtime.Limit {
	return simtime.Limit{Ceiling: *p.ceiling.Load()}
}

// began goes on to the log's next run. Any other run is the user's, who takes over.
func (p *player) began(r stepper.Run, end int64) {
	switch {
	case p.takenOver:
		return
	case p.at < 0 && r.Start > p.runs[0].Start:
		p.fail(fmt.Errorf("the log starts at step %d, and the rig is at step %d already: hold its start with --wait-members",
			p.runs[0].Start, r.Start))
	case p.at >= 0 && !p.expects(r, end):
		p.takenOver = true
		p.st.Table().Shut(false)
		p.ceiling.Store(&simtime.Ceiling{})
		return
	}
	p.at++
	p.number, p.done, p.inputs, p.ordered = r.Number, -1, nil, false
	p.models, p.seated = map[string]*expectation{}, map[string]bool{}
	p.ceiling.Store(&simtime.Ceiling{Bounded: true, Run: r.Number, Steps: p.runs[p.at].end})
}

// expects reports whether a run is the next one in the log. In a group, the run before it may end early,
// because another member has reached the end of that run in its own log first.
func (p *player) expects(r stepper.Run, end int64) bool {
	if p.at == len(p.runs)-1 || end < p.runs[p.at].end && !p.shared {
		return false
	}
	next := p.runs[p.at+1]
	return r.Rewound == next.Rewound && r.Start == next.Start && r.To == next.To
}

func (p *player) fail(err error) {
	if p.failure == nil {
		p.failure = err
		p.order(nil)
	}
}

func (p *player) order(change *simtime.Change) {
	select {
	case p.orders <- change:
	default: // Only an end can follow another order so soon, and the session is ending then.
	}
}

// joins lets a model take part from the step at which it did in the log.
func (p *player) joins(model string) (step int64, late bool) {
	if p.at < 0 || p.takenOver {
		return 0, false
	}
	p.seated[model] = true
	e, tookPart := p.runs[p.at].entries[model]
	cameLater := func(s *span) bool {
		_, there := s.entries[model]
		return there
	}
	if !tookPart && slices.ContainsFunc(p.runs[p.at:], cameLater) {
		return p.runs[p.at].end, true
	}
	return e.step, e.late
}

// feed is the tap that gives a step its inputs.
func (p *player) feed(m stepper.Moment) bool {
	if p.takenOver {
		return true
	}
	if p.failure != nil || !p.load(m.Step) || !p.gathered(m) {
		return p.failure != nil
	}
	table, step := p.st.Table(), m.Step
	if m.Starting {
		step = signals.BeforeStart
		for s, v := range p.starts {
			table.PlayStart(s, v.get())
		}
		p.starts = nil
	}
	for ; len(p.inputs) > 0 && p.inputs[0].Step <= step; p.inputs = p.inputs[1:] {
		if err := table.Play(p.signals[p.inputs[0].Signal], p.inputs[0].Value.get()); err != nil {
			p.fail(fmt.Errorf("an input for step %d: %w", m.Step, err))
		}
	}
	return true
}

// load takes records until it has all for a step, and reports false if it has to wait for them.
func (p *player) load(step int64) bool {
	for s := p.runs[p.at]; p.done <= step && p.taken <= s.last; p.taken++ {
		var rec *record
		select {
		case rec = <-p.records:
		default:
			return false
		}
		if p.taken < s.first {
			continue
		}
		p.done, p.inputs = rec.Done, append(p.inputs, rec.Inputs...)
		for _, answers := range rec.Answers {
			e := p.expectationOf(answers.Model)
			e.queue = append(e.queue, answers)
		}
	}
	return true
}

func (p *player) expectationOf(model string) *expectation {
	if p.models[model] == nil {
		p.models[model] = &expectation{answered: -1}
	}
	return p.models[model]
}

// gathered reports false while a program has yet to join that has a part in this step.
func (p *player) gathered(m stepper.Moment) bool {
	p.awaited = ""
	if !p.st.TakesJoiners() {
		return true
	}
	for model, e := range p.runs[p.at].entries {
		if !p.seated[model] && e.step <= m.Step && (!e.late || !m.Starting) {
			p.awaited = model
			return false
		}
	}
	return true
}

// next returns the step of the next digest, or false if there is none.
func (e *expectation) next() (step int64, ok bool) {
	if len(e.queue) == 0 {
		return 0, false
	}
	return e.queue[0].Step, true
}

func (e *expectation) pop() stepper.Digest {
	s := &e.queue[0]
	digest := s.Digests[0]
	s.Step, s.Digests, s.Initial = s.Step+s.Period, s.Digests[1:], false
	if len(s.Digests) == 0 {
		e.queue = e.queue[1:]
	}
	return digest
}

func (p *player) answered(a stepper.Answer) {
	if p.takenOver {
		return
	}
	e := p.expectationOf(a.Model)
	e.answered = a.Step
	for step, ok := e.next(); ok && step <= a.Step; step, ok = e.next() {
		logged := e.pop()
		if step < a.Step {
			continue
		}
		if kind := e.Compare(a.Digest, logged); kind != 0 && p.difference == "" {
			if kind == simtime.OtherInputs && p.inexact {
				kind = simtime.WasInexact
			}
			p.differ(simtime.Trouble{Kind: kind, Model: a.Model, Step: a.Step})
		}
	}
}

func (p *player) differ(t simtime.Trouble) {
	p.difference = cmp.Or(p.difference, fmt.Sprintf("in run %d %s", p.runs[p.at].Number, t.Describe(p.rate)))
}

// closeStep is the tap that notices a missing answer, and the end of the log's run.
func (p *player) closeStep(m stepper.Moment) bool {
	if p.takenOver || p.ordered {
		return true
	}
	if !m.Starting {
		p.steps++
	}
	var missing simtime.Trouble
	for model, e := range p.models {
		for step, ok := e.next(); ok && step <= m.Step; step, ok = e.next() {
			if e.pop(); step > e.answered && (missing.Kind == 0 || model < missing.Model) {
				missing = simtime.Trouble{Kind: simtime.Silent, Model: model, Step: step}
			}
		}
	}
	if missing.Kind != 0 && p.difference == "" {
		p.differ(missing)
	}
	if p.ordered = m.Step >= p.runs[p.at].end; p.ordered {
		p.orderNext()
	}
	return true
}

func (p *player) orderNext() {
	if p.finished = p.at == len(p.runs)-1; p.finished {
		p.order(nil)
	} else if next := p.runs[p.at+1]; next.Rewound {
		p.order(&simtime.Change{Kind: simtime.Rewind, Run: p.number + 1, Steps: next.To})
	} else {
		p.order(&simtime.Change{Kind: simtime.Reset, Run: p.number + 1, Steps: next.Start})
	}
}

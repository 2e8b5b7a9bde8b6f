package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
)

// The states of an event in the present run.
const (
	waiting = "waiting"
	done    = "done"
	passing = "passing" // an always that has held so far
	passed  = "passed"
	failed  = "failed"
	// skipped is an expect or a command whose time lies before the start of the run.
	skipped = "skipped"
)

// An outcome is what has become of an event.
type outcome struct {
	// state, since and detail are of the present run. since is the moment at which the event fired or failed.
	state  string
	since  signals.Moment
	detail string
	// judged says that the check was made in some run. failure is its first failure in any.
	judged  bool
	failure string
}

// A player takes part in the steps. It judges conditions on each row, and what they set is an input of the next step.
type player struct {
	env    *feature.Env
	st     Stepper
	events []*event
	feeds  []*feed
	// shared says that the session is in a group.
	shared bool
	// feeding adds the tap for inputs. A session without any goes without, since the tap keeps an FMU from working ahead.
	feeding sync.Once

	// Taps take this lock under the stepper's, so nothing that can wait is done under it.
	mu sync.Mutex
	// verified says that the paths have been checked. broken says that the session is ending for a fault in a file.
	verified, broken bool
	// live has the events that may still fire or fail in this run, and due those whose sets wait for the next step.
	live, due []*event
	// rewound says that the feeds have been restarted for the run rewoundFor, whose start waits for their rows.
	rewound    bool
	rewoundFor int64
	scheduled  []scheduled
	// news is what has yet to be logged, and changed says that the properties are out of date.
	news    []news
	changed bool
}

// eachUse visits every path that the files name.
func (p *player) eachUse(visit func(u *use, writes bool) error) error {
	var errs []error
	for _, f := range p.feeds {
		for _, c := range f.columns {
			errs = append(errs, visit(&c.use, true))
		}
	}
	for _, e := range p.events {
		for _, c := range e.conditions() {
			for _, o := range c.operands {
				errs = append(errs, visit(&o.use, false))
			}
		}
		for _, a := range e.sets {
			errs = append(errs, visit(&a.use, true))
		}
	}
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// verify checks every path and value against the models.
func (p *player) verify() error {
	p.verified = true
	for _, f := range p.feeds {
		if err := f.verify(); err != nil {
			return err
		}
	}
	if err := p.eachUse(p.verifyUse); err != nil {
		return err
	}
	for _, e := range p.events {
		for _, a := range e.sets {
			if err := a.admit(a.value); err != nil {
				return a.placed(err)
			}
		}
		for _, c := range e.conditions() {
			if err := c.fillScope(); err != nil && !errors.Is(err, errNoValue) {
				return fmt.Errorf("%s: %w", c.operands[0].place, err)
			}
		}
	}
	return nil
}

func (p *player) verifyUse(u *use, writes bool) error {
	if !writes {
		return u.verify()
	}
	if err := p.checkColumns(u); err != nil {
		return err
	}
	return u.verifyWrite()
}

// checkColumns refuses a write that a table would undo. The use need not have its signal yet.
func (p *player) checkColumns(u *use) error {
	for _, f := range p.feeds {
		for _, c := range f.columns {
			if (c.signal == u.signal || c.path == u.path) && &c.use != u {
				return fmt.Errorf("%s: %s is also a column at %s, which sets it in every step", u.place, u.path, c.place)
			}
		}
	}
	return nil
}

// ready reports whether the steps may go on. Where models may come late, it verifies the files at the first of them.
func (p *player) ready() bool {
	if !p.verified {
		p.breakOff(feature.BadInput(p.verify()))
	}
	return !p.broken
}

// breakOff ends the session for an error. A tap may not do that itself.
func (p *player) breakOff(err error) {
	if err != nil && !p.broken {
		p.broken = true
		p.env.Go(func(context.Context) { p.st.Abort(advise(err, p.env.Tree, p.st, p.shared)) })
	}
}

func (p *player) tapInputs() {
	p.feeding.Do(func() { p.st.Tap(signals.Tap{Name: "the rows of --inputs", Inputs: p.inputs}) })
}

// inputs gives a step its values. Those of "set --at" come first, because that is where a replay has them.
func (p *player) inputs(m signals.Moment) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.feeds) > 0 && (!p.ready() || !p.seek(m)) {
		return false
	}
	p.putScheduled(m)
	for _, f := range p.feeds {
		for i, c := range f.columns {
			v, line := f.value(i, m.Sim)
			if err := p.st.Table().Set(c.signal, v); err != nil {
				p.st.Misfit(f.errorf(line, "%w", err))
			}
		}
	}
	for _, e := range p.due {
		for _, a := range e.sets {
			if !m.Starting {
				p.st.Misfit(a.placed(p.st.Table().Set(a.signal, a.valueOf(a.value))))
			}
		}
	}
	p.due = p.due[:0]
	return true
}

// seek reports whether every table has the rows for a step.
func (p *player) seek(m signals.Moment) bool {
	if m.Starting && (!p.rewound || m.Run != p.rewoundFor) {
		for _, f := range p.feeds {
			f.restart()
		}
		p.rewound, p.rewoundFor = true, m.Run
	}
	for _, f := range p.feeds {
		ready, err := f.seek(m.Step)
		if p.breakOff(err); !ready {
			return false
		}
	}
	p.rewound = false
	return true
}

// row fires the events of a step, in the order of the file.
func (p *player) row(m signals.Moment) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ready() {
		return false
	}
	if m.Starting {
		p.changed, p.live = true, append(p.live[:0], p.events...)
		for _, e := range p.events {
			e.state, e.since, e.detail = waiting, signals.Moment{}, ""
		}
	}
	p.live = slices.DeleteFunc(p.live, func(e *event) bool {
		switch {
		case e.always != nil:
			p.watch(e, m)
		case e.timed && e.step <= m.Step, e.when != nil && p.triggers(e, m):
			p.fire(e, m)
		}
		return e.state != waiting && e.state != passing
	})
	if m.Starting {
		// A run that starts late gets the earlier sets in the order of their steps, so that the latest holds.
		slices.SortStableFunc(p.due, func(a, b *event) int { return cmp.Compare(a.dueStep(), b.dueStep()) })
	}
	return true
}

// dueStep returns the step that an event which has fired was meant for.
func (e *event) dueStep() int64 {
	if e.timed {
		return e.step
	}
	return e.since.Step
}

// watch judges an always, from the first row in which its properties have values.
func (p *player) watch(e *event, m signals.Moment) {
	switch holds, err := e.always.holds(m.Sim); {
	case errors.Is(err, errNoValue):
	case !holds:
		p.fail(e, m, e.always, err)
	case e.state == waiting:
		e.state, e.judged, p.changed = passing, true, true
	}
}

func (p *player) triggers(e *event, m signals.Moment) bool {
	holds, err := e.when.holds(m.Sim)
	if err != nil && !errors.Is(err, errNoValue) {
		p.fail(e, m, e.when, err)
	}
	return holds
}

// fire carries out an event. A run that starts after the event's time still gets its sets.
func (p *player) fire(e *event, m signals.Moment) {
	e.state, e.since, p.changed = done, m, true
	if len(e.sets) > 0 {
		p.due = append(p.due, e)
	}
	if e.timed && e.step < m.Step {
		if e.expect != nil || len(e.sets) == 0 {
			e.state = skipped
		}
		return
	}
	if e.expect != nil {
		e.state, e.judged = passed, true
		if holds, err := e.expect.holds(m.Sim); !holds {
			p.fail(e, m, e.expect, err)
		}
	}
	if m.Replayed {
		return
	}
	if e.verb != "" {
		p.st.Halt(e.verb)
	}
	if e.state != failed {
		p.news = append(p.news, news{event: e, Moment: m})
	}
}

// fail notes that a condition was false, or that it could not be judged for err.
func (p *player) fail(e *event, m signals.Moment, c *condition, err error) {
	reasons := c.values()
	if err != nil && !errors.Is(err, errNoValue) {
		reasons = append(reasons, err.Error())
	}
	e.state, e.since, e.detail, e.judged = failed, m, words.Printable(strings.Join(reasons, ", ")), true
	failure := fmt.Sprintf("%s failed at step %d (%.6g s) of run %d", e.title(), m.Step, m.Sim, m.Run)
	if e.detail != "" {
		failure += ": " + e.detail
	}
	if e.failure == "" {
		e.failure = failure
	}
	p.news, p.changed = append(p.news, news{event: e, Moment: m, failure: failure}), true
}

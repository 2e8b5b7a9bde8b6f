package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// news is an event that has fired or failed.
type news struct {
	event *event
	signals.Moment
	failure string
}

// title names an event in a message.
func (e *event) title() string {
	if e.name != "" {
		return words.Printable(fmt.Sprintf("%s: %.200s (%s)", e.place, e.name, e))
	}
	return words.Printable(fmt.Sprintf("%s: %s", e.place, e))
}

// A shown is an event as the properties have it.
type shown struct {
	place, name, text, state, detail string
	sec                              float64
}

// A status is the properties that show the events.
type status struct {
	events, checks *feature.Rows[shown]
	failures       props.Handle[int]
}

func declareStatus(tree *props.Tree) status {
	fields := func(states string) []props.Field[shown] {
		return []props.Field[shown]{
			props.Show("place", "", "Its file and line, or set --at", func(s *shown) string { return s.place }),
			props.Show("name", "", "Its name, if it was given one", func(s *shown) string { return s.name }),
			props.Show("text", "", "When it comes, and what it does", func(s *shown) string { return s.text }),
			props.Show("state", "", "In this run: "+states, func(s *shown) string { return s.state }),
			props.Show("sim-sec", "s", "When it came or will come; -1 if that is not known", func(s *shown) float64 { return s.sec }),
		}
	}
	detail := props.Show("detail", "", "The values with which it failed", func(s *shown) string { return s.detail })
	return status{
		events: feature.DeclareRows(tree, Root+"event", fields("waiting, done, skipped or failed")...),
		checks: feature.DeclareRows(tree, Root+"check", append(fields("waiting, passing, passed, skipped or failed"), detail)...),
		failures: props.Declare[int](tree, props.Spec{
			Path: Root + "failed-checks", Meaning: "The scenario's checks that have failed in this run",
		}),
	}
}

func (p *player) show(e *event) shown {
	s := shown{place: e.place, name: e.name, text: e.String(), state: e.state, detail: e.detail, sec: e.since.Sim}
	if e.timed {
		s.sec = p.st.Rate().Seconds(e.step)
	} else if e.state == waiting || e.state == passing {
		s.sec = -1
	}
	return s
}

// poll logs the news, and publishes the events if they have changed.
func (p *player) poll(s status) {
	p.mu.Lock()
	news, changed := p.news, p.changed
	p.news, p.changed = nil, false
	var copies []event
	if changed {
		for _, e := range p.events {
			copies = append(copies, *e)
		}
		for _, input := range p.scheduled {
			copies = append(copies, *input.event)
		}
	}
	p.mu.Unlock()
	for _, n := range news {
		if n.failure != "" {
			p.env.Log.Error().Msg(n.failure)
		} else {
			p.env.Log.Info().Int64("step", n.Step).Float64("sim_sec", n.Sim).Msg(n.event.title())
		}
	}
	if changed {
		p.publish(s, copies)
	}
}

func (p *player) publish(s status, copies []event) {
	var events, checks []shown
	failures := 0
	for i := range copies {
		e := &copies[i]
		row := p.show(e)
		if e.state == failed {
			failures++
		}
		if e.isCheck() {
			checks = append(checks, row)
			if e.state == passed || e.state == failed {
				row.state = done
			}
		}
		if e.acts() {
			events = append(events, row)
		}
	}
	s.events.Publish(events)
	s.checks.Publish(checks)
	s.failures.Publish(failures)
}

// assess counts the failures of the present run against the verdict.
func (p *player) assess(f *feature.Findings) {
	p.mu.Lock()
	defer p.mu.Unlock()
	failures := slices.DeleteFunc(slices.Clone(p.events), func(e *event) bool { return e.state != failed })
	if len(failures) == 0 {
		return
	}
	first := failures[0]
	f.Degraded("the check at %s failed at step %d: %s", words.Printable(first.place), first.since.Step, first.detail)
	if len(failures) > 1 {
		f.Degraded("%d checks have failed in all", len(failures))
	}
}

// A result is the last word on a check, over all runs. With neither text, the check has passed.
type result struct {
	*event
	failure, unreached string
}

// results judges the session. setLength says that it was meant to end where it has, so that every check was due.
func (p *player) results(setLength bool) (results []result) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.events {
		r := result{event: e, failure: e.failure}
		if !e.isCheck() && e.failure == "" {
			continue
		}
		if !e.judged {
			r.unreached = e.title() + " was never reached"
			if e.always != nil {
				r.unreached = e.title() + " was never judged, as a property had no value"
			}
		}
		if setLength && r.failure == "" {
			r.failure = r.unreached
		}
		results = append(results, r)
	}
	return results
}

// conclude returns the error with which a session with those results ends.
func (p *player) conclude(results []result) error {
	var failures []error
	unreached := 0
	for _, r := range results {
		if r.failure != "" {
			failures = append(failures, errors.New(r.failure))
		} else if r.unreached != "" {
			unreached++
		}
	}
	if len(failures) > 0 {
		return fmt.Errorf("%d of %d checks failed:\n%w", len(failures), len(results), errors.Join(failures...))
	}
	if len(results) > 0 {
		p.env.Log.Info().Int("passed", len(results)-unreached).Int("not_reached", unreached).Msg("no check has failed")
	}
	return nil
}

package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/words"
)

// A member is one session of a rig, or several in a row under one name: a member that was restarted.
type member struct {
	name           string
	traces         []*cursor // in the order of time
	namesake       bool      // whether another member had its name at the same time
	frames, shared int64     // samples in all, and those on a tick that another member ran too
	pair           pair      // against the first member
}

// label names a member in a sentence.
func (m *member) label() string {
	file := words.Printable(m.traces[0].name)
	switch {
	case m.name == "":
		return file
	case m.namesake:
		return fmt.Sprintf("%s (%s)", words.Printable(m.name), file)
	}
	return words.Printable(m.name)
}

// reason returns the first thing that why says against any of the member's traces.
func (m *member) reason(why func(*session) string) (reason string) {
	for _, c := range m.traces {
		reason = cmp.Or(reason, why(c.session))
	}
	return reason
}

// A rig walks through all traces together, tick by tick.
type rig struct {
	cursors   []*cursor
	members   []*member
	first     *member // the one that the others are compared with
	relations map[[2]*cursor]*relation
	checker   *checker // nil without a check
	now       time.Duration
}

func (r *rig) walk(ctx context.Context) {
	var together []*sample
	for {
		together = r.earliest(ctx, together[:0])
		if len(together) == 0 {
			break
		}
		if slices.ContainsFunc(together, func(s *sample) bool { return s.jumpedBack }) {
			for _, c := range r.cursors {
				c.followJump(ctx, r.now)
			}
			continue
		}
		r.now = together[0].at
		r.compare(together)
		for _, s := range together {
			s.from.drop(1)
		}
	}
	for _, c := range r.cursors {
		r.enrol(c)
	}
	slices.SortStableFunc(r.members, func(a, b *member) int { return a.traces[0].index - b.traces[0].index })
}

// earliest appends the samples of the earliest tick that is left, in the order of the sources.
func (r *rig) earliest(ctx context.Context, together []*sample) []*sample {
	for _, c := range r.cursors {
		s := c.peek(ctx, 0)
		if s == nil {
			continue
		}
		place := -1
		if len(together) > 0 {
			place = order(s, together[0])
		}
		if place < 0 {
			together = together[:0]
		}
		if place <= 0 {
			together = append(together, s)
		}
	}
	return together
}

// compare takes the samples of one tick.
func (r *rig) compare(together []*sample) {
	for _, s := range together {
		r.enrol(s.from)
		s.from.member.frames++
	}
	if r.checker != nil {
		r.checker.rollCall.add(together)
	}
	if len(together) < 2 {
		return
	}
	for i, a := range together {
		a.from.member.shared++
		for j, b := range together {
			if i != j && a.from.member == r.first {
				b.from.member.pair.add(a, b, r.relation(a, b))
			}
			if i < j && r.checker != nil {
				r.checker.add(a, b, r.relation(a, b))
			}
		}
	}
	if r.checker != nil {
		r.checker.endTick()
	}
}

// enrol gives a trace its member: one of the same name whose traces have ended, or else a new one.
func (r *rig) enrol(c *cursor) {
	if c.member != nil {
		return
	}
	name := c.memberName
	namesake := false
	for _, m := range r.members {
		if name == "" || m.name != name {
			continue
		}
		if m.traces[len(m.traces)-1].ended() {
			c.member, m.traces = m, append(m.traces, c)
			return
		}
		m.namesake, namesake = true, true
	}
	c.member = &member{name: name, traces: []*cursor{c}, namesake: namesake}
	r.members = append(r.members, c.member)
	if r.first == nil && (c.index == 0 || name != "" && name == r.cursors[0].memberName) {
		r.first = c.member
	}
}

func (r *rig) relation(a, b *sample) *relation {
	if a.from.index > b.from.index {
		a, b = b, a
	}
	key := [2]*cursor{a.from, b.from}
	if r.relations[key] == nil {
		r.relations[key] = relate(a, b)
	}
	return r.relations[key]
}

// noteMembers adds to the traces' figures, which are in the order of the sources, how the traces belong together.
func (r *rig) noteMembers(traces []*Trace) {
	for _, m := range r.members {
		for i, c := range m.traces {
			t := traces[c.index]
			if m.namesake {
				t.warn("another trace has the name %s at the same time, so they count as two members",
					words.Printable(m.name))
			}
			if i == 0 {
				continue
			}
			before := m.traces[i-1]
			t.Restart = &Restart{After: before.name}
			if c.grid.count > 0 && before.grid.count > 0 {
				t.Restart.Absent = new(time.Duration(c.grid.min - before.grid.max))
			}
		}
	}
}

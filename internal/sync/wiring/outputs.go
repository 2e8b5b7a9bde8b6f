package wiring

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/props"
)

// A panel is outputs that all show parts of one T.
type panel[T any] struct {
	fields []props.Field[T]
	nodes  []*props.Node
}

func declarePanel[T any](tree *props.Tree, at string, fields ...props.Field[T]) *panel[T] {
	p := &panel[T]{fields: fields}
	for _, f := range fields {
		f.Path = at + "/" + f.Path
		p.nodes = append(p.nodes, props.Declare[string](tree, f.Spec).Node)
	}
	p.publish(new(T))
	return p
}

func (p *panel[T]) publish(item *T) {
	for i, n := range p.nodes {
		n.Publish(p.fields[i].Get(item))
	}
}

// A table keeps its rows in step with a slice.
type table[T any] struct {
	*props.Table[T]
	rows []*props.Row[T]
}

func (t *table[T]) publish(items []T) {
	for i := range items {
		if i < len(t.rows) {
			t.rows[i].Publish(&items[i])
		} else {
			t.rows = append(t.rows, t.Row(i, &items[i]))
		}
	}
	for _, gone := range t.rows[len(items):] {
		gone.Remove()
	}
	t.rows = t.rows[:len(items)]
}

type outputs struct {
	clock   *panel[servo.Status]
	sources table[servo.SourceStatus]
	group   *panel[group.Status]
	members table[group.Row]
}

func declareOutputs(tree *props.Tree) *outputs {
	type (
		status = servo.Status
		source = servo.SourceStatus
		row    = group.Row
	)
	o := &outputs{}
	o.clock = declarePanel(tree, SyncPath,
		props.Show("state", "", "free, acquiring, locked, slewing, too-far or holdover", func(s *status) string { return s.State.String() }),
		props.Show("source", "", "The server or member that the clock follows", func(s *status) string { return s.Source }),
		props.Show("offset-ms", "ms", "The source's time minus the steady clock", func(s *status) float64 { return units.Millis(s.Offset) }),
		props.Show("frequency-ppm", "ppm", "The correction to the host's rate", func(s *status) float64 { return s.FrequencyPPM }),
		props.Show("round-trip-ms", "ms", "The last round trip to the source", func(s *status) float64 { return units.Millis(s.RoundTrip) }),
		props.Show("error-bound-ms", "ms", "The clock is surely this close; 0 while free or acquiring", func(s *status) float64 { return units.Millis(s.ErrorBound) }),
	)
	o.sources.Table = props.DeclareTable(tree, SyncPath+"/server",
		props.Show("name", "", "A source that the clock asks", func(s *source) string { return s.Name }),
		props.Show("problem", "", "Why it is of no use at present; empty if it is", func(s *source) string {
			if s.Problem == nil {
				return ""
			}
			return s.Problem.Error()
		}),
		props.Show("stratum", "", "Its NTP stratum", func(s *source) int { return s.Stratum }),
		props.Show("offset-ms", "ms", "Its time minus the steady clock", func(s *source) float64 { return units.Millis(s.Offset) }),
		props.Show("round-trip-ms", "ms", "The last round trip to it", func(s *source) float64 { return units.Millis(s.RoundTrip) }),
		props.Show("poll-sec", "s", "The present time between questions", func(s *source) float64 { return s.Poll.Seconds() }),
	)
	o.group = declarePanel(tree, GroupPath,
		props.Show("size", "", "Members, this one included; 0 outside a group", func(s *group.Status) int { return len(s.Members) }),
		props.Show("reference", "", "The name of the member whose clock the group follows", func(s *group.Status) string {
			if len(s.Members) == 0 {
				return ""
			}
			return s.Members[0].Name
		}),
		props.Show("change-tick", "", "The tick at which the last pause, step or speed-up takes effect", func(s *group.Status) int64 { return int64(s.ChangeTick) }),
		props.Show("converging", "", "Whether sim time is off the group's, and on its way back", func(s *group.Status) bool { return s.Converging }),
		props.Show("behind-steps", "steps", "By how much; negative while it waits for the others", func(s *group.Status) int64 { return s.Behind }),
		props.Show("convergences", "", "Times that it has come back", func(s *group.Status) int64 { return s.Convergences }),
	)
	o.members.Table = props.DeclareTable(tree, GroupPath+"/member",
		props.Show("name", "", "A member; the reference is first, then its successors in order", func(r *row) string { return r.Name }),
		props.Show("address", "", "Its address in the group", func(r *row) string { return r.Address.String() }),
		props.Show("reference", "", "Whether the others follow its clock", func(r *row) bool { return r.Reference }),
		props.Show("self", "", "Whether it is this session", func(r *row) bool { return r.Self }),
		props.Show("state", "", "Its sync state, or silent if its reports have stopped", func(r *row) string {
			if r.Silent {
				return "silent"
			}
			return r.State.String()
		}),
		props.Show("offset-ms", "ms", "Its source's time minus its clock", func(r *row) float64 { return units.Millis(r.Offset) }),
		props.Show("error-bound-ms", "ms", "Its error bound", func(r *row) float64 { return units.Millis(r.ErrorBound) }),
		props.Show("late-p50-us", "µs", "The median lateness of its frames", func(r *row) float64 { return units.Micros(r.LateP50) }),
		props.Show("late-p99-us", "µs", "Their 99th percentile", func(r *row) float64 { return units.Micros(r.LateP99) }),
	)
	return o
}

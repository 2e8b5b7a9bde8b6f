package wiring

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/props"
)

type outputs struct {
	clock   *feature.Panel[servo.Status]
	sources *feature.Rows[servo.SourceStatus]
	group   *feature.Panel[group.Status]
	members *feature.Rows[group.Row]
	awaited props.Handle[string]
}

func declareOutputs(tree *props.Tree) *outputs {
	type (
		status = servo.Status
		source = servo.SourceStatus
		row    = group.Row
	)
	o := &outputs{}
	o.clock = feature.DeclarePanel(tree, SyncPath,
		props.Show("state", "", "free, acquiring, locked, slewing, too-far or holdover",
			func(s *status) string { return s.State.String() }),
		props.Show("source", "", "The server or member that the clock follows", func(s *status) string { return s.Source }),
		props.Show("agreeing", "", "How many sources answer and back the clock's time",
			func(s *status) int { return s.Agreeing }),
		props.Show("offset-ms", "ms", "The source's time minus the steady clock",
			func(s *status) float64 { return units.Millis(s.Offset) }),
		props.Show("frequency-ppm", "ppm", "The correction to the host's rate",
			func(s *status) float64 { return s.FrequencyPPM }),
		props.Show("round-trip-ms", "ms", "The last round trip to the source",
			func(s *status) float64 { return units.Millis(s.RoundTrip) }),
		props.Show("error-bound-ms", "ms", "The clock is surely this close; 0 while free or acquiring",
			func(s *status) float64 { return units.Millis(s.ErrorBound) }),
		props.Show("error-growth-ppm", "ppm", "How fast that bound may grow until the next sample",
			func(s *status) float64 { return s.GrowthPPM }),
	)
	o.sources = feature.DeclareRows(tree, SyncPath+"/server",
		props.Show("name", "", "A source that the clock asks", func(s *source) string { return s.Name }),
		props.Show("problem", "", "Why it is of no use at present; empty if it is", func(s *source) string {
			if s.Problem == nil {
				return ""
			}
			return s.Problem.Error()
		}),
		props.Show("stratum", "", "Its NTP stratum", func(s *source) int { return s.Stratum }),
		props.Show("offset-ms", "ms", "Its time minus the steady clock",
			func(s *source) float64 { return units.Millis(s.Offset) }),
		props.Show("round-trip-ms", "ms", "The last round trip to it",
			func(s *source) float64 { return units.Millis(s.RoundTrip) }),
		props.Show("poll-sec", "s", "The present time between questions",
			func(s *source) float64 { return s.Poll.Seconds() }),
	)
	o.group = feature.DeclarePanel(tree, GroupPath,
		props.Show("size", "", "Members, this one included; 0 outside a group",
			func(s *group.Status) int { return len(s.Present()) }),
		props.Show("reference", "", "The name of the member whose clock the group follows", func(s *group.Status) string {
			if len(s.Members) == 0 {
				return ""
			}
			return s.Members[0].Name
		}),
		props.Show("change-tick", "", "The tick at which the last command takes effect",
			func(s *group.Status) int64 { return int64(s.ChangeTick) }),
		props.Show("converging", "", "Whether sim time is off the group's, and on its way back",
			func(s *group.Status) bool { return s.Converging }),
		props.Show("behind-steps", "steps", "By how much; negative while it waits for the others",
			func(s *group.Status) int64 { return s.Behind }),
		props.Show("convergences", "", "Times that it has come back", func(s *group.Status) int64 { return s.Convergences }),
	)
	o.awaited = props.Declare[string](tree, props.Spec{
		Path: NotReadyPath, Meaning: "The members that are absent, or whose models and views are not up yet",
	})
	o.members = feature.DeclareRows(tree, GroupPath+"/member",
		props.Show("name", "", "A member; the reference is first, then its successors in order",
			func(r *row) string { return r.Name }),
		props.Show("address", "", "Its address in the group", func(r *row) string { return r.Address.String() }),
		props.Show("reference", "", "Whether the others follow its clock", func(r *row) bool { return r.Reference }),
		props.Show("self", "", "Whether it is this session", func(r *row) bool { return r.Self }),
		props.Show("state", "", "Its sync state; silent if its reports have stopped; left, failed or lost once it has gone",
			memberState),
		props.Show("verdict", "", "Its own verdict", func(r *row) string { return r.Verdict }),
		props.Show("verdict-reason", "", "Why that is not on-grid", func(r *row) string { return r.Reason }),
		props.Show("links", "", "Its links, participants and FlightGears, with their states",
			func(r *row) string { return r.Links }),
		props.Show("usage", "", "Its models, each with the percent of its step that it uses at p50 and p99",
			func(r *row) string { return r.Usage }),
		props.Show("offset-ms", "ms", "Its source's time minus its clock",
			func(r *row) float64 { return units.Millis(r.Offset) }),
		props.Show("error-bound-ms", "ms", "Its error bound", func(r *row) float64 { return units.Millis(r.ErrorBound) }),
		props.Show("late-p50-us", "µs", "The median lateness of its frames",
			func(r *row) float64 { return units.Micros(r.LateP50) }),
		props.Show("late-p99-us", "µs", "Their 99th percentile", func(r *row) float64 { return units.Micros(r.LateP99) }),
	)
	return o
}

func memberState(r *group.Row) string {
	switch {
	case r.Presence == group.Left:
		return "left"
	case r.Presence == group.Failed:
		return "failed"
	case r.Presence == group.Lost:
		return "lost"
	case r.Silent:
		return "silent"
	}
	return r.State.String()
}

package wiring

import (
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

// A reporter logs what has changed since the last poll.
type reporter struct {
	log zerolog.Logger

	state    servo.State
	jumped   time.Duration
	troubled map[string]bool // the sources whose problem has been logged
	sources  sourceReporter

	members      map[uint64]group.Row
	reference    uint64
	otherFiles   []uint64 // the members whose rig file has been warned of
	hidden       bool
	converging   bool
	convergences int64
}

func (r *reporter) clock(s servo.Status, jumped time.Duration) {
	if jumped != r.jumped {
		r.log.Warn().Float64("step_ms", units.Millis(jumped-r.jumped)).Msg("resync: the steady clock jumped")
		r.jumped = jumped
	}
	troubled := map[string]bool{}
	for _, source := range s.Sources {
		if troubled[source.Name] = source.Problem != nil; troubled[source.Name] && !r.troubled[source.Name] {
			r.log.Warn().Str("source", source.Name).Err(source.Problem).Msg("not using a time source")
		}
	}
	r.troubled = troubled
	r.sources.report(&r.log, s)
	if s.State == r.state {
		return
	}
	switch r.state = s.State; s.State {
	case servo.Locked:
		r.log.Info().Str("source", s.Source).Float64("error_bound_ms", units.Millis(s.ErrorBound)).Msg("clock locked")
	case servo.Slewing:
		r.log.Warn().Float64("offset_ms", units.Millis(s.Offset)).
			Msg("clock slewing by 1 ms a second; write " + SyncPath + "/resync to jump")
	case servo.TooFar:
		r.log.Warn().Float64("offset_ms", units.Millis(s.Offset)).
			Msg("clock too far off to slew; write " + SyncPath + "/resync to jump")
	case servo.Holdover:
		r.log.Warn().Float64("frequency_ppm", s.FrequencyPPM).
			Msg("clock in holdover: it has no source, and runs on the learned frequency")
	}
}

func (r *reporter) group(s group.Status, warnings []string) {
	for _, text := range warnings {
		r.log.Warn().Msg(text)
	}
	members := map[uint64]group.Row{}
	for _, m := range s.Present() {
		members[m.ID] = m
		if _, known := r.members[m.ID]; !known && !m.Self {
			r.welcome(m, s.Present())
		}
		if m.Reference && m.ID != r.reference {
			r.reference = m.ID
			r.log.Info().Str("member", m.Name).Stringer("at", m.Address).Bool("self", m.Self).Msg("time reference")
		}
	}
	r.rigFiles(s.Present())
	hidden := isHidden(s.Present())
	if hidden && !r.hidden {
		r.log.Warn().Msg("this member is on loopback, where other machines of its group cannot reach it; " +
			"join by the network address")
	}
	r.hidden = hidden
	for id, m := range r.members {
		if _, still := members[id]; !still {
			r.log.WithLevel(departureLevel(s, id)).Str("member", m.Name).Stringer("at", m.Address).Msg("member gone")
		}
	}
	if s.Convergences != r.convergences {
		r.log.Warn().Int64("convergences", s.Convergences).Msg("sim time was off the group's, and has converged")
	}
	// A member that is about to jump has been told why already.
	converging := s.Converging && !s.Rejoining
	if converging && !r.converging {
		r.log.Warn().Int64("behind_steps", s.Behind).
			Msg("sim time is off the group's, after a stall or late news; converging")
	}
	r.members, r.converging, r.convergences = members, converging, s.Convergences
}

// departureLevel makes a member's going a warning, unless the member said goodbye.
func departureLevel(s group.Status, id uint64) zerolog.Level {
	if slices.ContainsFunc(s.Members, func(m group.Row) bool { return m.ID == id && m.Presence == group.Left }) {
		return zerolog.InfoLevel
	}
	return zerolog.WarnLevel
}

func (r *reporter) welcome(m group.Row, present []group.Row) {
	r.log.Info().Str("member", m.Name).Stringer("at", m.Address).Msg("member present")
	// A member that has restarted is there twice for a moment, on one address.
	twin := slices.IndexFunc(present,
		func(other group.Row) bool { return other.Name == m.Name && other.Address != m.Address })
	if twin >= 0 {
		r.log.Warn().Str("member", m.Name).Stringer("at", m.Address).Stringer("and", present[twin].Address).
			Msg("two members have the same name; give each its own --member-name")
	}
}

func isHidden(members []group.Row) bool {
	return slices.ContainsFunc(members, func(m group.Row) bool { return m.Self && m.Address.Addr().IsLoopback() }) &&
		slices.ContainsFunc(members, func(m group.Row) bool { return !m.Address.Addr().IsLoopback() })
}

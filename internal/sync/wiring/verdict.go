package wiring

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

// judgeClock adds what the clock's state says against the verdict.
func judgeClock(s servo.Status, f *feature.Findings) {
	f.Steered = s.State != servo.Free
	if f.Steered && s.State != servo.Acquiring {
		f.Offset = &s.Offset
	}
	offset, bound := units.Millis(s.Offset.Abs()), units.Millis(s.ErrorBound)
	switch {
	case s.State == servo.Acquiring:
		f.OffGrid("no time source has answered yet")
	case s.State == servo.TooFar:
		f.OffGrid("the clock is %.2f ms from its source, too far to slew", offset)
	case s.State == servo.Holdover && s.ErrorBound > f.Step:
		f.OffGrid("the time source is gone, and the clock may be %.2f ms off", bound)
	case s.State == servo.Holdover:
		f.Degraded("the time source is gone, and the clock holds within %.2f ms", bound)
	case s.State == servo.Slewing && s.Offset.Abs() > f.Step/2:
		f.OffGrid("the clock is %.2f ms from its source, and slewing", offset)
	case s.State == servo.Slewing:
		f.Degraded("the clock is %.2f ms from its source, and slewing", offset)
	}
	if s.Minority() {
		f.Degraded("%s", s.MinorityWarning())
	}
}

// judgeGroup adds disagreement on sim time or on the clock, and members that were lost.
func judgeGroup(s group.Status, f *feature.Findings) {
	f.Steered = true // A new member takes the group's clock, however far that is from this host's.
	switch {
	case s.Converging && s.Rejoining:
		f.OffGrid("sim time is about to jump to the rig's")
	case s.Ahead:
		f.OffGrid("sim time is %d steps ahead of the group's, and waits for it: a reset would join them", -s.Behind)
	case s.Converging:
		f.OffGrid("sim time is %d steps behind the group's", s.Behind)
	}
	if s.LostMember != "" {
		f.OffGrid("sim time holds for the models of %s: reset, or resume --without %[1]s", s.LostMember)
	}
	if s.Unleased {
		f.OffGrid("%d other members have models or hold sim time, so the rig cannot wait for this one", simtime.MaxLeases)
	}
	for _, member := range withOtherFiles(s.Present()) {
		f.Degraded(otherFile, member.Name)
	}
	for _, member := range s.Members {
		if member.Presence == group.Lost {
			f.Degraded("the member %s at %v was lost", member.Name, member.Address)
		}
		if member.Presence == group.Failed {
			f.Degraded("the member %s has failed: %s", member.Name, member.Failure)
		}
		if member.Presence == group.Present && member.Adrift && !member.Self {
			f.OffGrid("the member %s has another sim time than the group", member.Name)
		}
	}
}

package wiring

import (
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

func TestEachClockThresholdFromBothSides(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		status       servo.Status
		grave, minor string
	}{
		{servo.Status{State: servo.Free}, "", ""},
		{servo.Status{State: servo.Locked}, "", ""},
		{servo.Status{State: servo.Locked, Source: "a", Agreeing: 2, Voters: 3}, "", ""},
		{servo.Status{State: servo.Locked, Source: "a", Agreeing: 1, Voters: 3}, "", "only 1 of 3"},
		{servo.Status{State: servo.Acquiring}, "no time source", ""},
		{servo.Status{State: servo.TooFar, Offset: time.Hour}, "too far", ""},
		{servo.Status{State: servo.Slewing, Offset: 5 * ms}, "", "5.00 ms"},
		{servo.Status{State: servo.Slewing, Offset: -6 * ms}, "6.00 ms", ""},
		{servo.Status{State: servo.Holdover, ErrorBound: 10 * ms}, "", "holds within"},
		{servo.Status{State: servo.Holdover, ErrorBound: 11 * ms}, "may be 11.00 ms off", ""},
	} {
		f := feature.Findings{Step: 10 * ms}
		judgeClock(c.status, &f)
		says := func(found []string, want string) bool {
			return (len(found) == 0) == (want == "") && strings.Contains(strings.Join(found, ""), want)
		}
		if !says(f.Grave, c.grave) || !says(f.Minor, c.minor) || f.Steered != (c.status.State != servo.Free) {
			t.Errorf("%v: %+v", c.status.State, f)
		}
	}
}

func TestAReferenceNeedNotMatchItsHostsClock(t *testing.T) {
	var f feature.Findings
	judgeClock(servo.Status{State: servo.Free}, &f)
	judgeGroup(group.Status{Members: []group.Row{{Self: true, Reference: true}, {Presence: group.Left}}}, &f)
	if !f.Steered || len(f.Grave)+len(f.Minor) > 0 {
		t.Errorf("got %+v", f)
	}
}

func TestAMemberThatIsAboutToJumpDoesNotSpeakOfAStall(t *testing.T) {
	for _, rejoining := range []bool{false, true} {
		var log strings.Builder
		var f feature.Findings
		s := group.Status{Progress: simtime.Progress{Converging: true, Ahead: true, Rejoining: rejoining}}
		(&reporter{log: zerolog.New(&log)}).group(s, nil)
		judgeGroup(s, &f)
		if strings.Contains(log.String(), "stall") == rejoining || strings.Contains(f.Grave[0], "jump") != rejoining {
			t.Errorf("rejoining %v: the log has %q, and the verdict %q", rejoining, log.String(), f.Grave)
		}
	}
}

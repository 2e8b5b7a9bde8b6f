package follow

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/base/stats"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// onTickWithin is how near to a frame tick of the rig FlightGear's own tick must be, to count as that tick.
	onTickWithin = 250 * time.Microsecond
	// fewestOnTick is the percentage of such frames below which a FlightGear on the rig's clocks is degraded.
	fewestOnTick = 90
)

// figures say how well a FlightGear has followed over the last few seconds.
type figures struct {
	clockError, simError time.Duration
	lateP50, lateP99     time.Duration
	onTick               float64 // percent

	onRigClocks bool
	// simLimit is two frames of sim time.
	simLimit time.Duration
	slowPoll bool
}

// declareFigures adds columns to the table of links. Only the rows of FlightGears have them.
func declareFigures(tree *props.Tree) *props.Table[figures] {
	return props.DeclareTable(tree, feature.LinksPath,
		props.Show("clock-error-ms", "ms", "FlightGear only: its steady clock minus the rig's",
			func(f *figures) float64 { return units.Millis(f.clockError) }),
		props.Show("sim-error-ms", "ms", "FlightGear only: how much further its sim time has moved than the rig's",
			func(f *figures) float64 { return units.Millis(f.simError) }),
		props.Show("late-p50-us", "µs", "FlightGear only: its median `dt-remainder-sec`",
			func(f *figures) float64 { return units.Micros(f.lateP50) }),
		props.Show("late-p99-us", "µs", "FlightGear only: the 99th percentile of that",
			func(f *figures) float64 { return units.Micros(f.lateP99) }),
		props.Show("on-tick-percent", "%", "FlightGear only: its frames that are on the rig's frame ticks",
			func(f *figures) float64 { return f.onTick }),
	)
}

func (f *follower) figures() figures {
	t := &f.timing
	late := t.values(func(s *sample) float64 { return s.remainder })
	// The median of the last three leaves out a frame in which the rig had just stepped.
	last := timing{recent: t.recent[max(0, len(t.recent)-3):]}
	frame := max(t.frame, f.rig.frame())
	return figures{
		clockError:  t.clockError(),
		simError:    units.FromSeconds(stats.Quantile(last.values(f.simError), 0.5)).Round(time.Microsecond),
		lateP50:     units.FromSeconds(stats.Quantile(late, 0.5)),
		lateP99:     units.FromSeconds(stats.Quantile(late, 0.99)),
		onTick:      f.percentOnTick(),
		onRigClocks: t.onRigClocks,
		simLimit:    units.FromSeconds(2*frame*max(1, f.rig.speed())) + time.Millisecond,
		slowPoll:    t.poll > 2*frame,
	}
}

func (f *follower) percentOnTick() float64 {
	frame, grid := &f.rig.newest, f.rig.grid()
	hits := 0
	for i := range f.timing.recent {
		at := f.timing.instant(&f.timing.recent[i])
		tick := grid.TickAt(at.Add(onTickWithin))
		if at.Sub(grid.Instant(tick)) <= onTickWithin && tick%steadyclock.Tick(max(1, frame.Stride)) == 0 {
			hits++
		}
	}
	return 100 * float64(hits) / float64(len(f.timing.recent))
}

func (f *figures) judge(findings *feature.Findings, who string) {
	const wrongClock = "the clock of %s is %.1f ms from the rig's"
	switch off := f.clockError.Abs(); {
	case off > max(findings.Step, time.Millisecond) && f.onRigClocks:
		findings.OffGrid(wrongClock+"; restart it", who, units.Millis(off))
	case off > max(findings.Step, time.Millisecond):
		findings.Degraded(wrongClock, who, units.Millis(off))
	case f.onRigClocks && f.onTick < fewestOnTick && f.simLimit > 0:
		findings.Degraded("only %.0f %% of the frames of %s are on the rig's frame ticks", math.Floor(f.onTick), who)
	}
	if f.lateP50 > timemanager.LateAfter {
		findings.Degraded("half the frames of %s begin over %.1f ms late", who, units.Millis(f.lateP50))
	}
	if f.simError.Abs() > f.simLimit {
		hint := ""
		if f.slowPoll {
			hint = "; its telnet server is too slow: use --telnet=socket,bi,120,HOST,PORT,tcp"
		}
		findings.Degraded("the sim time of %s is %.0f ms from the rig's%s", who, units.Millis(f.simError.Abs()), hint)
	}
}

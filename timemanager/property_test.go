package timemanager_test

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

func span(low, high time.Duration) *rapid.Generator[time.Duration] {
	return rapid.Map(rapid.Int64Range(int64(low), int64(high)), func(n int64) time.Duration { return time.Duration(n) })
}

var works = rapid.OneOf(span(0, 20*ms), span(0, 3*time.Second),
	rapid.Map(span(0, 40), func(n time.Duration) time.Duration { return n * ms }))

func anyStart(t *rapid.T) time.Time { return noon.Add(span(0, 170*365*24*time.Hour).Draw(t, "start")) }

func TestTimeIsConserved(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		cfg := config{
			ModelRate: proptest.ModelRate().Draw(t, "model"),
			FrameRate: hz(rapid.Int64Range(0, 200).Draw(t, "throttle")),
			Offset:    span(-time.Second, time.Second).Draw(t, "offset"), MaxDt: span(-1, 2*time.Second).Draw(t, "cap"),
			LateWindow: span(0, 5*ms).Draw(t, "window"),
		}
		grid := steadyclock.Grid{Rate: cfg.ModelRate, Offset: cfg.Offset}
		l := newLoop(t, anyStart(t), cfg)
		l.first = l.after(0)
		var steps, simSteps int64
		for _, work := range rapid.SliceOfN(works, 1, 50).Draw(t, "work") {
			f := l.after(work)
			steps, simSteps = steps+f.Steps, simSteps+int64(f.SimSteps)
			if grid.Instant(l.first.Tick+steadyclock.Tick(steps+f.Totals.LostSteps)).Add(f.Remainder) != l.clock.Now() {
				t.Fatalf("steps, lost steps and remainder do not add up to the time: %+v", f)
			}
			if f.Remainder < 0 || f.Start() >= grid.Instant(f.Tick+1) || f.Late < 0 || simSteps != steps {
				t.Fatalf("%+v", f)
			}
		}
	})
}

func anyChange(t *rapid.T, c *config) {
	switch rapid.IntRange(0, 9).Draw(t, "setting") {
	case 0:
		c.ModelRate = proptest.ModelRate().Draw(t, "model")
	case 1:
		c.FrameRate = hz(rapid.Int64Range(0, 200).Draw(t, "throttle"))
	case 2:
		c.Offset = span(-time.Second, time.Second).Draw(t, "offset")
	case 3:
		c.SpeedUp = rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(1e-6, 1000)).Draw(t, "speed")
	case 4:
		c.Paused = !c.Paused
	case 5:
		c.MaxDt, c.LateWindow = span(-1, time.Second).Draw(t, "cap"), span(0, ms).Draw(t, "window")
	case 6:
		c.Policy.Kind, c.TimeModifier = timemanager.PolicyKind(rapid.IntRange(0, 4).Draw(t, "policy")), 1
	case 7:
		c.Timescale, c.Policy.Rate = rapid.Float64Range(0.01, 100).Draw(t, "timescale"),
			proptest.ModelRate().Draw(t, "tics")
	case 8:
		c.StopTime, c.Menu = rapid.Bool().Draw(t, "stop"), rapid.Bool().Draw(t, "menu")
	case 9:
		if c.Policy.Kind != timemanager.Grid {
			c.TimeModifier = rapid.Float64Range(0.01, 100).Draw(t, "modifier")
		}
	}
}

func TestNoSettingMovesAClockBackOrOffTheGrid(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		l := newLoop(t, anyStart(t), config{FrameRate: hz(60)})
		last := l.after(0)
		// A change may round sim time down by 2 ns, which shows when it next moves.
		var rounded float64
		for range rapid.IntRange(1, 40).Draw(t, "frames") {
			for range rapid.IntRange(0, 3).Draw(t, "changes") {
				l.set(func(c *config) { anyChange(t, c) })
				rounded += 2e-9
			}
			f, c := l.after(works.Draw(t, "work")), l.Config()
			if f.Instant < last.Instant || f.Steady < last.Steady || f.MP < last.MP || f.Sim < last.Sim ||
				f.Steps < 0 || f.SimSteps < 0 ||
				f.GameTick < last.GameTick || f.AsyncTic < last.AsyncTic || f.GUI < last.GUI || f.Play < last.Play {
				t.Fatalf("went back from\n%+v to\n%+v", last, f)
			}
			grid := steadyclock.Grid{Rate: c.ModelRate, Offset: c.Offset}
			if f.Instant != grid.Instant(f.Tick) || f.Tick != grid.TickAt(l.clock.Now()) {
				t.Fatalf("off the grid: %+v", f)
			}
			if gained := float64(f.Sim - last.Sim); math.Abs(gained-f.SimDt) > rounded+1e-9*(1+c.TimeModifier)+1e-13*float64(f.Sim) {
				t.Fatalf("sim time gained %v, but sim dt is %v", gained, f.SimDt)
			}
			if f.Sim > last.Sim {
				rounded = 0
			}
			for i := range min(f.SimSteps, 20) {
				if f.StepAt(i) <= 0 {
					t.Fatalf("step %d is empty: %+v", i, f)
				}
			}
			last = f
		}
	})
}

func TestPoliciesKeepTheirLimitsAndLoseNoTime(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		p := policy{
			Kind: timemanager.PolicyKind(rapid.IntRange(1, 4).Draw(t, "policy")),
			Rate: hz(rapid.Int64Range(1, 500).Draw(t, "rate")),
			Step: span(1, 50).Draw(t, "step") * ms, MaxStep: span(1, 50).Draw(t, "max step") * ms,
			MaxSteps: rapid.IntRange(1, 20).Draw(t, "max steps"),
		}
		l := start(t, config{Policy: p})
		period := p.Rate.Seconds(1)
		for _, work := range rapid.SliceOfN(works, 1, 80).Draw(t, "work") {
			f := l.after(work)
			shortest, longest, total := math.Inf(1), 0.0, 0.0
			for i := range f.SimSteps {
				shortest, longest, total = min(shortest, f.StepAt(i)), max(longest, f.StepAt(i)), total+f.StepAt(i)
			}
			// owed is real time that has been neither simulated nor dropped.
			owed := time.Duration(f.GUI).Seconds() - float64(f.Sim) - f.Totals.Dropped.Seconds()
			ok := f.SimSteps <= p.MaxSteps && math.Abs(total-f.SimDt) < 1e-9
			switch p.Kind {
			case timemanager.Capped:
				ok = ok && f.SimSteps > 0 && shortest == longest && math.Abs(longest-p.Step.Seconds()) < 1e-12 &&
					f.State().Sim+f.Totals.Dropped == time.Duration(f.AsyncTic)*p.Step
			case timemanager.Uncapped:
				ok = ok && longest <= p.MaxStep.Seconds()+1e-12 && longest-shortest < 0.0011 && owed > -1e-9 &&
					owed < 0.001
			case timemanager.Fixed:
				ok = ok && (f.SimSteps == 0 || shortest == period && longest == period) && owed > -period/2-1e-6 &&
					owed < 1.5*period+1e-6
			default:
				ok = ok && f.SimSteps <= 1 && longest <= 1 && math.Abs(owed) < 1e-9
			}
			if !ok {
				t.Fatalf("steps from %v to %v, %v owed: %+v", shortest, longest, owed, f)
			}
		}
	})
}

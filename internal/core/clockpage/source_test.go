package clockpage

import (
	"context"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

// A lone is a lone session on a scripted clock.
type lone struct {
	*featuretest.Session
	*Source
	host *scripted.Host
}

func startLone(t *testing.T, settings ...string) *lone {
	t.Helper()
	l := &lone{host: scripted.New(time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC))}
	declare := func(_ *props.Tree, sim *conductor.Conductor) feature.Start {
		return func(_ context.Context, env *feature.Env) error {
			l.Source = NewSource(env, sim)
			return nil
		}
	}
	var err error
	if l.Session, err = featuretest.Start(t, l.host, settings, featuretest.Conducted(declare)); err != nil {
		t.Fatal(err)
	}
	return l
}

func sameSim(got Time, f *timemanager.Frame) bool { return (got.Sim - f.State().Sim).Abs() <= 1 }

// A reader on a frame's tick usually reads before the session has run that frame.
func TestSimTimeToldAheadOfAFrameIsTheFrames(t *testing.T) {
	proptest.Check(t, func(r *rapid.T) {
		l := startLone(t, clockprops.ModelHz+"="+rapid.SampledFrom([]string{"120", "240", "120000/1001"}).Draw(r, "hz"))
		defer l.Close()
		f := l.Frame()
		for range 40 {
			write := rapid.SampledFrom([][2]string{
				{}, {}, {"/sim/freeze/clock", "true"}, {"/sim/freeze/clock", "false"},
				{"/sim/speed-up", "0"}, {"/sim/speed-up", "0.37"}, {"/sim/speed-up", "8"},
				{conductor.CommandPath, "pause"}, {conductor.CommandPath, "resume"}, {conductor.CommandPath, "speed 2"},
			}).Draw(r, "write")
			if write[0] != "" {
				l.Set(write[0], write[1])
			}
			l.host.Sleep(time.Duration(float64(f.Stride)*1e9/f.ModelRate.Float()) + 2 - f.Remainder)
			ahead := l.Now()
			f = l.Frame()
			after := l.Now()
			if ahead.Tick != f.Tick || !sameSim(ahead, &f) || !sameSim(after, &f) || after.Paused != f.Paused ||
				after.Speed != f.Speed || after.Date.Time().Sub(f.Date()).Abs() > 1 {
				r.Fatalf("before the frame %+v, after it %+v, but the frame is %+v", ahead, after, f)
			}
		}
	})
}

func TestStepsResetsAndPlansShow(t *testing.T) {
	l := startLone(t)
	if got := l.Now(); !got.Paused || got.Sim != 0 {
		t.Errorf("before frame 0: %+v", got)
	}
	l.Frame()
	l.Set(conductor.CommandPath, "pause")
	l.Set(conductor.CommandPath, "reset --to 5")
	l.Set(conductor.CommandPath, "step 60")
	l.Set(conductor.CommandPath, "resume --at +200ms --until 5.6")
	l.Frame()
	for _, want := range []string{"1 5.5s true", "1 5.55s false", "1 5.6s true"} {
		got := l.Now()
		if text := fmt.Sprint(got.Run, got.Sim, got.Paused); text != want {
			t.Errorf("got %s, want %s", text, want)
		}
		l.host.Sleep(235 * time.Millisecond) // No frame runs meanwhile.
	}
}

func TestAStalledLoopStopsSimTimeAtTheCap(t *testing.T) {
	l := startLone(t)
	l.Frame()
	l.host.Sleep(10 * time.Second)
	ahead := l.Now()
	if f := l.Frame(); ahead.Sim != time.Second || !sameSim(ahead, &f) {
		t.Errorf("told %v, and the frame has %v", ahead.Sim, f.Sim)
	}
}

func TestSimTimeSurvivesRenumberedTicks(t *testing.T) {
	for name, change := range map[string]func(*lone){
		"a jump forwards":  func(l *lone) { l.Clock.Jump(time.Hour) },
		"a jump backwards": func(l *lone) { l.Clock.Jump(-time.Hour) },
		"a higher rate":    func(l *lone) { l.Set(clockprops.ModelHz, "240") },
		"a lower rate":     func(l *lone) { l.Set(clockprops.ModelHz, "60") },
		"another policy":   func(l *lone) { l.Set("/sim/time/policy/kind", "variable") },
	} {
		t.Run(name, func(t *testing.T) {
			l := startLone(t)
			l.Frame()
			f := l.Frame()
			change(l)
			for range 4 {
				if got := l.Now(); !sameSim(got, &f) || got.Steady != l.Clock.Now() {
					t.Fatalf("after frame %d at %v s: %+v", f.Number, f.Sim, got)
				}
				f = l.Frame()
			}
		})
	}
}

func TestTheCourseFollowsASteeredClock(t *testing.T) {
	proptest.Check(t, func(r *rapid.T) {
		wrong := rapid.IntRange(-1000, 1000).Draw(r, "error")
		l := startLone(t, fmt.Sprint("/sim/time/rehearsal/clock-error-ppm=", wrong))
		defer l.Close()
		slew := time.Duration(rapid.IntRange(-2e6, 2e6).Draw(r, "slew"))
		ppm := rapid.Float64Range(-2000, 2000).Draw(r, "ppm")
		l.Clock.Steer(ppm, slew, rapid.Float64Range(0, 1000).Draw(r, "slewPPM"))
		l.host.Sleep(time.Duration(rapid.IntRange(0, 1e9).Draw(r, "before")))
		var v view
		l.take(&v)
		l.host.Sleep(time.Duration(rapid.IntRange(0, 2e9).Draw(r, "after")))
		_, mono := l.host.Now()
		if off := v.SteadyAt(int64(mono)).Sub(l.Clock.Now()); off.Abs() > 6 {
			r.Fatalf("the snapshot is %v off the clock", off)
		}
	})
}

func TestStateAndBoundAreTheStandings(t *testing.T) {
	l := startLone(t)
	for _, c := range []struct {
		standing feature.Standing
		bound    time.Duration // a second later
	}{
		{feature.Standing{Sync: "free"}, 0},
		{feature.Standing{Sync: "acquiring"}, UnknownBound},
		{feature.Standing{Sync: "locked", ErrorBound: 700, GrowthPPM: 15}, 15_700},
		{feature.Standing{Sync: "holdover", Reference: true, ErrorBound: time.Hour}, time.Hour},
	} {
		l.UpdateStanding(func(s *feature.Standing) { *s = c.standing })
		var v view
		l.take(&v)
		if state, bound := SyncStates[v.Sync], v.At(v.Host+billion).Bound; state != c.standing.Sync || bound != c.bound {
			t.Errorf("%+v shows as %s within %v", c.standing, state, bound)
		}
	}
}

func TestNowDoesNotAllocate(t *testing.T) {
	l := startLone(t)
	l.Frame()
	if allocations := testing.AllocsPerRun(100, func() { l.Now() }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

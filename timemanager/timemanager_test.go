package timemanager_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

func TestUnthrottledStepsAndRemainder(t *testing.T) {
	l := start(t, config{})
	if f := l.first; f.Number != 0 || f.Steps != 0 || f.SimSteps != 0 || f.Steady != 43200 {
		t.Errorf("frame 0: %+v", f)
	}
	if f := l.after(15 * ms); l.tick(f) != 1 || f.Steps != 1 || f.Remainder != 6_666_666 || f.Late != 0 {
		t.Errorf("frame 1: %+v", f)
	}
	l.set(func(c *config) { c.Paused = true })
	if f := l.after(20 * ms); l.tick(f) != 4 || f.Steps != 3 || f.Dt != 0.025 || f.SimDt != 0 || !f.Paused {
		t.Errorf("frame 2: %+v", f)
	}
}

func TestOneLateFrameDoesNotShiftThePhase(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	for _, want := range []struct {
		work        time.Duration
		tick, steps int64
		late        time.Duration
	}{{5 * ms, 2, 2, 0}, {30 * ms, 5, 3, 13_333_333}, {ms, 6, 1, 0}, {ms, 8, 2, 0}} {
		if f := l.after(want.work); l.tick(f) != want.tick || f.Steps != want.steps || f.Late != want.late {
			t.Errorf("tick %d, %d steps, late %v; want %+v", l.tick(f), f.Steps, f.Late, want)
		}
	}
}

func TestStallOverTheCapStaysOnTheGrid(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	f := l.after(1504 * ms)
	if l.tick(f) != 180 || f.Steps != 120 || f.Remainder != 4*ms || f.Steady != 43201.5 {
		t.Errorf("after the stall: %+v", f)
	}
	if want := (timemanager.Totals{Late: 1, Missed: 89, LostSteps: 60, Rendered: 2}); f.Totals != want {
		t.Errorf("totals %+v, want %+v", f.Totals, want)
	}
	if f = l.after(ms); l.tick(f) != 182 || f.Remainder != 0 {
		t.Errorf("the frame after: %+v", f)
	}
}

func TestCap(t *testing.T) {
	for maxDt, want := range map[time.Duration]int64{1: 1, time.Second / 30: 4, 30 * ms: 3, timemanager.NoCap: 1200} {
		if f := start(t, config{MaxDt: maxDt}).after(10 * time.Second); f.Steps != want ||
			f.Totals.LostSteps != 1200-want {
			t.Errorf("cap %v: %d steps and %d lost, want %d", maxDt, f.Steps, f.Totals.LostSteps, want)
		}
	}
}

func TestSessionsAgreeWheneverTheyStart(t *testing.T) {
	for delay := time.Duration(1); delay < 100*ms; delay += 3_141_592 {
		f := newLoop(t, noon.Add(delay), config{FrameRate: hz(40)}).after(0)
		if waited := f.Instant.Time().Sub(noon) - delay; f.Tick%3 != 0 || f.Remainder != 0 || waited < 0 ||
			waited >= 25*ms {
			t.Fatalf("started %v after noon: tick %d after %v", delay, f.Tick, waited)
		}
	}
}

func TestSpeedUpCarriesTheFraction(t *testing.T) {
	l := start(t, config{FrameRate: hz(120), SpeedUp: 0.3})
	var steps []int
	var f frame
	for range 10 {
		f = l.after(0)
		steps = append(steps, f.SimSteps)
	}
	if want := []int{0, 0, 0, 1, 0, 0, 1, 0, 0, 1}; !slices.Equal(steps, want) || f.Sim != 0.025 {
		t.Errorf("steps %v to %v s, want %v to 0.025", steps, f.Sim, want)
	}
}

func TestSingleStepOnlyWhilePaused(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	l.SingleStep(5)
	if f := l.after(0); f.SimSteps != 2 {
		t.Errorf("running: %d steps", f.SimSteps)
	}
	l.set(func(c *config) { c.Paused = true })
	l.SingleStep(3)
	if first, second := l.after(0), l.after(0); first.SimSteps != 3 || second.SimSteps != 0 {
		t.Errorf("paused: %d steps and then %d", first.SimSteps, second.SimSteps)
	}
}

func TestLateWindowSkipsToTheNextTick(t *testing.T) {
	l := start(t, config{FrameRate: hz(60), LateWindow: 2 * ms})
	if f := l.after(18 * ms); l.tick(f) != 2 || f.Totals.Skipped != 0 {
		t.Errorf("inside the window: %+v", f)
	}
	if f := l.after(20 * ms); l.tick(f) != 6 || f.Late != 0 || f.Steps != 4 || f.Totals.Skipped != 1 {
		t.Errorf("outside the window: %+v", f)
	}
}

// A drowsyHost always wakes late.
type drowsyHost struct{ *scripted.Host }

func (h drowsyHost) Sleep(d time.Duration) { h.Host.Sleep(d + 100*time.Microsecond) }

func TestTightWindowCannotStarveTheLoop(t *testing.T) {
	clock := steadyclock.New(steadyclock.Config{Host: drowsyHost{scripted.New(noon)}})
	tm, err := timemanager.New(config{Clock: clock, FrameRate: hz(60), LateWindow: 1, MaxSkips: 2})
	if err != nil {
		t.Fatal(err)
	}
	for f := range tm.Frames(t.Context()) {
		if f.Number == 5 {
			if f.Steps != 6 || f.Totals.Skipped != 10 {
				t.Errorf("%d steps and %d skips, want 6 and 10", f.Steps, f.Totals.Skipped)
			}
			return
		}
	}
}

func TestLoweringMaxSkipsEndsTheSkipping(t *testing.T) {
	host := &meddlingHost{Host: scripted.New(noon.Add(ms))}
	tm, _ := timemanager.New(config{Clock: steadyclock.New(steadyclock.Config{Host: host}), FrameRate: hz(60),
		LateWindow: 1, MaxSkips: 1000})
	sleeps := 0
	var oversleep func()
	oversleep = func() {
		host.Host.Sleep(ms)
		if sleeps++; sleeps == 10 {
			_ = tm.Update(func(c *config) { c.MaxSkips = 3 })
		}
		if sleeps < 100 {
			host.meddle = oversleep
		}
	}
	host.meddle = oversleep
	if f, _ := tm.Next(t.Context()); f.Totals.Skipped != 9 {
		t.Errorf("%d skips", f.Totals.Skipped)
	}
}

func TestLiveChangesLandOnTheNewGrid(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	for _, c := range []struct {
		change func(*config)
		want   time.Duration
	}{
		{func(c *config) { c.Offset = 4 * ms }, 20_666_667},
		{func(c *config) { c.FrameRate = hz(10) }, 104 * ms},
		{func(c *config) { c.ModelRate, c.FrameRate = hz(50), hz(25) }, 124 * ms},
		{func(c *config) { c.Offset = -70 * ms }, 130 * ms},
	} {
		l.set(c.change)
		if f := l.after(0); f.Instant.Time().Sub(noon) != c.want || f.Remainder != 0 {
			t.Errorf("frame at %v + %v, want %v", f.Instant.Time().Sub(noon), f.Remainder, c.want)
		}
	}
}

// A meddlingHost runs a function in the middle of a wait.
type meddlingHost struct {
	*scripted.Host
	meddle func()
}

func (h *meddlingHost) Sleep(d time.Duration) {
	if meddle := h.meddle; meddle != nil {
		h.meddle = nil
		meddle()
	}
	h.Host.Sleep(d)
}

func TestChangeAndCancelArePromptAt1Hz(t *testing.T) {
	host := &meddlingHost{Host: scripted.New(noon)}
	clock := steadyclock.New(steadyclock.Config{Host: host})
	tm, _ := timemanager.New(config{Clock: clock, FrameRate: hz(1)})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	first, _ := tm.Next(ctx)

	host.meddle = cancel
	if _, err := tm.Next(ctx); err == nil || clock.Now().Sub(first.Instant) != 20*ms {
		t.Errorf("cancelled after %v: %v", clock.Now().Sub(first.Instant), err)
	}
	host.meddle = func() { _ = tm.Update(func(c *config) { c.FrameRate = hz(60) }) }
	if f, _ := tm.Next(t.Context()); f.Instant.Sub(first.Instant) != 50*ms || f.Late != 0 {
		t.Errorf("the new rate began after %v, %v late", f.Instant.Sub(first.Instant), f.Late)
	}
}

func TestBadSettingsChangeNothing(t *testing.T) {
	l := start(t, config{})
	for want, change := range map[string]func(*config){
		"SpeedUp":     func(c *config) { c.SpeedUp = math.NaN() },
		"ModelRate":   func(c *config) { c.ModelRate = hz(10_001) },
		"Offset":      func(c *config) { c.Offset = time.Second + 1 },
		"modifier":    func(c *config) { c.TimeModifier = 2 },
		"millisecond": func(c *config) { c.Policy.Step = 1500 * time.Microsecond },
	} {
		err := l.Update(func(c *config) { c.Paused = true; change(c) })
		if err == nil || !strings.Contains(err.Error(), want) || l.Config().Paused {
			t.Errorf("%s: %v, paused %v", want, err, l.Config().Paused)
		}
	}
}

func TestClocksDoNotWrapAtMidnight(t *testing.T) {
	l := newLoop(t, noon.Add(12*time.Hour-time.Second), config{FrameRate: hz(1), MPOffset: -250 * ms})
	for _, want := range []float64{86399, 86400, 86401} {
		if f := l.after(0); f.Steady != want || float64(f.MP) != want-0.25 {
			t.Errorf("steady %v and MP %v, want %v", f.Steady, f.MP, want)
		}
	}
}

func TestWallClockStepIsOnlyDrift(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	l.host.StepWall(-time.Hour)
	if f := l.after(0); l.tick(f) != 2 || f.Steps != 2 || f.Drift != time.Hour {
		t.Errorf("%+v", f)
	}
}

func TestJumpIsMarkedAndCausesNoBurst(t *testing.T) {
	for _, jump := range []time.Duration{time.Hour, -time.Hour} {
		l := start(t, config{FrameRate: hz(60)})
		l.clock.Jump(jump)
		f := l.after(0)
		if !f.Resync || f.Steps != 2 || f.Instant.Sub(l.first.Instant) != jump+16_666_667 || f.AsyncTic != 1 ||
			l.after(0).Resync {
			t.Errorf("jump of %v: %+v", jump, f)
		}
	}
}

func TestAYearHasNoError(t *testing.T) {
	const year = 365 * 24 * time.Hour
	ntsc, _ := steadyclock.NewRate(60000, 1001)
	for rate, ticks := range map[steadyclock.Rate]int64{hz(120): 3_784_320_000, ntsc: 1_890_269_730} {
		l := newLoop(t, time.Unix(1001*1_770_000, 0), config{ModelRate: rate, MaxDt: timemanager.NoCap, SpeedUp: 0.7})
		l.first = l.after(0)
		var f frame
		var steps, simSteps int64
		for left := year; left > 0; left -= 61_234_567_891 {
			f = l.after(min(left, 61_234_567_891))
			steps, simSteps = steps+f.Steps, simSteps+int64(f.SimSteps)
		}
		if steps != ticks || simSteps != ticks*7/10 || f.Start().Sub(l.first.Instant) != year || f.Drift != 0 {
			t.Errorf("%v Hz: %d steps and %d sim steps in %v", rate, steps, simSteps, f.Start().Sub(l.first.Instant))
		}
	}
}

func TestFrameRateAndWorstFrame(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	f := l.after(50 * ms)
	for time.Duration(f.GUI) < time.Second {
		f = l.after(ms)
	}
	if f.PerSecond != 58 || f.Longest != 50*ms || f.Waited != 15_666_666 {
		t.Errorf("%d frames, the longest %v, waited %v", f.PerSecond, f.Longest, f.Waited)
	}
}

func TestHooksFireOnTheirOwnTicks(t *testing.T) {
	l := newLoop(t, noon, config{FrameRate: hz(30)})
	var ticks, between []int64
	remove := l.Every(hz(40), func(f *frame) {
		tick := int64(f.Tick % 120)
		if ticks = append(ticks, tick); f.Between {
			between = append(between, tick)
		}
	})
	for range 4 {
		l.after(0)
	}
	remove()
	l.after(0)
	if !slices.Equal(ticks, []int64{0, 3, 6, 9, 12}) || !slices.Equal(between, []int64{3, 6, 9}) {
		t.Errorf("fired on %v, of which %v between frames", ticks, between)
	}
}

func TestGovernorHoldsSimTimeButNotTheClock(t *testing.T) {
	l := start(t, config{FrameRate: hz(60)})
	l.Govern(func(a *timemanager.Advance) { a.To = timemanager.Position{Steps: min(a.To.Steps, 3)} })
	if a, b, c := l.after(0), l.after(0), l.after(0); a.SimSteps != 2 || b.SimSteps != 1 || c.SimSteps != 0 ||
		c.Steps != 2 {
		t.Errorf("sim steps %d, %d, %d", a.SimSteps, b.SimSteps, c.SimSteps)
	}
}

func TestOtherGoroutinesMaySteer(t *testing.T) {
	l := start(t, config{FrameRate: hz(120)})
	var others sync.WaitGroup
	for n := range int64(3) {
		others.Go(func() {
			for i := range int64(200) {
				_ = l.Update(func(c *config) { c.ModelRate, c.SpeedUp = hz(100+i), float64(1+n) })
				l.Every(hz(10), func(*frame) {})()
				l.SingleStep(int(l.AsyncTic() % 2))
			}
		})
	}
	last := l.first
	for range 2000 {
		f := l.after(0)
		if f.Instant < last.Instant || f.Sim < last.Sim {
			t.Fatalf("went back from %+v to %+v", last, f)
		}
		last = f
	}
	others.Wait()
}

func TestNoPolicyAllocates(t *testing.T) {
	for kind := range timemanager.Variable + 1 {
		l := start(t, config{FrameRate: hz(60), SpeedUp: 1.5, Policy: policy{Kind: kind}})
		l.Every(hz(120), func(*frame) {})
		l.Govern(func(*timemanager.Advance) {})
		if n := testing.AllocsPerRun(200, func() { l.after(7 * ms) }); n != 0 {
			t.Errorf("%v: %v allocations a frame", kind, n)
		}
	}
}

func TestWarmersRunOnlyJustBeforeADeadline(t *testing.T) {
	l := start(t, config{FrameRate: hz(10)})
	var at []time.Duration
	l.Warm(func() { at = append(at, l.clock.Now().Sub(l.first.Instant)) })
	// The scripted waiter wakes every 20 ms: 1 ms, 10 ms and 50 µs before these deadlines.
	for _, work := range []time.Duration{19 * ms, 10 * ms, 19950 * time.Microsecond} {
		if f := l.after(work); f.Late != 0 {
			t.Errorf("frame %d was %v late", f.Number, f.Late)
		}
	}
	if !slices.Equal(at, []time.Duration{99 * ms}) {
		t.Errorf("warmed at %v", at)
	}
}

func TestASpeedThatWouldRoundToZeroIsRefused(t *testing.T) {
	for c, valid := range map[config]bool{
		{SpeedUp: 1e-10}: false, {SpeedUp: 1e-8, Timescale: 0.01}: false, {SpeedUp: 1e-9}: true,
		{SpeedUp: 1e-10, Timescale: 10}: true,
	} {
		if err := c.Validate(); (err == nil) != valid {
			t.Errorf("%g times %g: %v", c.SpeedUp, c.Timescale, err)
		}
	}
}

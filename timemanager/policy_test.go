package timemanager_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

const us = time.Microsecond

var (
	capped   = policy{Kind: timemanager.Capped}
	uncapped = policy{Kind: timemanager.Uncapped}
	fixed    = policy{Kind: timemanager.Fixed}
	variable = policy{Kind: timemanager.Variable}
)

// lengths returns a frame's steps in whole milliseconds.
func lengths(f frame) []int {
	var all []int
	for i := range f.SimSteps {
		all = append(all, int(math.Round(f.StepAt(i)*1000)))
	}
	return all
}

func times(n, length int) []int { return slices.Repeat([]int{length}, n) }

func TestDarkModCases(t *testing.T) {
	for name, c := range map[string]struct {
		cfg     config
		elapsed time.Duration
		want    []int
		dropped time.Duration
	}{
		"3 tics":               {config{Policy: capped}, 50 * ms, times(3, 16), 0},
		"25 tics":              {config{Policy: capped}, 417 * ms, times(10, 16), 240 * ms},
		"waits for a tic":      {config{Policy: capped}, 0, times(1, 16), 0},
		"timescale 2":          {config{Policy: capped, Timescale: 2}, 33_334 * us, times(4, 16), 0},
		"capped modifier":      {config{Policy: capped, TimeModifier: 2}, 50 * ms, times(3, 32), 0},
		"17 ms":                {config{Policy: uncapped}, 17 * ms, []int{17}, 0},
		"18 ms":                {config{Policy: uncapped}, 18 * ms, []int{9, 9}, 0},
		"100 ms":               {config{Policy: uncapped}, 100 * ms, []int{16, 17, 17, 16, 17, 17}, 0},
		"170 ms":               {config{Policy: uncapped}, 170 * ms, times(10, 17), 0},
		"171 ms":               {config{Policy: uncapped}, 171 * ms, times(10, 17), ms},
		"5 s":                  {config{Policy: uncapped}, 5000 * ms, times(10, 17), 4830 * ms},
		"modifier 0.5":         {config{Policy: uncapped, TimeModifier: 0.5}, 35 * ms, []int{5, 6, 6}, 0},
		"modifier 0.7":         {config{Policy: uncapped, TimeModifier: 0.7}, 10 * ms, []int{7}, 0},
		"modifier 0.05":        {config{Policy: uncapped, TimeModifier: 0.05}, 60 * ms, []int{1, 1, 1}, 0},
		"modifier 0.1":         {config{Policy: uncapped, TimeModifier: 0.1}, 4 * ms, nil, 0},
		"capped modifier 0.03": {config{Policy: capped, TimeModifier: 0.03}, 50 * ms, []int{1}, 0},
		"under a ms":           {config{Policy: uncapped, Timescale: 0.1}, 4 * ms, nil, 0},
		"steps of 5 ms": {config{Policy: policy{Kind: timemanager.Uncapped, MaxStep: 5 * ms}}, 100 * ms,
			times(10, 5), 50 * ms},
		"uncapped timescale": {config{Policy: uncapped, Timescale: 2}, 17 * ms, []int{17, 17}, 0},
	} {
		f := start(t, c.cfg).after(c.elapsed)
		sum := 0
		for _, length := range c.want {
			sum += length
		}
		if !slices.Equal(lengths(f), c.want) || f.Totals.Dropped != c.dropped ||
			f.State().Sim != time.Duration(sum)*ms {
			t.Errorf("%s: steps %v to %v s with %v dropped, want %v and %v", name, lengths(f), f.Sim, f.Totals.Dropped,
				c.want, c.dropped)
		}
	}
}

func TestCappedRunsFourPercentSlow(t *testing.T) {
	l := start(t, config{Policy: capped})
	var f frame
	for range 600 {
		f = l.after(ms)
	}
	if time.Duration(f.GUI) != 10*time.Second || f.Sim != 9.6 || f.GameTick != 600 {
		t.Errorf("%v s of game in %v", f.Sim, time.Duration(f.GUI))
	}
}

func TestAsyncTicsKeepTheirRateThroughChanges(t *testing.T) {
	for name, change := range map[string]func(c *config, frame int){
		"a ramp":            func(c *config, frame int) { c.Timescale = 1 - float64(frame)/1200 },
		"a wobble":          func(c *config, frame int) { c.Timescale = 1 + math.Sin(float64(frame))/100 },
		"in and out":        func(c *config, frame int) { c.SpeedUp = []float64{1, 0.37, 1, 2.9}[frame%4] },
		"stops":             func(c *config, frame int) { c.SpeedUp = float64(frame % 2) },
		"a drifting offset": func(c *config, frame int) { c.Offset = time.Duration(frame) * 1100 * us },
	} {
		l := start(t, config{Policy: capped})
		due := 0.0
		elapse := func(since time.Duration) time.Duration {
			now, c := l.clock.Now().Sub(l.first.Instant), l.Config()
			due += (now - since).Seconds() * 60 * c.SpeedUp * c.Timescale
			return now
		}
		for frame, at := 0, time.Duration(0); frame < 600; frame++ {
			l.host.Sleep(ms) // A change takes hold when the frame's work ends.
			at = elapse(at)
			l.set(func(c *config) { change(c, frame) })
			f := l.after(0)
			if at = elapse(at); math.Abs(float64(f.AsyncTic)-due) > 1.5 || f.Late > ms {
				t.Fatalf("%s: frame %d has tic %d where %.1f are due, and is %v late", name, frame, f.AsyncTic, due,
					f.Late)
			}
		}
	}
}

func TestAsyncTicsReturnToTheSharedGridAtRealTime(t *testing.T) {
	l := start(t, config{Policy: capped, ModelRate: hz(60)})
	for _, scale := range []float64{0.37, 1.9, 1, 1} {
		l.set(func(c *config) { c.Timescale = scale })
		l.after(ms)
	}
	if f := l.after(ms); f.Remainder != 0 || f.SimSteps != 1 {
		t.Errorf("%+v", f)
	}
}

func TestAStopAfterALongFrameDoesNotCountAsLateness(t *testing.T) {
	l := start(t, config{Policy: capped, ModelRate: hz(60)})
	l.set(func(c *config) { c.SpeedUp = 0.001 })
	if f := l.after(50 * ms); f.Late != 50*ms-16_666_667 {
		t.Errorf("%v late", f.Late)
	}
}

func TestUncappedCarriesTheFraction(t *testing.T) {
	l := start(t, config{Policy: uncapped})
	if got := slices.Concat(lengths(l.after(6944*us)), lengths(l.after(6944*us)),
		lengths(l.after(6944*us))); !slices.Equal(got, []int{6, 7, 7}) {
		t.Errorf("steps %v", got)
	}
}

func TestUncappedIsExactAfterTwentyHoursAt300Hz(t *testing.T) {
	l := start(t, config{Policy: uncapped})
	before := l.after(20 * time.Hour)
	var f frame
	for range 3000 {
		f = l.after(0)
	}
	if passed := time.Duration(f.GUI - before.GUI); passed != 3000*3_333_334 ||
		f.State().Sim-before.State().Sim != 10*time.Second {
		t.Errorf("%v of game in %v", f.State().Sim-before.State().Sim, passed)
	}
}

func TestAsyncTicsGoOnWhileAFrameIsStuck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tm, err := timemanager.New(config{
			Clock: steadyclock.New(steadyclock.Config{Host: scripted.Synctest()}), Policy: capped, Paused: true,
		})
		if err != nil {
			t.Fatal(err)
		}
		begin := time.Now()
		if _, err := tm.Next(t.Context()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Until(begin.Add(time.Second)))
		seen := []timemanager.AsyncTic{tm.AsyncTic()}
		for n := range tm.AsyncTics(t.Context()) {
			seen = append(seen, n)
			if len(seen) == 4 {
				break
			}
		}
		if !slices.Equal(seen, []timemanager.AsyncTic{60, 61, 62, 63}) || time.Since(begin) != 1050*ms {
			t.Errorf("saw %v after %v", seen, time.Since(begin))
		}
	})
}

func TestAsyncTicsLeaveAScriptedClockAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := start(t, config{})
		var seen atomic.Int64
		go func() {
			for n := range l.AsyncTics(t.Context()) {
				seen.Store(int64(n))
			}
		}()
		time.Sleep(time.Second)
		if moved := l.clock.Now().Sub(l.first.Instant); moved != 0 || seen.Load() != 0 {
			t.Fatalf("the clock moved by %v, to tic %d", moved, seen.Load())
		}
		l.after(50 * ms)
		time.Sleep(time.Second)
		if seen.Load() != 3 {
			t.Errorf("tic %d after 50 ms", seen.Load())
		}
		t.Cleanup(func() { time.Sleep(time.Second) }) // The goroutine must wake to see the context end.
	})
}

func TestWhatHoldsAndScalesEachClock(t *testing.T) {
	type clocks struct {
		sim, gui, play time.Duration
		ticks, tics    int
		stopped        int
	}
	const passed = 50 * ms
	for name, c := range map[string]struct {
		cfg  config
		want clocks
	}{
		"running":   {config{}, clocks{48 * ms, passed, passed, 3, 3, 0}},
		"paused":    {config{Paused: true}, clocks{0, passed, passed, 0, 3, 0}},
		"menu":      {config{Menu: true}, clocks{0, passed, 0, 0, 3, 0}},
		"stop time": {config{StopTime: true}, clocks{0, passed, passed, 0, 3, 3}},
		"timescale": {config{Timescale: 2}, clocks{96 * ms, passed, passed, 6, 6, 0}},
		"speed-up":  {config{SpeedUp: 2}, clocks{96 * ms, passed, passed, 6, 6, 0}},
		"modifier":  {config{TimeModifier: 2}, clocks{96 * ms, passed, passed, 3, 3, 0}},
	} {
		c.cfg.Policy = capped
		f := start(t, c.cfg).after(passed)
		if got := (clocks{f.State().Sim, time.Duration(f.GUI), time.Duration(f.Play), int(f.GameTick), int(f.AsyncTic),
			f.StoppedSteps}); got != c.want {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}

func TestNoBacklogBuildsWhileHeld(t *testing.T) {
	for kind := range timemanager.Variable + 1 {
		l := start(t, config{FrameRate: hz(60), Policy: policy{Kind: kind}, Menu: true})
		l.after(time.Minute)
		l.set(func(c *config) { c.Menu = false })
		if f := l.after(0); f.Sim < 0.016 || f.Sim > 0.017 {
			t.Errorf("%v: %v s after the menu", kind, f.Sim)
		}
	}
}

func TestNoBurstAfterALongSetUp(t *testing.T) {
	for kind := range timemanager.Variable + 1 {
		l := newLoop(t, noon, config{FrameRate: hz(60), Policy: policy{Kind: kind}})
		if first, second := l.after(time.Minute), l.after(0); first.SimSteps != 0 || first.Slow || second.Sim > 0.017 ||
			second.Slow {
			t.Errorf("%v: %d steps, and then %v s", kind, first.SimSteps, second.Sim)
		}
	}
}

// calls runs a Loop through frames of those lengths and returns its callbacks in order.
func calls(l *loop, works ...time.Duration) string {
	var log []string
	note := func(name string) func() { return func() { log = append(log, name) } }
	timemanager.Loop{
		Update:     func(step float64) { log = append(log, fmt.Sprintf("update(%.0f)", step*1000)) },
		Stopped:    func(float64) { note("stopped")() },
		Render:     func(alpha float64) { log = append(log, fmt.Sprintf("render(%.2f)", alpha)) },
		PostRender: note("post"), Overloaded: note("overloaded"),
	}.Run(func(yield func(frame) bool) {
		for _, work := range works {
			yield(l.after(work))
		}
	})
	return strings.Join(log, " ")
}

func TestLoopCallbacks(t *testing.T) {
	at50 := policy{Kind: timemanager.Fixed, Rate: hz(50), MaxDrops: 2}
	for name, c := range map[string]struct {
		cfg   config
		works []time.Duration
		want  string
	}{
		"fixed interpolates": {config{Policy: at50}, []time.Duration{5 * ms, 10 * ms, 10 * ms},
			"render(0.25) post render(0.75) post update(20) render(0.25) post"},
		"fixed catches up": {config{Policy: at50}, []time.Duration{60 * ms, 20 * ms},
			"update(20) update(20) update(20) update(20) render(0.00) post"},
		"variable counts time once": {config{Policy: variable}, []time.Duration{40 * ms, 10 * ms},
			"update(40) update(10) render(0.00) post"},
		"a render is forced": {
			config{Policy: policy{Kind: timemanager.Variable, MaxDrops: 2}}, slices.Repeat([]time.Duration{30 * ms}, 4),
			"update(30) update(30) update(30) overloaded render(0.00) post update(30)",
		},
		"stop time": {config{Policy: at50, StopTime: true}, []time.Duration{20 * ms}, "stopped render(0.00) post"},
	} {
		if got := calls(start(t, c.cfg), c.works...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestSlowFramesAreCounted(t *testing.T) {
	l := start(t, config{Policy: fixed})
	if f := l.after(40 * ms); !f.Slow || f.Render || f.Totals.DroppedRenders != 1 || f.Totals.Rendered != 1 {
		t.Errorf("slow: %+v", f)
	}
	if f := l.after(16 * ms); f.Slow || !f.Render || f.Totals.Rendered != 2 {
		t.Errorf("recovered: %+v", f)
	}
}

func TestDroppingTimeIsRunningSlowly(t *testing.T) {
	if f := start(t, config{Policy: fixed, FrameRate: hz(60), SpeedUp: 20}).after(0); !f.Slow || !f.Render ||
		f.Totals.Dropped == 0 {
		t.Errorf("%+v", f)
	}
}

func TestSlowMotionDoesNotStopTheCappedLoop(t *testing.T) {
	if f := start(t, config{Policy: capped, Timescale: 0.01}).after(0); time.Duration(f.GUI) != 250*ms ||
		f.SimSteps != 0 {
		t.Errorf("%+v", f)
	}
}

func TestVsyncJitterGivesOneStepAFrame(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		l := start(t, config{Policy: fixed})
		for n := range time.Duration(2000) {
			vsync := l.first.Instant.Add((n+1)*time.Second/60 + time.Duration(random.Int64N(int64(2*ms))) - ms)
			if f := l.after(vsync.Sub(l.clock.Now())); f.SimSteps != 1 || f.Slow {
				t.Fatalf("seed %d, frame %d: %d steps, slow %v", seed, f.Number, f.SimSteps, f.Slow)
			}
		}
	}
}

func TestAScreenSlightlyOffRateGetsSingleCorrections(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	l := start(t, config{Policy: fixed})
	count := map[int]int{}
	for n := range time.Duration(10_000) {
		vsync := l.first.Instant.Add((n+1)*1001*time.Second/60_000 + time.Duration(random.Int64N(int64(2*ms))) - ms)
		count[l.after(vsync.Sub(l.clock.Now())).SimSteps]++
	}
	if count[0] != 0 || count[2] < 9 || count[2] > 10 {
		t.Errorf("frames by their steps at 59.94 Hz: %v", count)
	}
}

func TestRestoreKeepsTheFractionOfAStep(t *testing.T) {
	var state timemanager.State
	for range 10 {
		l := newLoop(t, noon, config{FrameRate: hz(60), SpeedUp: 0.3})
		if err := l.Restore(state); err != nil {
			t.Fatal(err)
		}
		l.after(0)
		f := l.after(0)
		state = f.State()
	}
	if state.Sim != 50*ms || state.GameTick != 6 {
		t.Errorf("%+v", state)
	}
}

func TestRestoreCausesNoBurst(t *testing.T) {
	saved := timemanager.State{Sim: 90 * time.Second, GameTick: 5400, Play: timemanager.PlayTime(2 * time.Minute)}
	for kind := range timemanager.Variable + 1 {
		l := start(t, config{FrameRate: hz(60), Policy: policy{Kind: kind}})
		if err := l.Restore(saved); err != nil {
			t.Fatal(err)
		}
		if f := l.after(30 * time.Second); f.SimSteps != 0 || f.State() != saved {
			t.Errorf("%v: %d steps to %+v", kind, f.SimSteps, f.State())
		}
		if f := l.after(0); f.Sim < 90.016 || f.Sim > 90.017 {
			t.Errorf("%v: then %v s", kind, f.Sim)
		}
	}
	if err := start(t, config{}).Restore(timemanager.State{Sim: -1}); err == nil {
		t.Error("a negative clock was accepted")
	}
}

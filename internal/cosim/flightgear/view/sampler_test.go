package view

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

var grid = steadyclock.Grid{Rate: steadyclock.Hz(120)}

const (
	firstTick = 200_000_000_000
	delay     = 6 // ticks
)

// A bench is a view with one value, which is 1000 times the run plus the step.
type bench struct {
	sampler
	history history
	state   simtime.State
	// made is the next row. While cut is set, none arrives.
	made           row
	cut, replaying bool
}

func newBench(speed float64) *bench {
	b := &bench{state: simtime.State{Tick: firstTick, Speed: timemanager.SpeedOf(speed)}}
	b.delay, b.histories = 50*time.Millisecond, []*history{&b.history}
	b.history.setPaths([]string{"/x"}, make([]props.Value, 1))
	b.frame(0)
	return b
}

// frame runs one that comes some ticks after the last, with changes on its tick. It returns what that frame shows.
func (b *bench) frame(ticks steadyclock.Tick, changes ...simtime.Change) Sample {
	b.state = b.state.Advance(b.state.Tick + ticks)
	for _, c := range changes {
		b.state = b.state.Apply(c, 0, grid.Rate)
	}
	b.follow(grid, []simtime.Segment{b.state.Segment()}, false, b.replaying)
	shown := b.at(b.state.Tick)
	if b.made.run != b.state.Run {
		b.made = row{run: b.state.Run, step: float64(b.state.Start.Steps)}
	}
	for ; !b.cut && b.made.step <= float64(b.state.At.Steps); b.made.step++ {
		b.history.add(b.made.run, b.made.step, []props.Value{props.Of(1000*float64(b.made.run) + b.made.step)})
	}
	return shown
}

func (b *bench) at(tick steadyclock.Tick) (s Sample) {
	b.sample(grid.Instant(tick), &s)
	return s
}

func (b *bench) run(frames int) (last Sample) {
	for range frames {
		last = b.frame(2)
	}
	return last
}

func expect(t *testing.T, what string, s Sample, value float64, quality Quality) {
	t.Helper()
	if got := s.Value("/x").Float(); math.Abs(got-value) > 1e-9 || s.Quality != quality {
		t.Fatalf("%s: the view shows %v with quality %d, not %v with %d", what, got, s.Quality, value, quality)
	}
	if value >= 0 && math.Abs(math.Remainder(s.Sim*120-value, 1000)) > 1e-6 {
		t.Fatalf("%s: the view shows %v, and calls it step %v", what, value, s.Sim*120)
	}
}

func speed(x float64) simtime.Change {
	return simtime.Change{Kind: simtime.SetSpeed, Speed: timemanager.SpeedOf(x)}
}

func paused(on bool) simtime.Change { return simtime.Change{Kind: simtime.SetPaused, Paused: on} }

func TestEverySpeedMovesEvenlyWithoutExtrapolating(t *testing.T) {
	for _, x := range []float64{0.01, 0.3, 0.999, 1, 1.5, 4, 100} {
		b := newBench(x)
		b.run(100)
		for range 300 {
			shown := b.frame(2)
			ticks := float64(b.state.Tick - firstTick - delay)
			expect(t, "this frame", shown, ticks*x-max(0, 1-x), Interpolated)
			expect(t, "the next frame, ahead of time", b.at(b.state.Tick+2), (ticks+2)*x-max(0, 1-x), Interpolated)
		}
		if most := 4 + (delay+2)*x; float64(b.history.count) > most {
			t.Errorf("at speed %v the history keeps %d rows", x, b.history.count)
		}
	}
}

func TestAnInstantBetweenTicks(t *testing.T) {
	b := newBench(1)
	b.run(10)
	var s Sample
	b.sample(grid.Instant(b.state.Tick).Add(2500*time.Microsecond), &s)
	if got := s.Value("/x").Float(); math.Abs(got-14.3) > 1e-6 || math.Abs(s.Sim-14.3/120) > 1e-8 {
		t.Errorf("the view shows %v at sim time %v", got, s.Sim)
	}
}

func TestTheDelayIsRoundedUpToTicks(t *testing.T) {
	for ms, ticks := range map[float64]float64{0: 0, 1: 1, 33: 4, 33.3334: 4, 34: 5, 50: 6, 1000: 120} {
		b := newBench(1)
		b.delay = time.Duration(ms * 1e6)
		b.run(100)
		expect(t, b.delay.String(), b.at(b.state.Tick), 200-ticks, Interpolated)
	}
}

func TestAGapIsExtrapolatedBrieflyAndThenStandsStill(t *testing.T) {
	b := newBench(1)
	b.run(50)
	b.cut = true
	expect(t, "the last row", b.run(3), 100, Interpolated)
	for i := range 15 {
		expect(t, "within 250 ms", b.frame(2), 102+2*float64(i), Extrapolated)
	}
	if needs := b.needs(b.state.Tick); needs != 300*time.Millisecond {
		t.Errorf("the gap needs a delay of %v", needs)
	}
	expect(t, "after that", b.run(1), 130, Starved)
	expect(t, "long after", b.run(200), 130, Starved)
	b.frame(2, paused(true))
	expect(t, "in a pause", b.run(10), 130, Starved)
	b.cut = false
	expect(t, "once the rows have come", b.run(2), float64(b.state.At.Steps), Interpolated)
}

func TestAResetIsAJump(t *testing.T) {
	b := newBench(1.25)
	b.run(40)
	b.frame(2, simtime.Change{Kind: simtime.Reset, Steps: 7})
	expect(t, "the old run, until the delay has passed", b.run(2), 100, Interpolated)
	expect(t, "its last tick, after its last row", b.at(b.state.Tick+1), 101.25, Extrapolated)
	expect(t, "the new run", b.run(1), 1007, Interpolated)

	b.cut = true
	b.frame(2, simtime.Change{Kind: simtime.Reset})
	before := b.run(2)
	expect(t, "a run whose model is starting", b.run(5), before.Value("/x").Float(), Interpolated)
	expect(t, "a run without rows", b.run(80), before.Value("/x").Float(), Starved)
}

func TestAPauseSettlesOnItsStepWithoutGoingBack(t *testing.T) {
	for _, x := range []float64{0.05, 0.3, 1, 1.7, 4} {
		for frames := 30; frames < 40; frames++ {
			b := newBench(x)
			last := b.run(frames).Value("/x").Float()
			b.frame(1, paused(true))
			for range 10 {
				now := b.frame(1).Value("/x").Float()
				if now < last {
					t.Fatalf("at speed %v the view went back from %v to %v", x, last, now)
				}
				last = now
			}
			step := float64(b.state.At.Steps)
			expect(t, "paused", b.run(1), step, Interpolated)
			b.frame(2, simtime.Change{Kind: simtime.Step, Steps: 3})
			expect(t, "after single steps", b.run(3), step+3, Interpolated)
		}
	}
}

func TestSingleStepsAreNotExtrapolated(t *testing.T) {
	b := newBench(1)
	b.run(10)
	b.frame(2, paused(true))
	b.cut = true
	b.frame(2, simtime.Change{Kind: simtime.Step, Steps: 500})
	expect(t, "steps that are not done yet", b.run(4), 22, Interpolated)
	expect(t, "steps that do not come", b.run(15), 22, Starved)
}

func TestModelsThatCatchUpWithALeapDoNotStarveTheView(t *testing.T) {
	b := newBench(1)
	b.run(10)
	b.frame(2, paused(true))
	b.cut = true
	b.frame(2, simtime.Change{Kind: simtime.Step, Steps: 5000})
	b.run(3)
	for step := 23.0; step < 200; step++ {
		b.history.add(0, step, []props.Value{props.Of(step)})
		expect(t, "the newest step", b.run(2), step, Interpolated)
	}
}

func TestARewindHoldsStill(t *testing.T) {
	b := newBench(1)
	b.run(100)
	b.frame(2, paused(true))
	b.run(5)
	b.cut, b.replaying = true, true
	b.frame(2, simtime.Change{Kind: simtime.Reset}, simtime.Change{Kind: simtime.Step, Steps: 50})
	for step := range 40 {
		b.history.add(1, float64(step), []props.Value{props.Of(1000.0 + float64(step))})
		b.replaying = step < 30 // The last rows may still be on their way when the rewind ends.
		expect(t, "during the rewind", b.frame(2), 202, Interpolated)
	}
	b.cut = false
	expect(t, "after it", b.run(2), 1050, Interpolated)
}

func TestSimTimeThatJumpsBackReplacesTheRows(t *testing.T) {
	b := newBench(1)
	b.run(100)
	b.state.At.Steps = 20
	b.follow(grid, []simtime.Segment{b.state.Segment()}, true, false)
	b.history.add(0, 20, []props.Value{props.Of(-5.0)})
	expect(t, "the jump", b.at(b.state.Tick), -5, Interpolated)
}

func TestAHistoryIsBounded(t *testing.T) {
	var h history
	for step := range 3000 {
		h.add(0, float64(step), make([]props.Value, MaxPaths))
	}
	if last, _ := h.newest(); h.count*MaxPaths > maxValues || last.step != 2999 {
		t.Errorf("it keeps %d rows, up to step %v", h.count, last.step)
	}
}

// One view has a frame on every tick. The other misses frames, and its rows come late.
func TestViewsAgreeWhateverTheirFrames(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		a, b := newBench(1), newBench(1)
		for range 2000 {
			var changes []simtime.Change
			if random.IntN(25) == 0 {
				choices := []simtime.Change{speed(0.3), speed(1), speed(4), paused(true), paused(false), paused(false)}
				changes = append(changes, choices[random.IntN(len(choices))])
			}
			before := a.at(a.state.Tick).Value("/x").Float()
			shown := a.frame(1, changes...)
			if shown.Value("/x").Float() < before {
				t.Fatalf("seed %d: the view went back from %v to %v", seed, before, shown.Values)
			}
			if behind := a.state.Tick - b.state.Tick; changes != nil || behind == 2 || random.IntN(2) == 0 {
				b.cut = !b.cut && random.IntN(2) == 0
				if other := b.frame(behind, changes...); other.Values[0] != shown.Values[0] || other.Quality != Interpolated {
					t.Fatalf("seed %d: one view shows %+v and the other %+v", seed, shown, other)
				}
			}
		}
	}
}

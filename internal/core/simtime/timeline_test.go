package simtime

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

func running() Timeline {
	first := NewAnchor(Write{ID: ID{Tick: 1000}}, State{Tick: 1000, Speed: timemanager.RealTime})
	return Timeline{Rate: steadyclock.Hz(120), Anchors: []Anchor{first}}
}

// written returns a running timeline with a change every 10 ticks from tick 1010.
func written(changes ...Change) Timeline {
	t := running()
	for i, c := range changes {
		t, _ = t.With(Write{ID{Tick: steadyclock.Tick(1010 + 10*i), Author: uint64(1 + i%2)}, c})
	}
	return t
}

func TestChangesTakeEffectAtTheirTicks(t *testing.T) {
	pause, slow := Change{Kind: SetPaused, Paused: true}, Change{Kind: SetSpeed, Speed: timemanager.SpeedOf(0.25)}
	lease := func(c Ceiling, expires steadyclock.Tick) Change {
		return Change{Kind: SetLease, Ceiling: c, Tick: expires}
	}
	type at = map[steadyclock.Tick]float64
	for name, c := range map[string]struct {
		timeline Timeline
		steps    at
	}{
		"speed, pause and steps": {
			written(slow, pause, Change{Kind: Step, Steps: 7}, Change{Kind: SetPaused}),
			at{999: 0, 1010: 10, 1011: 10.25, 1029: 12.5, 1030: 19.5, 1040: 19.5, 1042: 20},
		},
		"a planned pause at any speed": {
			written(Change{Kind: PauseAt, Steps: 100}, Change{Kind: SetSpeed, Speed: timemanager.SpeedOf(33.3)}),
			at{1022: 86.6, 1023: 100, 9999: 100},
		},
		"a planned resume":    {written(pause, Change{Kind: ResumeAt, Tick: 2000}), at{2000: 10, 2001: 11}},
		"a cancelled resume":  {written(pause, Change{Kind: ResumeAt, Tick: 2000}, pause), at{2001: 10}},
		"a reset":             {written(slow, Change{Kind: Reset, Steps: 3}), at{1019: 12.25, 1020: 3, 1024: 4}},
		"a hold that expires": {written(lease(Hold, 1100)), at{1100: 10, 1101: 11}},
		"models that are lost, and given up": {
			written(Change{Kind: SetLease, Name: "fdm", Tick: 1015}, Change{Kind: Without, Name: "view"}, Change{Kind: Without, Name: "fdm"}),
			at{1015: 15, 1030: 15, 1031: 16},
		},
		"models that are lost, and a reset": {
			written(Change{Kind: SetLease, Name: "fdm", Tick: 1025}, Change{Kind: Reset}), at{1020: 0, 1120: 100},
		},
		"the lower of two ceilings": {
			written(lease(Ceiling{Bounded: true, Fast: true, Steps: 500}, 1500), lease(Ceiling{Bounded: true, Steps: 600}, 1800)),
			at{1010: 500, 1500: 500, 1550: 550, 1800: 600, 1801: 601},
		},
		"a ceiling from the run before": {
			written(lease(Ceiling{Bounded: true, Steps: 600}, 1800), Change{Kind: Reset}), at{1019: 19, 1700: 0},
		},
	} {
		for tick, want := range c.steps {
			if got := c.timeline.At(tick).At; got.Seconds(steadyclock.Hz(1)) != want {
				t.Errorf("%s, tick %d: got %+v, want %v steps", name, tick, got, want)
			}
		}
	}
}

func anyWrite() *rapid.Generator[Write] {
	return rapid.Custom(func(t *rapid.T) Write {
		number := func(name string, most int64) int64 { return rapid.Int64Range(0, most).Draw(t, name) }
		id := ID{Tick: steadyclock.Tick(1001 + number("tick", 200)), Author: uint64(number("author", 3))}
		return Write{id, Change{
			Kind: Kind(1 + number("kind", int64(Without)-1)), Paused: number("paused", 1) == 1,
			Speed: timemanager.Speed(number("speed", 5e9)), Steps: number("steps", 300),
			Tick:    id.Tick + steadyclock.Tick(number("later", 100)),
			Ceiling: Ceiling{Bounded: true, Steps: number("bound", 300), Fast: number("fast", 1) == 1},
		}}
	})
}

func anyWrites(t *rapid.T) []Write {
	return rapid.SliceOfNDistinct(anyWrite(), 1, 12, func(w Write) ID { return w.ID }).Draw(t, "writes")
}

func TestEachWriteCountsOnceInAnyOrderOfArrival(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		writes := anyWrites(t)
		want, _ := running().With(writes...)
		got := running()
		for _, w := range rapid.Permutation(slices.Concat(writes, writes)).Draw(t, "arrivals") {
			got, _ = got.With(w)
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got.Last(), want.Last())
		}
	})
}

func TestSegmentsGiveTheTimelinesSimTime(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		timeline, _ := running().With(anyWrites(t)...)
		plan := timeline.Plan(1000, make([]Segment, 0, 64))
		for tick := steadyclock.Tick(1000); tick < 1400; tick++ {
			for len(plan) > 1 && plan[1].From <= tick {
				plan = plan[1:]
			}
			got, s := plan[0].At, plan[0]
			if !s.Paused {
				got = s.At.After(int64(tick-s.From), s.Speed)
			}
			if got.Steps >= s.Bound {
				got = timemanager.Position{Steps: s.Bound}
			}
			if want := timeline.At(tick); got != want.At || s.Run != want.Run {
				t.Fatalf("tick %d: %+v gives %+v, want %+v", tick, s, got, want)
			}
		}
	})
}

func TestFollowerMakesUpNoMoreThanTheCapAndAllocatesNothing(t *testing.T) {
	var f Follower
	f.Show(View{Timeline: running(), Cap: 120})
	a := timemanager.Advance{Tick: 1000}
	f.Govern(&a, steadyclock.Reading{})
	for _, want := range []int64{120, 240, 300} {
		a = timemanager.Advance{Frame: a.Frame + 1, Tick: 1300, From: a.To}
		if f.Govern(&a, steadyclock.Reading{}); a.To.Steps != want || f.Progress().Behind != 300-want {
			t.Errorf("got %+v, %+v; want %d", a.To, f.Progress(), want)
		}
	}
	if n := testing.AllocsPerRun(10, func() { f.Govern(&a, steadyclock.Reading{}) }); n != 0 {
		t.Errorf("%v allocations a frame", n)
	}
}

func TestAJumpOfTheClockIsNoConvergence(t *testing.T) {
	var f Follower
	f.Show(View{Timeline: running()})
	a := timemanager.Advance{Tick: 1000}
	f.Govern(&a, steadyclock.Reading{})
	f.Show(View{Timeline: running(), Jumped: 10})
	for range 3 {
		a = timemanager.Advance{Frame: a.Frame + 1, Tick: a.Tick + 2, Steps: 2, From: a.To}
		if f.Govern(&a, steadyclock.Reading{Jumped: 10}); f.Progress().Converging || f.Progress().Convergences != 0 {
			t.Errorf("frame %d: %+v", a.Frame, f.Progress())
		}
	}
	if a.To.Steps != 6 {
		t.Errorf("it reached %+v", a.To)
	}
}

func TestFramesThatStayAtTheEndOfTheirRunAreNoConvergence(t *testing.T) {
	var f Follower
	f.Show(View{Timeline: running()})
	a := timemanager.Advance{Tick: 1000}
	f.Govern(&a, steadyclock.Reading{})
	for range 10 {
		a = timemanager.Advance{Frame: a.Frame + 1, Tick: a.Tick + 2, Steps: 2, From: a.To}
		f.Govern(&a, steadyclock.Reading{})
		a.To.Steps = min(a.To.Steps, 4) // So does --steps 4.
	}
	if p := f.Progress(); p.Converging || p.Convergences != 0 {
		t.Errorf("%+v", p)
	}
}

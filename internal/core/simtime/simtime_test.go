package simtime

import (
	"testing"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

func running() Timeline {
	return Timeline{steadyclock.Hz(120), []Anchor{{Version: Version{Tick: 1000}, Speed: timemanager.RealTime}}}
}

func TestChangesTakeEffectAtTheirTicks(t *testing.T) {
	r := NewReplica(1, running())
	for i, c := range []Change{{Kind: SetSpeed, Speed: timemanager.SpeedOf(0.25)}, {Kind: SetPaused, Paused: true}, {Kind: Step, Steps: 7}, {Kind: SetPaused}} {
		r.Write(c)
		r.Flush(1000, steadyclock.Tick(1010+10*i))
	}
	for tick, want := range map[steadyclock.Tick]float64{999: 0, 1010: 10, 1011: 10.25, 1029: 12.5, 1030: 19.5, 1040: 19.5, 1042: 20} {
		if got, _ := r.Timeline().At(tick); got.Seconds(steadyclock.Hz(1)) != want {
			t.Errorf("tick %d: got %+v, want %v steps", tick, got, want)
		}
	}
}

func TestWriteThatTakesEffectLastWinsInEitherOrder(t *testing.T) {
	a, b := NewReplica(1, running()), NewReplica(2, running())
	a.Write(Change{Kind: SetSpeed, Speed: 2})
	b.Write(Change{Kind: SetSpeed, Speed: 3})
	a.Flush(1000, 1021)
	b.Flush(1000, 1020)
	fromA, fromB := a.Timeline(), b.Timeline()
	if a.Merge(fromB, 1001) || !b.Merge(fromA, 1001) || b.Waiting() || b.Timeline().Last().Speed != 2 {
		t.Errorf("they have %+v and %+v", a.Timeline(), b.Timeline())
	}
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

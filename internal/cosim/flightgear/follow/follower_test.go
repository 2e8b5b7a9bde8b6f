package follow

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/timemanager"
)

const step = 1.0 / 120

var kinds = map[string]flightGear{
	"launched":                  {},
	"launched on a wrong clock": {wrong: 250 * time.Millisecond, phase: 7 * time.Millisecond},
	"fast telnet":               {pollEvery: 1, wrong: -2500 * time.Millisecond, phase: 11 * time.Millisecond},
	"slow telnet":               {pollEvery: 12, wrong: time.Second, phase: 2 * time.Millisecond},
}

// standing returns a world that has come to rest in a pause.
func standing(fg flightGear) *world {
	w := newWorld(fg)
	w.paused = true
	w.settle()
	return w
}

func (w *world) findings() (f feature.Findings) {
	f.Step = time.Second / 120
	figures := w.figures()
	figures.judge(&f, "it")
	return f
}

func TestAnySequenceOfCommandsLeavesItLevel(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, func(t *testing.T) {
			proptest.Check(t, func(t *rapid.T) {
				w := standing(kind)
				start := w.lead()
				for _, command := range rapid.SliceOfN(rapid.IntRange(0, 4), 1, 20).Draw(t, "commands") {
					switch command {
					case 0, 1:
						w.paused = command == 0
					case 2:
						w.speed = rapid.SampledFrom([]float64{0.1, 0.5, 1, 2, 4}).Draw(t, "speed")
					case 3:
						w.steps = rapid.Int64Range(1, 300).Draw(t, "steps")
					case 4:
						w.reset(timemanager.SimTime(rapid.IntRange(0, 100).Draw(t, "to")))
					}
					for range rapid.IntRange(1, 40).Draw(t, "frames") {
						w.frame()
					}
				}
				w.paused = true
				w.run(float64(2 + 3*kind.pollEvery))
				if off := w.lead() - start; math.Abs(off) > 2*frameLength || len(w.events) > 0 || !w.fg.wasFrozen {
					t.Fatalf("it is %.1f ms ahead; events %v; frozen %v", off*1000, w.events, w.fg.wasFrozen)
				}
			})
		})
	}
}

func TestASingleStepIsOneWholeStepInOneFrame(t *testing.T) {
	for name, kind := range kinds {
		w := standing(kind)
		for range 5 {
			w.steps = 1
			var moves []float64
			for range 300 {
				before := w.fg.values["elapsed"]
				w.frame()
				if moved := w.fg.values["elapsed"] - before; moved != 0 {
					moves = append(moves, moved)
				}
			}
			if len(moves) != 1 || math.Abs(moves[0]-step) > 1e-6 {
				t.Errorf("%s moved by %v", name, moves)
			}
		}
	}
}

func TestASteadyRunNeedsNoCorrections(t *testing.T) {
	for name, kind := range kinds {
		w := newWorld(kind)
		w.speed = 2
		w.run(10)
		corrected := w.correctionOrder
		w.run(30)
		figures := w.figures()
		if w.correctionOrder != corrected || (figures.clockError-kind.wrong).Abs() > time.Millisecond {
			t.Errorf("%s: order %d was a correction, and the figures are %+v", name, w.correctionOrder, figures)
		}
		if mp := w.fg.values["/sim/time/mp-clock-offset-sec"]; math.Abs(mp+kind.wrong.Seconds()) > 0.001 {
			t.Errorf("%s: its MP offset is %v", name, mp)
		}
		if trail := -figures.simError.Seconds() / w.speed; kind.pollEvery <= 1 && (trail < 0 || trail > 2*frameLength) {
			t.Errorf("%s trails by %v s", name, trail)
		}
	}
}

func TestWhatItRanPastInAStallIsMadeUpLater(t *testing.T) {
	for name, kind := range kinds {
		w := standing(kind)
		start := w.lead()
		w.paused = false
		w.run(2)
		w.fg.stalled, w.paused = 90, true
		w.run(5)
		if ahead := w.lead() - start; ahead < 1 || !strings.Contains(strings.Join(w.findings().Minor, ""), "sim time") {
			t.Errorf("%s is %v s ahead, with the findings %v", name, ahead, w.findings())
		}
		w.paused = false
		w.run(10)
		w.paused = true
		w.run(10)
		if off := w.lead() - start; math.Abs(off) > step*1.3 {
			t.Errorf("%s ends %v s ahead", name, off)
		}
	}
}

func TestALongLeadIsWrittenOff(t *testing.T) {
	w := newWorld(kinds["launched"])
	w.fg.stalled, w.paused = 60*60, true
	w.run(70)
	before := w.fg.values["elapsed"]
	w.steps = 12
	w.run(5)
	if moved := w.fg.values["elapsed"] - before; math.Abs(moved-0.1) > step ||
		!slices.Contains(w.events, leadWrittenOff) {
		t.Errorf("it moved %v s; events %v", moved, w.events)
	}
}

func TestItsPauseKeyConductsTheRigButItsSpeedUpIsUndone(t *testing.T) {
	for name, kind := range kinds {
		w := standing(kind)
		start := w.lead()
		w.fg.pressPause()
		w.run(5)
		w.fg.values[speedPath] = 2
		w.run(15)
		if w.paused || w.fg.values[speedPath] != 1 {
			t.Errorf("%s: the rig is paused: %v; its speed-up is %v", name, w.paused, w.fg.values[speedPath])
		}
		w.fg.pressPause()
		w.run(20)
		if off := w.lead() - start; math.Abs(off) > step*1.3 ||
			!slices.Equal(w.events, []event{userResumed, userPaused}) {
			t.Errorf("%s is %v s ahead; events %v", name, off, w.events)
		}
	}
}

func TestAPauseThatTheRigRefusesIsUndone(t *testing.T) {
	w := newWorld(kinds["launched"])
	start := w.lead()
	w.fg.pressPause()
	for range 300 {
		w.frame()
		w.paused = false
	}
	if off := w.lead() - start; w.fg.wasFrozen || math.Abs(off) > step {
		t.Errorf("frozen: %v; %v s ahead", w.fg.wasFrozen, off)
	}
}

func TestTheDateFollowsWithoutAFlicker(t *testing.T) {
	for name, kind := range kinds {
		w := standing(kind)
		w.rigFrame.Epoch = midnight.Add(-4000 * time.Hour)
		w.run(1)
		for i := range 1200 {
			w.paused, w.steps = i/200%2 == 0, int64(i%50/49)
			w.frame()
			if off := w.fg.date - w.rigFrame.Date().Unix(); off < -1 || off > 1 {
				t.Fatalf("%s: in frame %d its date is %d s off", name, i, off)
			}
		}
	}
}

func TestARestartedOrReloadedFlightGearStartsFromWhereItIs(t *testing.T) {
	for _, restart := range []bool{false, true} {
		w := newWorld(kinds["fast telnet"])
		w.fg.values["loading"] = 1
		if restart {
			w.fg.values = map[string]float64{speedPath: 1}
		}
		w.steps, w.paused = 1200, true
		w.fg.stalled = 60
		w.run(3)
		w.fg.values["loading"] = 0
		before := w.fg.values["elapsed"]
		w.run(3)
		if moved := w.fg.values["elapsed"] - before; moved > 0.1 || !w.fg.wasFrozen || len(w.events) > 0 {
			t.Errorf("restart %v: it moved %v s; frozen %v; events %v", restart, moved, w.fg.wasFrozen, w.events)
		}
	}
}

func TestAFlightGearThatTakesNoOrdersIsNoticed(t *testing.T) {
	w := newWorld(kinds["launched"])
	w.paused = true
	for range 400 {
		w.frame()
		w.fg.inbox = nil
	}
	if !w.deaf {
		t.Error("the lost orders went unnoticed")
	}
	w.run(12)
	if w.deaf || !w.fg.wasFrozen {
		t.Errorf("once orders arrive again it is deaf: %v, and frozen: %v", w.deaf, w.fg.wasFrozen)
	}
}

func TestItsFiguresCountInTheVerdict(t *testing.T) {
	for name, want := range map[string][]string{
		"launched":                  nil,
		"launched on a wrong clock": {"the clock of it is 249.7 ms"},
		"slow telnet":               {"the clock of it is", "its telnet server is too slow"},
	} {
		got := newWorld(kinds[name]).findings()
		if !slices.EqualFunc(got.Minor, want, strings.Contains) || got.Grave != nil {
			t.Errorf("%s: %+v", name, got)
		}
	}
	w := newWorld(kinds["launched"])
	w.fg.phase = time.Second / 120
	w.run(5)
	if got := w.findings(); len(got.Minor) == 0 || !strings.Contains(got.Minor[0], "only 0 % of the frames") {
		t.Errorf("on the odd ticks: %+v", got)
	}
	w.fg.wrong = time.Second // As after a resync, which its steady clock does not follow.
	w.run(5)
	if got := w.findings(); len(got.Grave) != 1 {
		t.Errorf("on a clock that was the rig's: %+v", got)
	}
}

func FuzzSample(f *testing.F) {
	f.Add("7,1,0,false,1,3600.016666667,1e-05,0.0166,12.5,0.001\n")
	f.Add("-3e9,true,1,1,-1,3e9,-3e9,0,-1,3e9")
	f.Fuzz(func(t *testing.T, line string) {
		s, err := parseSample(strings.Split(line, ","))
		if err != nil {
			return
		}
		w := newWorld(flightGear{})
		s.arrived = w.rigFrame.Instant
		w.observe(s)
		o, _ := w.next()
		for _, write := range o.writes {
			if math.IsNaN(write.value) || math.IsInf(write.value, 0) || write.path == speedPath && write.value < 0 {
				t.Fatalf("%q led to %+v", line, o)
			}
		}
	})
}

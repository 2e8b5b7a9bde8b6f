package channel

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

const start = 1_800_000_000

type bench struct {
	t     *testing.T
	host  *scripted.Host
	tm    *timemanager.TimeManager
	ticks []steadyclock.Tick // Counted from the start.
	beats int64
}

func newBench(t *testing.T, rate steadyclock.Rate) *bench {
	b := &bench{t: t, host: scripted.New(time.Unix(start, 0))}
	var err error
	b.tm, err = timemanager.New(timemanager.Config{
		Clock: steadyclock.New(steadyclock.Config{Host: b.host}), FrameRate: steadyclock.Hz(60),
	})
	if err != nil {
		t.Fatal(err)
	}
	Run(b.tm, rate, func(f *timemanager.Frame, beats int64) {
		b.ticks, b.beats = append(b.ticks, f.Tick-steadyclock.Tick(start*f.ModelRate.Float())), b.beats+beats
	})
	return b
}

func (b *bench) frames(n int) {
	for range n {
		if _, err := b.tm.Next(b.t.Context()); err != nil {
			b.t.Fatal(err)
		}
	}
}

func TestChannelsKeepTheirOwnRateUnder60HzFrames(t *testing.T) {
	for hz, want := range map[int64][]steadyclock.Tick{
		1: {0}, 40: {0, 3, 6, 9, 12}, 50: {0, 3, 5, 8, 10, 12}, 60: {0, 2, 4, 6, 8, 10, 12},
		500: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
	} {
		b := newBench(t, steadyclock.Hz(hz))
		b.frames(7)
		if !slices.Equal(b.ticks, want) {
			t.Errorf("%d Hz fires on %v, want %v", hz, b.ticks, want)
		}
	}
	b := newBench(t, steadyclock.NearestRate(0.5))
	b.frames(300)
	if !slices.Equal(b.ticks, []steadyclock.Tick{0, 240, 480}) {
		t.Errorf("0.5 Hz fires on %v", b.ticks)
	}
}

func TestStallFiresOnceAndCountsEveryBeat(t *testing.T) {
	b := newBench(t, steadyclock.Hz(50))
	b.frames(1)
	b.host.Sleep(2 * time.Second)
	b.frames(1)
	if len(b.ticks) != 2 || b.beats != 101 {
		t.Errorf("%d beats on %v", b.beats, b.ticks)
	}
}

func TestRateSurvivesAChangeOfModelRate(t *testing.T) {
	b := newBench(t, steadyclock.Hz(40))
	b.frames(10)
	if err := b.tm.Update(func(c *timemanager.Config) { c.ModelRate = steadyclock.Hz(300) }); err != nil {
		t.Fatal(err)
	}
	b.frames(10)
	before := len(b.ticks)
	b.frames(60)
	if len(b.ticks)-before != 40 || b.beats != int64(len(b.ticks)) {
		t.Errorf("%d beats on %v", b.beats, b.ticks)
	}
}

func TestBeatFiresOnTheFirstTickNotBeforeIt(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		model, rate := proptest.ModelRate().Draw(t, "model"), proptest.ModelRate().Draw(t, "rate")
		grid := steadyclock.Grid{Rate: model}
		tick := grid.TickAt(steadyclock.Instant(rapid.Int64Range(1e9, 4e18).Draw(t, "now")))
		if rate.Float() > model.Float() {
			rate = model
		}
		beats, n := steadyclock.Grid{Rate: rate}, steadyclock.Tick(beatsBy(rate, model, tick))
		if at := grid.Instant(tick); beats.Instant(n) > at || beats.Instant(n+1) < at {
			t.Fatalf("beat %d is not the latest at tick %d", n, tick)
		}
	})
}

func TestCaveats(t *testing.T) {
	cfg := timemanager.Config{ModelRate: steadyclock.Hz(120), FrameRate: steadyclock.Hz(60)}
	for hz, want := range map[int64]string{30: "", 40: "between frames", 50: "unevenly", 240: "runs at 120 Hz"} {
		if got := Caveat(steadyclock.Hz(hz), cfg); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%d Hz: %q", hz, got)
		}
	}
}

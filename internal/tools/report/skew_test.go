package report

import (
	"testing"
	"time"

	"github.com/fgtime/fgtime/timemanager"
)

func lateBy(late, drift time.Duration) func(*timemanager.Frame) {
	return func(f *timemanager.Frame) { f.Late, f.Drift = late, drift }
}

func TestSkew(t *testing.T) {
	a := (&run{frames: 600, first: 100, change: lateBy(101, 0)}).text()
	for name, c := range map[string]struct {
		b           *run
		frames      int64
		start, grid time.Duration
	}{
		"started later":         {&run{frames: 600, first: 400, change: lateBy(304, 0)}, 300, 203, 0},
		"started earlier":       {&run{frames: 300, change: lateBy(1, 0)}, 200, -100, 0},
		"a clock ahead":         {&run{frames: 900, change: lateBy(101, 70_000)}, 600, -70_000, -70_000},
		"offset over a frame":   {&run{frames: 900, offset: 25e6, change: lateBy(101, 0)}, 600, 25e6, 25e6},
		"at another model rate": {&run{frames: 900, hz: 240, change: lateBy(108, 0)}, 600, 7, 0},
	} {
		s := read(t, a, c.b.text()).Skew[0]
		if s.Frames != c.frames || s.Start.P50 != c.start || s.Absolute.Max != c.start.Abs() || s.Grid.Mean != c.grid ||
			len(s.Warnings) > 0 {
			t.Errorf("%s: %d frames, start %v, grid %v, %q", name, s.Frames, s.Start, s.Grid, s.Warnings)
		}
	}
}

func TestSkewSaysHowGoodItIs(t *testing.T) {
	a, b := (&run{frames: 100}).text(), (&run{frames: 100, offset: 2e6}).text()
	for resolution, text := range map[time.Duration]string{
		10_000: resave(b, formatted('G', 15)), 256: resave(b, formatted('f', 9)),
	} {
		s := read(t, a, text).Skew[0]
		if s.Resolution != resolution || s.Frames != 100 || (s.Start.Max-2e6).Abs() > resolution {
			t.Errorf("%+v, %+v; want a resolution of %v", s, s.Start, resolution)
		}
		warns(t, s.Warnings, "skew is good to "+brief(resolution))
	}
}

func TestNoSkewSaysWhy(t *testing.T) {
	a := (&run{frames: 100}).text()
	for why, b := range map[string]string{
		"did not run at the same time":   (&run{frames: 100, first: 100}).text(),
		"no frame on the same tick":      (&run{frames: 100, change: func(f *timemanager.Frame) { f.Tick++ }}).text(),
		"b has no host_ns":               resave(a, nil, "host_ns"),
		"b has neither tick nor grid_ns": resave(a, nil, "tick", "grid_ns"),
	} {
		r := read(t, a, b)
		warns(t, r.Skew[0].Warnings, why)
		if r.Skew[0].Start != nil || r.Traces[1].Frames != 100 {
			t.Errorf("%s: %+v", why, r.Skew[0])
		}
	}
}

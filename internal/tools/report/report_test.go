package report

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/timemanager"
)

func TestFigures(t *testing.T) {
	change := func(f *timemanager.Frame) {
		f.Drift, f.Paused = time.Duration(f.Number*500), f.Number < 10 // 30 ppm
		if f.Number >= 400 {
			f.Drift, f.Totals.LostSteps = f.Drift-time.Second, 60
		}
		if f.Number == 999 {
			f.Late, f.Steps = 5*time.Millisecond, 3
		}
	}
	got := read(t, (&run{frames: 1000, change: change}).text()).Traces[0]
	if inJSON := read(t, (&run{
		frames: 1000, change: change, format: record.JSONL,
	}).text()).Traces[0]; !reflect.DeepEqual(got.facts(), inJSON.facts()) ||
		got.Lateness.Stats != inJSON.Lateness.Stats {
		t.Errorf("the formats differ: %v and %v", got, inJSON)
	}
	for name, pair := range map[string][2]any{
		"totals": {[]int64{
			got.Frames, *got.MissingFrames, *got.PausedFrames, *got.LostSteps, *got.Resyncs,
		}, []int64{1000, 0, 10, 60, 0}},
		"start": {got.Start.Unix(), int64(startSec)},
		"rates": {[]float64{*got.DurationSec, *got.SimSec, *got.FrameHz, got.ModelHz[0]},
			[]float64{16.65, 16.65, 60, 120}},
		"lateness": {got.Lateness.Stats, Stats{Min: 1, P50: 500, P90: 900, P99: 990, P999: 999, Max: 5e6, Mean: 5500}},
		"late": {[]int64{
			got.Lateness.LateFrames, got.Lateness.Bands[0].Frames, got.Lateness.Bands[4].Frames,
		}, []int64{1, 999, 1}},
		"worst": {got.Lateness.Worst[:2], []Worst{{1001, new(int64(999)), 5e6}, {1000, new(int64(998)), 999}}},
		"dt":    {got.Dt.Values, []DtValue{{16666667, new(int64(2)), 998}, {25e6, new(int64(3)), 1}}},
		"drift": {[]int64{
			int64(got.Drift.Last), got.Drift.Steps, int64(math.Round(*got.Drift.PPM)),
		}, []int64{499500 - 1e9, 1, 30}},
		"warnings": {got.Warnings, []string{}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestPercentilesAgreeWithSorting(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Range(-1e15, 1e15), 1, 300).Draw(t, "values")
		var s distribution
		for _, v := range values {
			s.add(v)
		}
		slices.Sort(values)
		for _, perMille := range []int{500, 900, 990, 999} {
			want := float64(values[(len(values)*perMille+999)/1000-1])
			if got := float64(s.at(int64(perMille))); math.Abs(got-want) > math.Abs(want)/1000 {
				t.Fatalf("at %d: got %v, want %v", perMille, got, want)
			}
		}
	})
}

func TestThinningKeepsOneBadFrame(t *testing.T) {
	var s series
	const frames, bad = 100_000, 54_321
	for n := range time.Duration(frames) {
		s.add(n, 0)
		if n == bad {
			s.add(n, 9)
		}
	}
	i := slices.IndexFunc(s.points, func(p point) bool { return p.max == 9 })
	if len(s.points) > maxPoints || i < 0 || s.points[i].at > bad || s.points[i+1].at < bad {
		t.Errorf("%d points, with the bad frame in number %d", len(s.points), i)
	}
}

func TestDtValuesBeyondTheLimitAreCounted(t *testing.T) {
	got := read(t,
		(&run{frames: maxDtValues + 2, change: func(f *timemanager.Frame) { f.Steps = f.Number }}).text()).Traces[0].Dt
	if len(got.Values) != maxDtValues || got.OtherFrames != 1 || got.Max != 8541666667 {
		t.Errorf("%d values, %d others, up to %v", len(got.Values), got.OtherFrames, got.Max)
	}
}

func TestGapsAndRepeats(t *testing.T) {
	lines := strings.SplitAfter((&run{frames: 61}).text(), "\n")
	got := read(t, strings.Join(slices.Concat(lines[:10], lines[9:10], lines[15:]), "")).Traces[0]
	if got.Frames != 56 || *got.MissingFrames != 5 || *got.FrameHz != 60 {
		t.Errorf("%d frames, %d missing, at %v Hz", got.Frames, *got.MissingFrames, *got.FrameHz)
	}
	warns(t, got.Warnings, "5 frames missing")
	warns(t, got.Warnings, "1 record left out for repeating")
}

func TestSortedRowsKeepOnlyWhatIgnoresOrder(t *testing.T) {
	for _, without := range []string{"", "frame"} {
		clean := resave((&run{frames: 100}).text(), nil, without)
		lines := strings.SplitAfter(clean, "\n")
		slices.Reverse(lines[1:])
		r := read(t, strings.Join(lines, ""), clean)
		got := r.Traces[0]
		if got.Lateness.Stats != r.Traces[1].Lateness.Stats || got.FrameHz != nil || got.Drift.Trend != nil ||
			r.Skew[0].Start != nil {
			t.Errorf("without %q: %+v", without, got)
		}
		warns(t, got.Warnings, "line 3 goes back in time")
	}
}

func TestRoundNumbersAreNotTakenForRounding(t *testing.T) {
	simulated := func(offset time.Duration) string {
		return (&run{frames: 30, offset: offset, change: func(f *timemanager.Frame) {
			f.Late, f.Steps, f.Tick = 0, min(f.Number, 1)*12, f.Tick+(f.Tick-startSec*120)*5
			f.Instant = startSec * 1e9
			f.Instant = f.Instant.Add(offset + time.Duration(f.Number)*100*time.Millisecond)
		}}).text()
	}
	r := read(t, simulated(0), simulated(10*time.Millisecond))
	if s := r.Skew[0]; len(r.Traces[0].Warnings)+len(s.Warnings) > 0 || s.Start.Mean != 10*time.Millisecond {
		t.Errorf("%q, %+v", r.Traces[0].Warnings, s)
	}
}

func TestSpreadsheetDefaultsKeepAllButSkew(t *testing.T) {
	clean := (&run{frames: 601}).text()
	r := read(t, clean, resave(clean, general))
	want, got := r.Traces[0], r.Traces[1]
	if got.Lateness.Stats != want.Lateness.Stats || !reflect.DeepEqual(got.Dt.Values, want.Dt.Values) ||
		*got.FrameHz != 60 || got.Start != nil || r.Skew[0].Start != nil {
		t.Errorf("%+v, %+v", got, r.Skew[0])
	}
	warns(t, r.Skew[0].Warnings, "b has neither tick nor grid_ns with enough digits")
	hostOnly := resave(clean, func(column, cell string) string {
		if column == "host_ns" {
			return general(column, cell)
		}
		return cell
	})
	warns(t, read(t, clean, hostOnly).Skew[0].Warnings, "host_ns in b is rounded to 2.778 h")
}

// The file is a trace that LibreOffice 7.4 opened and saved in a German locale.
func TestRealSpreadsheet(t *testing.T) {
	text, err := os.ReadFile("testdata/libreoffice-de.csv")
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		string(text), strings.NewReplacer("grid_ns", "a", "host_ns", "b").Replace(string(text)),
	} {
		got := read(t, text).Traces[0]
		if got.Frames != 12 || got.Lateness.Max != 4852 || got.Dt.Mean != 16666667 ||
			math.Abs(*got.DurationSec-0.175) > 0.01 {
			t.Errorf("%v, %v, %v", got.facts(), got.Lateness.facts(), got.Dt.facts())
		}
		warns(t, got.Warnings, `"29257802" is far too large`)
	}
}

func TestSimTimeThatGoesBackIsLeftOut(t *testing.T) {
	got := read(t, "frame;sim_sec\n0;0.5\n1;10.125\n2;1.025\n").Traces[0]
	warns(t, got.Warnings, "sim_sec goes back at line 4")
	if got.SimSec != nil {
		t.Errorf("%v s of sim time", *got.SimSec)
	}
}

func TestTwoDecimalsDoNotChangeDt(t *testing.T) {
	text := resave((&run{frames: 601}).text(), formatted('f', 2))
	got := read(t, text).Traces[0]
	if got.Dt.Mean != 16666667 || !slices.Equal(got.ModelHz, []float64{120}) {
		t.Errorf("dt %v at %v Hz", got.Dt.Mean, got.ModelHz)
	}
	warns(t, got.Warnings, "dt_sec is rounded to 10 ms")
	warns(t, read(t, resave(text, nil, "tick")).Traces[0].Warnings, "dt_sec may be rounded")
}

// However a trace is rounded and whatever it lacks, a figure is right, left out, or comes with a warning.
func TestNoFigureIsSilentlyWrong(t *testing.T) {
	a := (&run{frames: 121}).text()
	b := (&run{frames: 121, offset: 1234567, change: func(f *timemanager.Frame) {
		f.Late, f.Drift = time.Duration(123457+f.Number*f.Number), time.Duration(7654321+f.Number*503)
	}}).text()
	figures := func(r *Report) map[string]float64 {
		f, tr, skew := map[string]float64{}, r.Traces[1], r.Skew[0]
		if tr.FrameHz != nil {
			f["rate"] = *tr.FrameHz
		}
		if tr.Lateness != nil {
			f["lateness"] = float64(tr.Lateness.Max)
		}
		if tr.Dt != nil {
			f["dt"] = float64(tr.Dt.Mean)
		}
		if tr.Drift != nil {
			f["drift"] = float64(tr.Drift.Max)
		}
		if skew.Start != nil {
			f["skew"] = float64(skew.Start.Max)
		}
		if skew.Grid != nil {
			f["skew of grids"] = float64(skew.Grid.Min)
		}
		return f
	}
	excuse := map[string]string{
		"rate": "so is the duration", "lateness": "late_ns is in sci",
		"dt": "dt_sec may be", "drift": "drift is good|drift_ns is in sci",
		"skew": "skew is good|own error is unknown", "skew of grids": "skew is good",
	}
	want := figures(read(t, a, b))
	proptest.Check(t, func(t *rapid.T) {
		rounded := rapid.SliceOfN(rapid.SampledFrom(record.Fields()), 0, 30).Draw(t, "rounded")
		format := formatted(rapid.SampledFrom([]byte("fEg")).Draw(t, "verb"), rapid.IntRange(2, 17).Draw(t, "digits"))
		text := resave(b, func(column, cell string) string {
			if slices.Contains(rounded, column) {
				return format(column, cell)
			}
			return cell
		}, rapid.SliceOfN(rapid.SampledFrom(record.Fields()), 0, 6).Draw(t, "without")...)
		r, err := Read(context.Background(), Source{"a", strings.NewReader(a)}, Source{"b", strings.NewReader(text)})
		if err != nil {
			t.Fatal(err)
		}
		warnings := strings.Join(slices.Concat(r.Traces[1].Warnings, r.Skew[0].Warnings), "\n")
		for name, got := range figures(r) {
			excused := slices.ContainsFunc(strings.Split(excuse[name], "|"),
				func(e string) bool { return strings.Contains(warnings, e) })
			if math.Abs(got/want[name]-1) > 1e-3 && !excused {
				t.Fatalf("%s is %v and not %v, with the warnings %q\n%.400s", name, got, want[name], warnings, text)
			}
		}
	})
}

func TestLimitAndCancelling(t *testing.T) {
	var sources []Source
	for range MaxTraces + 1 {
		sources = append(sources, Source{"a", &run{frames: 2}})
	}
	if _, err := Read(t.Context(), sources...); err == nil {
		t.Error("one trace too many was read")
	}
	if r, err := Read(t.Context(), sources[1:]...); err != nil || len(r.Skew) != MaxTraces-1 {
		t.Errorf("the most traces: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	endless := &run{frames: math.MaxInt64, change: func(f *timemanager.Frame) {
		if f.Number == 5000 {
			cancel()
		}
	}}
	if _, err := Read(ctx, Source{"a", endless}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func FuzzReport(f *testing.F) {
	f.Add((&run{frames: 3}).text(), resave((&run{frames: 3}).text(), general))
	f.Add(inRig("a", 0, during(0, 4), jumpAt(2, -2)), inRig("b", 1, during(0, 4), resetAt(2)))
	f.Add("tick,host_ns,late_ns,drift_ns\n1,-4e18,-4e18,4e18\n2,4e18,4e18,-4e18\n",
		`{"tick":1,"host_ns":4e18,"dt_sec":-1,"steps":1}`)
	f.Fuzz(func(t *testing.T, a, b string) {
		r, err := Check(t.Context(), time.Millisecond, sourcesOf([]string{a, b, a})...)
		if err != nil {
			return
		}
		if err := errors.Join(r.WriteText(io.Discard), r.WriteJSON(io.Discard), r.WriteHTML(io.Discard)); err != nil {
			t.Fatal(err)
		}
	})
}

package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const firstTick = startSec * 120

// inRig returns a member's trace of ten seconds, with sim time counted from the common start. Members with names of
// different lengths are on different machines. A bound of 0 makes it the reference.
func inRig(name string, bound time.Duration, changes ...func(*run)) string {
	r := &run{frames: 600, standing: feature.Standing{
		Member: name, Machine: int64(len(name)), Sync: "locked", ErrorBound: bound,
	}}
	if bound == 0 {
		r.standing.Sync = feature.SyncReference
	}
	r.change = func(f *timemanager.Frame) { f.Sim = timemanager.SimTime(f.Tick-firstTick) / 120 }
	for _, change := range changes {
		change(r)
	}
	return r.text()
}

// from changes the frames from number n on.
func from(n int64, change func(*timemanager.Frame, *feature.Standing)) func(*run) {
	return func(r *run) {
		before := r.change
		r.change = func(f *timemanager.Frame) {
			before(f)
			if f.Number >= n {
				change(f, &r.standing)
			}
		}
	}
}

func during(first, frames int64) func(*run) {
	return func(r *run) { r.first, r.frames = first, frames }
}

func drifted(drift time.Duration) func(*run) {
	return from(0, func(f *timemanager.Frame, _ *feature.Standing) { f.Drift = drift })
}

func inState(n int64, state string, bound time.Duration) func(*run) {
	return from(n, func(_ *timemanager.Frame, s *feature.Standing) { s.Sync, s.ErrorBound = state, bound })
}

func resetAt(n int64) func(*run) {
	return from(n, func(f *timemanager.Frame, _ *feature.Standing) {
		f.Run, f.Sim = 1, timemanager.SimTime(f.Number-n)/60
	})
}

// jumpAt moves the clock by some seconds, and lets sim time go on.
func jumpAt(n, seconds int64) func(*run) {
	return from(n, func(f *timemanager.Frame, _ *feature.Standing) {
		jump := time.Duration(seconds) * time.Second
		f.Tick, f.Instant = f.Tick+steadyclock.Tick(120*seconds), f.Instant.Add(jump)
		f.Drift, f.Resync = jump, f.Number == n
	})
}

func pausedAt(n int64) func(*run) {
	return from(n, func(f *timemanager.Frame, _ *feature.Standing) { f.Sim = timemanager.SimTime(n) / 60 })
}

// postpone moves a frame to where a later one would have been.
func postpone(f *timemanager.Frame, frames int64) {
	f.Tick += steadyclock.Tick(2 * frames)
	f.Instant = steadyclock.Grid{Rate: steadyclock.Hz(120)}.Instant(f.Tick)
	f.Sim = timemanager.SimTime(f.Tick-firstTick) / 120
}

func stallAt(n, frames int64) func(*run) {
	return from(n, func(f *timemanager.Frame, _ *feature.Standing) { postpone(f, frames) })
}

func everyNth(n int64) func(*run) {
	return from(0, func(f *timemanager.Frame, _ *feature.Standing) { postpone(f, f.Number*(n-1)) })
}

func check(t *testing.T, traces ...string) *Report {
	t.Helper()
	r, err := Check(t.Context(), time.Millisecond, sourcesOf(traces)...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestVerdicts(t *testing.T) {
	const us = time.Microsecond
	host, left := inRig("host", 0), inRig("l", 100*us)
	free := inState(0, feature.SyncFree, 0)
	double := from(100, func(f *timemanager.Frame, _ *feature.Standing) { f.Sim = 2*f.Sim - 99.0/60 })
	spike := from(50, func(f *timemanager.Frame, _ *feature.Standing) {
		if f.Number == 50 {
			f.Drift = 16 * time.Millisecond
		}
	})
	released := record.Fields()[slices.Index(record.Fields(), "run"):]
	for name, c := range map[string]struct {
		traces []string
		want   string // the failures, as KIND@FRAME*TICKS
		text   string
	}{
		"in step":             {[]string{host, left, inRig("rr", 900*us)}, "", ""},
		"a wrong wall clock":  {[]string{host, inRig("l", 100*us, drifted(3*time.Second))}, "", ""},
		"a reference's error": {[]string{inRig("host", 0, inState(0, "reference", time.Second)), left}, "", ""},
		"double speed": {[]string{host, inRig("l", us, double)}, "sim@100*500",
			"host had 1.666666667 s, and l had 1.683333333 s"},
		"while the first is away": {[]string{inRig("host", 0, during(0, 50)), left, inRig("rr", us, double)},
			"sim@100*500 absent@49*0", "l had"},
		"a death": {[]string{host, inRig("l", us, during(0, 61))}, "absent@60*0",
			"sim time moved for 8.983 s without l, from its frame on tick"},
		"an end 2 s early":      {[]string{host, inRig("l", us, during(0, 480))}, "", ""},
		"an end just before it": {[]string{host, inRig("l", us, during(0, 479))}, "absent@478*0", "to the end"},
		"a slow restart": {[]string{host, inRig("l", us, during(0, 100)), inRig("l", us, during(220, 380))},
			"absent@99*0", "to tick"},
		"a late joiner":          {[]string{host, inRig("l", us, during(400, 200))}, "", ""},
		"a death, paused":        {[]string{inRig("host", 0, pausedAt(100)), inRig("l", us, during(0, 61))}, "", ""},
		"a stall":                {[]string{host, inRig("l", us, during(0, 400), stallAt(100, 200))}, "absent@99*0", "3.35 s"},
		"a frame in 3 s":         {[]string{host, inRig("l", us, during(0, 4), everyNth(180))}, "", ""},
		"a death of a slow loop": {[]string{host, inRig("l", us, during(0, 3), everyNth(130))}, "absent@260*0", ""},
		"a jump forwards":        {[]string{inRig("host", 0, jumpAt(300, 600)), inRig("l", us, jumpAt(303, 600))}, "", ""},
		"one reset":              {[]string{inRig("host", 0, resetAt(70)), inRig("l", us, resetAt(70))}, "", ""},
		"a late reset": {[]string{inRig("host", 0, resetAt(70)), inRig("l", us, resetAt(71))}, "sim@70*530",
			"of run 1"},
		"a wide bound": {[]string{host, inRig("l", us, inState(200, "holdover", 1001*us))}, "skew@200*400",
			"1.001 ms"},
		"bounds add up": {[]string{host, left, inRig("rr", 901*us)}, "skew@0*600", "l and rr may have been"},
		"no source": {[]string{inRig("host", 0, free), inRig("l", 0, free)}, "unbounded@0*600",
			"the clock of host was free"},
		"one machine": {[]string{inRig("a", 0, free), inRig("b", 0, free, drifted(us), spike)}, "", ""},
		"one machine, apart": {[]string{inRig("a", 0, free), inRig("b", 0, free, drifted(2000*us))}, "skew@0*600",
			"were 2 ms apart"},
		"a bound that lies": {[]string{inRig("a", 0), inRig("b", us,
			from(9, func(f *timemanager.Frame, _ *feature.Standing) { f.Drift = 5000 * us }))},
			"skew@9*591", "were 5 ms"},
		"a new reference": {[]string{inRig("host", 0, inState(130, "locked", us)),
			inRig("l", us, inState(100, "reference", 0))}, "", ""},
		"a split": {[]string{host, inRig("l", us, inState(100, "reference", 0))}, "unbounded@220*380",
			"each was a reference"},
		"a resync":   {[]string{inRig("host", 0, jumpAt(300, -2)), inRig("l", us, jumpAt(303, -2))}, "", ""},
		"released":   {[]string{host, resave(left, nil, released...)}, "unbounded@0*600", "b has no error_bound_ns"},
		"alone":      {[]string{host}, "evidence", "only one member"},
		"no overlap": {[]string{host, left, inRig("rr", us, during(700, 9))}, "evidence", "rr ran no frame"},
		"no sim_sec": {[]string{host, resave(left, nil, "sim_sec")}, "evidence", "b has no sim_sec"},
		"cut ticks":  {[]string{host, resave(left, general)}, "evidence", "neither tick nor grid_ns"},
		"rounded":    {[]string{host, resave(left, formatted('f', 2))}, "", ""},
	} {
		v := check(t, c.traces...).Verdict
		var got []string
		for _, f := range v.Failures {
			if f.Tick == nil {
				got = append(got, f.Kind)
			} else {
				got = append(got, fmt.Sprintf("%s@%d*%d", f.Kind, (*f.Tick-firstTick)/2, f.Ticks))
			}
		}
		got = slices.Compact(got)
		if strings.Join(got, " ") != c.want || v.Passed != (c.want == "") ||
			!strings.Contains(fmt.Sprint(v.Failures), c.text) {
			t.Errorf("%s: got %q, want %q with %q: %v", name, got, c.want, c.text, v.facts())
		}
	}
}

func TestSkewAcrossMachinesIgnoresTheirWallClocks(t *testing.T) {
	host, wrong := inRig("host", 0), drifted(3*time.Second)
	released := record.Fields()[slices.Index(record.Fields(), "run"):]
	for warning, other := range map[string]string{
		"":                              inRig("l", 40_000, wrong),
		"which their bounds rule out":   inRig("twin", 40_000, wrong),
		"to be from different machines": resave(inRig("l", 40_000, wrong), nil, released...),
	} {
		s := read(t, host, other).Skew[0]
		if s.Basis != "steady" || s.Absolute.Max != 0 || s.Grid != nil || warning == "" && s.Bound.Max != 40_000 {
			t.Errorf("%v, %q", s.facts(), s.Warnings)
		}
		warns(t, s.Warnings, warning)
	}
}

func TestSimTimeIsComparedOnSharedTicks(t *testing.T) {
	paused := from(100, func(f *timemanager.Frame, _ *feature.Standing) { f.Sim = 399.0 / 60 })
	s := read(t, inRig("host", 0), inRig("l", 1, during(300, 400), paused)).Skew[0]
	if s.Frames != 300 || s.Share != 0.75 || s.Sim.Equal != 100 || *s.Sim.FirstTick != firstTick+800 ||
		s.Sim.Largest != 3333333333 {
		t.Errorf("%v, %+v", s.facts(), s.Sim)
	}
	warns(t, s.Warnings, fmt.Sprint("sim time differs, first at tick ", firstTick+800))
}

func TestARestartedMembersTracesAreReadTogether(t *testing.T) {
	before, after := inRig("l", 1, during(0, 100)), inRig("l", 1, during(219, 381))
	for _, traces := range [][]string{{inRig("host", 0), after, before}, {before, after, inRig("host", 0)}} {
		r := check(t, traces...)
		restart := r.Traces[1].Restart
		if len(r.Skew) != 1 || r.Skew[0].Frames != 481 || !r.Verdict.Passed || r.Verdict.Members != 2 ||
			restart == nil || *restart.Absent != 2*time.Second {
			t.Errorf("%+v, %+v, %+v", r.Skew, r.Verdict, restart)
		}
	}
	r := check(t, before, before)
	if r.Verdict.Members != 2 || r.Skew[0].Frames != 100 {
		t.Errorf("namesakes: %+v", r.Verdict)
	}
	warns(t, r.Traces[1].Warnings, "another trace has the name l at the same time")
}

func TestSeveralRuns(t *testing.T) {
	got := read(t, inRig("host", 0, during(0, 182), resetAt(121))).Traces[0]
	if *got.SimSec != 3 || len(got.Warnings) > 0 || fmt.Sprint(got.runFacts()) != fmt.Sprintf(
		"[{run 0 0 s to 2 s in 121 frames, from tick %d} {run 1 0 s to 1 s in 61 frames, from tick %d}]",
		firstTick, firstTick+242) {
		t.Errorf("%v, %q", got.facts(), got.Warnings)
	}
}

func TestOneMisreadClockIsNoStep(t *testing.T) {
	got := read(t, (&run{frames: 13, change: func(f *timemanager.Frame) {
		f.Drift = -6000
		if f.Number == 6 {
			f.Drift = 16_622_217
		}
	}}).text()).Traces[0].Drift
	if got.Steps != 0 || got.Misread != 1 || got.Max != -6000 || *got.PPM != 0 {
		t.Error(got.facts())
	}
}

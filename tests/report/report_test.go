// Package report tests "fgtime report" on traces that the binary itself writes.
package report

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func simulate(t *testing.T, name string, args ...string) string {
	t.Helper()
	p := rig.Run(t, "5\n30\n1\n1\n1504\n1\n", append([]string{"simulate", "-", "--start", "2030-01-01T00:00:00Z"}, args...)...)
	if p.Wait() != 0 {
		t.Fatal("simulate failed")
	}
	return rig.File(t, name, p.Stdout())
}

type figures struct {
	Version int
	Traces  []struct {
		Frames    int
		LostSteps int `json:"lost_steps"`
		Lateness  struct {
			LateFrames int `json:"late_frames"`
		}
		Warnings []string
	}
	Skew []struct {
		Frames int
		Grid   struct {
			Mean int64 `json:"mean_ns"`
		}
	}
}

func report(t *testing.T, stdin string, traces ...string) (f figures) {
	t.Helper()
	if err := json.Unmarshal([]byte(rig.Run(t, stdin, append([]string{"report", "--json"}, traces...)...).Stdout()), &f); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestSimulatedSessions(t *testing.T) {
	a, b := simulate(t, "a.jsonl"), simulate(t, "b.csv", "--format", "csv", "--offset-ms", "2")
	got := report(t, "", a, b)
	for _, trace := range got.Traces {
		if trace.Frames != 7 || trace.LostSteps != 60 || trace.Lateness.LateFrames != 2 || len(trace.Warnings) > 0 {
			t.Errorf("%+v", trace)
		}
	}
	if got.Version != 1 || got.Skew[0].Frames != 7 || got.Skew[0].Grid.Mean != 2e6 {
		t.Errorf("%+v", got)
	}
	text := rig.Run(t, "", "report", a, b).Stdout()
	for _, want := range []string{"120 Hz", "60 lost steps", "frame 2 (13.33 ms)", "25 ms, 3 steps", "median 2 ms"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestARealRunCutShort(t *testing.T) {
	trace := rig.Run(t, "", "run", "--frames", "10", "--out", "-").Stdout()
	got := report(t, trace[:len(trace)-20], "-").Traces[0]
	if got.Frames != 9 || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], "cut short in line 10") {
		t.Errorf("%+v", got)
	}
}

func TestThePageReplacesNothingUnasked(t *testing.T) {
	trace, page := simulate(t, "a.jsonl"), rig.File(t, "page.html", "mine")
	starts := func(file, want string) bool {
		text, err := os.ReadFile(file)
		return err == nil && strings.HasPrefix(string(text), want)
	}
	if rig.Run(t, "", "report", trace, "--html", page).Wait() != 2 || !starts(page, "mine") {
		t.Error("a file was replaced")
	}
	if rig.Run(t, "", "report", trace, "--html", trace, "--overwrite").Wait() != 2 || !starts(trace, "{") {
		t.Error("the trace was replaced")
	}
	if rig.Run(t, "", "report", trace, "--html", page, "--overwrite").Wait() != 0 || !starts(page, "<!doctype html>") {
		t.Error("no page was written")
	}
}

func TestBadInput(t *testing.T) {
	trace := simulate(t, "a.jsonl")
	for want, args := range map[string][]string{
		"between 1 and 64":     {},
		"limit for --check":    {trace, "--max-skew", "2ms"},
		"not be negative":      {trace, "--check", "--max-skew", "-2ms"},
		"missing.csv: ":        {trace, filepath.Join(t.TempDir(), "missing.csv")},
		"a directory":          {t.TempDir()},
		"notes.txt: not a tra": {rig.File(t, "notes.txt", "hello\n")},
		"only once":            {"-", "-"},
		"cannot share":         {trace, "--json", "--html", "-"},
	} {
		if p := rig.Run(t, "", append([]string{"report"}, args...)...); p.Wait() != 2 || p.Stdout() != "" || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%q: status %d, %q; want %q", args, p.Wait(), p.Stderr(), want)
		}
	}
}

func simulateScript(t *testing.T, script string, args ...string) string {
	t.Helper()
	return rig.Run(t, script, append([]string{"simulate", "-"}, args...)...).Stdout()
}

func TestAnUntouchedTraceGetsNoWarning(t *testing.T) {
	traces := map[string]string{}
	for _, hz := range []string{"100", "1000"} {
		traces["live at "+hz] = rig.Run(t, "", "run", "--model-hz", hz, "--frames", "5", "--out", "-").Stdout()
	}
	const regrid = "5\n/sim/time/frame-time-offset-ms=3\n5\n/sim/model-hz=50\n5\n"
	flags := []string{"--config=darkmod-uncapped", "--model-hz=100", "--model-hz=1", "--throttle-hz=0"}
	for _, script := range []string{"2\n3000\n2\n", regrid, "0\n"} {
		for _, flag := range flags {
			traces[flag+" on "+script] = simulateScript(t, script, flag)
		}
	}
	for name, trace := range traces {
		if warnings := report(t, trace, "-").Traces[0].Warnings; len(warnings) > 0 {
			t.Errorf("%q: %q", name, warnings)
		}
	}
}

func TestDroppedTimeIsReported(t *testing.T) {
	trace := simulateScript(t, "5\n5\n900\n5\n", "--config", "fixed-loop")
	if text := rig.Run(t, trace, "report", "-").Stdout(); !strings.Contains(text, "0.733 s dropped") {
		t.Error(text)
	}
}

func TestCheckFailsASessionAtDoubleSpeed(t *testing.T) {
	a := rig.File(t, "a.jsonl", simulateScript(t, "1\n1\n1\n"))
	fast := simulateScript(t, "1\n/sim/speed-up=2\n1\n1\n")
	if p := rig.Run(t, "", "report", "--check", a, a); p.Wait() != 0 || !strings.Contains(p.Stdout(), "Check passed") {
		t.Errorf("status %d:\n%s", p.Wait(), p.Stdout())
	}
	const want = "sim time differed on 2 shared ticks, first at tick 113602176004"
	for _, form := range []string{"--json=false", "--json", "--html=-"} {
		p := rig.Run(t, fast, "report", "--check", form, a, "-")
		if p.Wait() != 1 || !strings.Contains(p.Stdout(), want) || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%s: status %d, %s", form, p.Wait(), p.Stderr())
		}
	}
}

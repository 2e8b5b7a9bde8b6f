package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/internal/tools/doctor"
	"github.com/fgtime/fgtime/internal/tools/doctor/bench"
	"github.com/fgtime/fgtime/tests/rig"
)

type outcome struct {
	status         int
	stdout, stderr string
}

func fgtime(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := execute(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// columns returns the named fields of each JSON record, with ticks counted from the first.
func (o outcome) columns(t *testing.T, names ...string) string {
	t.Helper()
	if o.status != 0 {
		t.Fatalf("exit status %d: %s", o.status, o.stderr)
	}
	var rows []string
	var firstTick float64
	for line := range strings.Lines(o.stdout) {
		var record map[string]any
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		if len(rows) == 0 {
			firstTick = record["tick"].(float64)
		}
		record["tick"] = record["tick"].(float64) - firstTick
		var cells []string
		for _, name := range names {
			cells = append(cells, fmt.Sprintf("%.6g", record[name]))
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows[1:], "; ")
}

func TestSimulateWorkedCases(t *testing.T) {
	for _, c := range []struct{ throttle, script, fields, want string }{
		{"0", "15\n/sim/freeze/clock=true\n20\n", "tick steps remainder_sec dt_sec sim_dt_sec", "1 1 0.00666667 0.00833333 0.00833333; 4 3 0.00166667 0.025 0"},
		{"60", "5\n30\n1\n1\n", "tick steps late_ns", "2 2 0; 5 3 1.33333e+07; 6 1 0; 8 2 0"},
		{"60", "1504\n1\n", "tick steps lost_steps remainder_sec", "180 120 60 0.004; 182 2 60 0"},
		{"60", "/SIM/Speed-Up=2\n1\n/my/own=1\n1", "sim_steps", "4; 4"},
	} {
		o := fgtime(t, c.script, "simulate", "-", "--throttle-hz", c.throttle, "--start", "2026-06-30T23:59:59Z")
		if got := o.columns(t, strings.Fields(c.fields)...); got != c.want {
			t.Errorf("%q:\n got %s\nwant %s", c.script, got, c.want)
		}
	}
}

func TestSimulateACaptureUnderEachPolicy(t *testing.T) {
	capture := rig.File(t, "log.csv", "fps,frametime\n100,10\n25,40\n4,250\n")
	for config, want := range map[string]string{
		"darkmod-capped":   "1 0.016; 2 0.032; 10 0.16",
		"darkmod-uncapped": "1 0.01; 3 0.04; 10 0.17",
		"fixed-loop":       "1 0.0166667; 2 0.0333333; 10 0.166667",
		"variable-loop":    "1 0.0166667; 1 0.04; 1 0.25",
	} {
		if got := fgtime(t, "", "simulate", capture, "--config", config).columns(t, "sim_steps", "sim_dt_sec"); got != want {
			t.Errorf("%s: %s, want %s", config, got, want)
		}
	}
}

func TestSimulateKeepsTheRecordsBeforeAnError(t *testing.T) {
	o := fgtime(t, "1\n# comment\n/sim/speed-up=fast\n1\n", "simulate", "-", "--format", "csv")
	if o.status != exitUsage || strings.Count(o.stdout, "\n") != 3 || !strings.Contains(o.stderr, `stdin: line 3: /sim/speed-up: refused "fast"`) {
		t.Errorf("%+v", o)
	}
}

func TestFlagBeatsEnvironmentBeatsFile(t *testing.T) {
	config := rig.File(t, "c.yaml", "sim: {model-hz: 100, frame-rate-throttle-hz: 1}")
	steps := func(args ...string) string {
		return fgtime(t, "0", append([]string{"simulate", "-", "--config", config}, args...)...).columns(t, "steps")
	}
	fromFile := steps()
	t.Setenv("FGTIME_SIM_MODEL_HZ", "200")
	if got := fromFile + " " + steps() + " " + steps("--model-hz", "300") + " " + steps("--prop", "/sim/model-hz=400"); got != "100 200 300 400" {
		t.Errorf("steps a second: %s", got)
	}
}

func TestBadUsageExits2AndSaysWhy(t *testing.T) {
	existing := rig.File(t, "trace.jsonl", "1\n")
	for _, c := range []struct {
		want string
		args []string
	}{
		{"unknown command", []string{"runn"}},
		{"unknown flag", []string{"run", "--hz"}},
		{"--frames", []string{"run", "--frames", "0"}},
		{"--duration", []string{"run", "--duration", "-1s"}},
		{`--model-hz: /sim/model-hz: refused "0"`, []string{"run", "--model-hz", "0"}},
		{"eco, balanced, spin", []string{"run", "--wait", "fast"}},
		{"PATH=VALUE", []string{"run", "--prop", "speed"}},
		{"it is an output", []string{"run", "--prop", "/sim/frame-rate=3"}},
		{"none.yaml", []string{"run", "--config", "none.yaml"}},
		{"new.yaml:1: /sim/time/config-version", []string{"run", "--config", rig.File(t, "new.yaml", "sim: {time: {config-version: 2}}")}},
		{"--overwrite", []string{"run", "--out", existing}},
		{"udp://HOST:PORT", []string{"run", "--out", "tcp://rig:1"}},
		{"write udp://", []string{"run", "--out", "127.0.0.1:5500"}},
		{"is a directory", []string{"simulate", t.TempDir(), "--out", existing, "--overwrite"}},
		{"twice", []string{"run", "--out", "-", "--out", "-"}},
		{"not a state file", []string{"run", "--state", existing}},
		{"saving", []string{"run", "--state", filepath.Join(t.TempDir(), "none", "state")}},
		{"--log-level", []string{"run", "--log-level", "loud"}},
		{"--start", []string{"simulate", "-", "--start", "noon"}},
		{"both the input and an output", []string{"simulate", existing, "--out", existing, "--overwrite"}},
		{"line 1: the clock would reach the year 2225", []string{"simulate", existing, "--start", "2224-12-31T23:59:59.9999Z", "--throttle-hz", "0", "--model-hz", "10000"}},
		{"1 to 10000", []string{"rates", "0"}},
		{"no property", []string{"props", "nonesuch"}},
		{"darkmod-capped", []string{"config", "nonesuch"}},
		{"--rounds", []string{"bench", "--rounds", "0"}},
	} {
		if o := fgtime(t, "", c.args...); o.status != exitUsage || !strings.Contains(o.stderr, c.want) {
			t.Errorf("%v: %+v, want %q", c.args, o, c.want)
		}
	}
	if text, _ := os.ReadFile(existing); string(text) != "1\n" {
		t.Errorf("the existing file now holds %q", text)
	}
}

func TestAFailedStartChangesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{"old": "keep", "rig.yaml": "sim: {speed-up: 2}", "script": "5 forward\n"}
	files["rig.xml"], files["part.xml"] = `<PropertyList include="part.xml"/>`, "<PropertyList/>"
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cases := map[string]string{
		"run --overwrite --out old --out new --out none/x":                                  "none/x",
		"run --overwrite --state state --generic file,out,60,old,timestamp --out none/x":    "none/x",
		"run --frames 1 --out - --generic file,out,60,-,timestamp":                          "two outputs",
		"run --overwrite --out old --wait-for 1":                                            "--wait-for",
		"run --overwrite --config rig.yaml --out rig.yaml":                                  "both an input and an output",
		"run --overwrite --state state --out state":                                         "the file of --state",
		"lockstep --overwrite --script script --record script":                              "the file of --script",
		"lockstep --overwrite --config rig.yaml --record rig.yaml":                          "both an input and an output",
		"lockstep --overwrite --config rig.xml --record part.xml --tics 1":                  "both an input and an output",
		"lockstep --overwrite --record old --listen 0 --players 2 --input-delay 9 --lead 2": "lead",
	}
	if runtime.GOOS != "windows" {
		cases["run --out new --generic file,out,60,new,timestamp"] = "another output"
	}
	for line, want := range cases {
		if o := fgtime(t, "", strings.Fields(line)...); o.status != exitUsage || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: %+v, want %q", line, o, want)
		}
		left := map[string]string{}
		entries, _ := os.ReadDir(".")
		for _, entry := range entries {
			text, _ := os.ReadFile(entry.Name())
			left[entry.Name()] = string(text)
		}
		if !maps.Equal(left, files) {
			t.Fatalf("%s left %q", line, left)
		}
	}
}

func TestAnInterruptedSimulationFails(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, typist := io.Pipe()
	defer typist.Close()
	go func() {
		fmt.Fprintln(typist, "10")
		interrupt()
	}()
	var stderr bytes.Buffer
	if status := execute(ctx, []string{"simulate", "-"}, stdin, io.Discard, &stderr); status != exitFailure || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("status %d: %s", status, &stderr)
	}
}

func TestASetRunFailsWithoutItsJSBSim(t *testing.T) {
	short.Skip(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
	// By default sim time waits for JSBSim, so something else has to end the run.
	for ends, want := range map[string]int{
		"--steps 4 --late go": exitFailure, "--steps 4 --frames 4": exitFailure, "--frames 4": 0,
	} {
		got := fgtime(t, "", strings.Fields("run --jsbsim "+listener.Addr().String()+" "+ends)...)
		if got.status != want || !strings.Contains(got.stderr, "not there at the end") {
			t.Errorf("%s: %+v", ends, got)
		}
	}
}

func TestOutputs(t *testing.T) {
	for _, c := range []struct {
		want string
		args []string
	}{
		{"40 3 25.000", []string{"rates"}},
		{"50 Hz is snapped to 60 Hz at model-hz 120. --model-hz 150 gives it exactly. So does 600,", []string{"rates", "--throttle-hz", "50"}},
		{"29.97 Hz is exact", []string{"rates", "59.94", "--throttle-hz", "29.97"}},
		{"/sim/model-hz int live Hz 120", []string{"props", "model"}},
		{`"default": "120"`, []string{"props", "model", "--format", "json"}},
		{"name: capped", []string{"config", "darkmod-capped"}},
		{"fgtime ", []string{"version"}},
		{"bash completion", []string{"completion", "bash"}},
		{"eco balanced spin", []string{"__complete", "run", "--wait", ""}},
	} {
		if o := fgtime(t, "", c.args...); o.status != 0 || !strings.Contains(strings.Join(strings.Fields(o.stdout), " "), c.want) {
			t.Errorf("%v: %+v, want %q", c.args, o, c.want)
		}
	}
}

func TestNearMissWarnsAndControlCodesStayOutOfTheLog(t *testing.T) {
	config := filepath.Join(t.TempDir(), "a\x1b[2J.yaml")
	if err := os.WriteFile(config, []byte("sim: {model-hx: 5}"), 0o600); err != nil {
		t.Skip("this file system takes no control codes:", err)
	}
	if o := fgtime(t, "", "run", "--frames", "1", "--config", config); o.status != 0 || !strings.Contains(o.stderr, "did you mean /sim/model-hz") || strings.Contains(o.stderr, "\x1b") {
		t.Errorf("%+v", o)
	}
}

func TestBenchMeasuresEveryWay(t *testing.T) {
	short.Skip(t)
	var results []bench.Result
	if err := json.Unmarshal([]byte(fgtime(t, "", "bench", "--hz", "1000", "--rounds", "2", "--round", "10ms", "--json").stdout), &results); err != nil || len(results) < 4 {
		t.Fatal(results, err)
	}
	for _, r := range results {
		if r.Wakes != 20 || r.P50 > r.P90 || r.P90 > r.P99 || r.P99 > r.Max {
			t.Errorf("%+v", r)
		}
	}
}

func TestDoctorCoversItsTopics(t *testing.T) {
	short.Skip(t)
	var findings []doctor.Finding
	if err := json.Unmarshal([]byte(fgtime(t, "", "doctor", "--duration", "100ms", "--json").stdout), &findings); err != nil {
		t.Fatal(err)
	}
	for _, topic := range []string{"clock reading", "system sync", "timer (eco)", "timer (balanced)", "rate held"} {
		if !strings.Contains(fmt.Sprint(findings), "{"+topic+" ") {
			t.Errorf("no %s in %v", topic, findings)
		}
	}
}

//go:build peers && linux

package simclock_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

const (
	recorded = "--out-steps - --format csv --record /fmu/p/level "
	pausing  = "--prop /sim/time/control/pause-at-sec=1 "
	steps    = 200
)

func autopilots(t *testing.T) map[string][]string {
	t.Helper()
	folder := t.TempDir()
	do(t, "javac", "--release", "8", "-d", folder, "testdata/Autopilot.java")
	do(t, "rustc", "--edition=2021", "-D", "warnings", "-o", folder+"/rust", "testdata/autopilot.rs")
	programs := map[string][]string{
		"C++":     {compile(t, "c++", "-std=c++17", "testdata/autopilot.cpp")},
		"Python":  pythonAutopilot,
		"asyncio": {"python3", "testdata/tasks.py"},
		"Node":    {"node", "testdata/autopilot.js"},
		"Java":    {"java", "-cp", folder, "Autopilot"},
		"Rust":    {folder + "/rust"},
	}
	// Java 8 looks its clock up by itself, where a preloaded library would not be asked.
	if java8 := os.Getenv("JAVA8"); java8 != "" {
		programs["Java 8"] = []string{java8, "-cp", folder, "Autopilot"}
	}
	return programs
}

// levels waits for a session's end, and returns the level in each row of a run, as it was written.
func levels(t *testing.T, name string, session *rig.Process, run int) (cells []string) {
	t.Helper()
	if session.Wait() != 0 || strings.Contains(session.Stderr(), "WATCHDOG") {
		t.Errorf("%s: status %d:\n%s", name, session.Wait(), session.Stderr())
	}
	for row := range strings.Lines(session.Stdout()) {
		if fields := strings.Split(strings.TrimSpace(row), ","); fields[0] == fmt.Sprint(run) {
			cells = append(cells, fields[3])
		}
	}
	if len(cells) != steps+1 {
		t.Fatalf("%s has %d rows:\n%s", name, len(cells), session.Stderr())
	}
	return cells
}

// idealLevels is the loop on paper. The autopilot wakes at the end of every second step, with the level
// from that step's start.
func idealLevels() []float64 {
	levels, inflow, integral, lastError := []float64{0}, 0.0, 0.0, 1.0
	for step := range steps {
		level := levels[step]
		levels = append(levels, level+0.01*inflow)
		if step%2 == 1 {
			integral += (1 - level) * 0.02
			inflow, lastError = 4*(1-level)+3*integral+0.1*(1-level-lastError)/0.02, 1-level
		}
	}
	return levels
}

func TestAnAutopilotGivesTheSameDigitsHoweverItIsRun(t *testing.T) {
	fmu, programs := tank(t), autopilots(t)
	paused, flatOut := map[string]*rig.Process{}, map[string][]string{}
	for name, program := range programs {
		paused[name] = closeLoop(t, fmu, program, recorded+pausing+"--sim-sec 2")
	}
	for _, session := range paused {
		awaitStep(t, session, steps/2)
	}
	pauseEnds := time.Now().Add(10 * time.Second)

	for name, program := range programs {
		flatOut[name] = levels(t, name, closeLoop(t, fmu, program, recorded+"--sim-sec 2 --fast"), 0)
		// asyncio rounds each timeout up to a millisecond, so its period is not quite 20 ms.
		tolerance := map[string]float64{"asyncio": 0.05}[name] + 1e-12
		for step, ideal := range idealLevels() {
			if level, _ := strconv.ParseFloat(flatOut[name][step], 64); !(math.Abs(level-ideal) < tolerance) {
				t.Fatalf("%s has the level %v in step %d, not %v", name, level, step, ideal)
			}
		}
	}
	compare := func(how string, sessions map[string]*rig.Process, run int) {
		for name, session := range sessions {
			if got := levels(t, name+" "+how, session, run); !slices.Equal(got, flatOut[name]) {
				t.Errorf("%s %s differs from flat out:\n%s\n%s", name, how, got, flatOut[name])
			}
		}
	}
	startAll := func(flags string) map[string]*rig.Process {
		sessions := map[string]*rig.Process{}
		for name, program := range programs {
			sessions[name] = closeLoop(t, fmu, program, recorded+flags)
		}
		return sessions
	}
	compare("in real time", startAll("--sim-sec 2"), 0)
	compare("at speed 4", startAll("--sim-sec 2 --prop /sim/speed-up=4"), 0)

	reset := startAll(pausing + "--sim-sec 3 --fast")
	for _, session := range reset {
		awaitStep(t, session, steps/2)
		command(t, session, "reset")
		command(t, session, "resume")
	}
	compare("after a reset", reset, 1)

	time.Sleep(time.Until(pauseEnds)) // The pause is what is tested.
	for _, session := range paused {
		command(t, session, "resume")
	}
	compare("across a pause", paused, 0)

	for range 4 {
		defer rig.StartCommand(t, exec.Command("sh", "-c", "while :; do :; done")).Kill()
	}
	compare("under load", startAll("--sim-sec 2 --fast"), 0)
}

// BenchmarkPython runs the Python autopilot flat out, by turns on sim time and as a participant of the same 50 Hz.
// It times each from a step at which it has started up.
func BenchmarkPython(b *testing.B) {
	const warmUp, timed = 500, 10_000
	fmu := tank(b)
	b.Setenv("PYTHONPATH", filepath.Join(rig.Root(b), "clients", "python"))
	flags := fmt.Sprintf("--fast --steps %d --prop /sim/time/control/pause-at-sec=%d", warmUp+timed, warmUp/100)
	seconds := func(session *rig.Process) float64 {
		awaitStep(b, session, warmUp)
		command(b, session, "resume")
		began := time.Now()
		if session.Wait() != 0 {
			b.Fatal(session.Stderr())
		}
		return time.Since(began).Seconds()
	}
	var onSimTime, asParticipant, done float64
	for b.Loop() {
		onSimTime += seconds(closeLoop(b, fmu, pythonAutopilot, flags))
		session := rig.Start(b, strings.Fields("run --model-hz 100 --http 127.0.0.1:0 --participants 127.0.0.1:0 "+
			"--wait-for 1 --fmu p="+fmu+" "+flags)...)
		rig.StartCommand(b, exec.Command("python3", "testdata/participant.py", session.Address("participants")))
		asParticipant += seconds(session)
		done += timed
	}
	b.ReportMetric(done/onSimTime, "sim-clock-steps/s")
	b.ReportMetric(done/asParticipant, "participant-steps/s")
	b.ReportMetric(asParticipant/onSimTime, "ratio")
}

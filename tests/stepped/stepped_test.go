//go:build unix

// Package stepped_test runs the example participants against the binary.
package stepped_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skip("no " + program)
	}
	return path
}

func example(t *testing.T, name string) string {
	t.Helper()
	return filepath.Join(rig.Root(t), "examples", "participants", name)
}

func startSpring(t *testing.T, address string) *rig.Process {
	t.Helper()
	return rig.StartCommand(t, exec.Command(need(t, "python3"), example(t, "spring.py"), address))
}

func buildController(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "controller")
	if out, err := exec.Command(need(t, "cc"), "-std=c99", "-Wall", "-Wextra", "-Werror", "-o", binary, example(t, "controller.c")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func startController(t *testing.T, binary, address string) *rig.Process {
	t.Helper()
	host, port, _ := net.SplitHostPort(address)
	return rig.StartCommand(t, exec.Command(binary, host, port))
}

func run(t *testing.T, args ...string) *rig.Process {
	t.Helper()
	return rig.Start(t, append([]string{"run", "--participants", "0", "--prop", "/sim/time/stepped/end-wait-sec=60"}, args...)...)
}

func succeed(t *testing.T, processes ...*rig.Process) {
	t.Helper()
	for _, p := range processes {
		if status := p.Wait(); status != 0 {
			t.Fatalf("exit status %d: %s", status, p.Stderr())
		}
	}
}

type record struct {
	SimSteps int     `json:"sim_steps"`
	Sim      float64 `json:"sim_sec"`
	Paused   bool
}

// records returns the whole records so far, and the sum of their model steps.
func records(t *testing.T, p *rig.Process) (all []record, steps int) {
	t.Helper()
	for line := range strings.Lines(p.Stdout()) {
		var r record
		if !strings.HasSuffix(line, "\n") {
			break
		}
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		all, steps = append(all, r), steps+r.SimSteps
	}
	return all, steps
}

func TestTheExamplesGiveOneResultAtAnySpeed(t *testing.T) {
	binary := buildController(t)
	results := map[string]bool{}
	var result string
	for _, mode := range []string{"--fast", "--fast --throttle-hz 15", "--late hold --prop /sim/speed-up=7.3", "--late hold --prop /sim/speed-up=1000"} {
		session := run(t, append(strings.Fields(mode), "--wait-for", "2", "--sim-sec", "10")...)
		address := session.Address("participants")
		spring, controller := startSpring(t, address), startController(t, binary, address)
		succeed(t, session, spring, controller)
		result = spring.Stdout() + controller.Stdout()
		results[result] = true
	}
	var position, force float64
	_, err := fmt.Sscanf(result, "step 1200: position %g\nstep 1200: force %g", &position, &force)
	if err != nil || len(results) != 1 || math.Abs(position-1) > 1e-4 || math.Abs(force-4) > 1e-3 {
		t.Errorf("the mass should come to rest at 1 in the same way each time: %v, %v", results, err)
	}
}

func TestAnInterruptedRunEndsWithEveryStepDone(t *testing.T) {
	for _, mode := range []string{"--late=go", "--fast"} {
		need(t, "python3")
		session := run(t, mode, "--wait-for", "1", "--out", "-")
		spring := startSpring(t, session.Address("participants"))
		rig.Eventually(t, "some steps", func() bool { _, steps := records(t, session); return steps > 20 })
		session.Signal(os.Interrupt)
		succeed(t, session, spring)
		_, steps := records(t, session)
		if done := session.AwaitLog(`participant finished name=spring steps=(\d+)`); done != fmt.Sprint(steps) || !strings.HasPrefix(spring.Stdout(), "step "+done+":") {
			t.Errorf("%s: we made %d steps, but it made %s and printed %q", mode, steps, done, spring.Stdout())
		}
	}
}

func TestFramesGoOnWhileAParticipantHoldsSimTime(t *testing.T) {
	session := run(t, "--late", "hold", "--wait-for", "1", "--steps", "100000", "--out", "-", "--prop", "/sim/max-simtime-per-frame=0.02")
	conn, err := net.Dial("tcp", session.Address("participants"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintln(conn, "join 1 name=debugged")
	session.AwaitLog(`sim time is waiting for=debugged`)
	before, _ := records(t, session)
	rig.Eventually(t, "more frames", func() bool { all, _ := records(t, session); return len(all) > len(before)+20 })
	if all, steps := records(t, session); steps > 16 || !all[len(all)-1].Paused {
		t.Fatalf("%d steps were made while it held sim time", steps)
	}
	for lines, step := bufio.NewScanner(conn), 0; step < 30 && lines.Scan(); {
		if strings.HasPrefix(lines.Text(), fmt.Sprintf("step %d ", step)) {
			fmt.Fprintln(conn, "done", step)
			step++
		}
	}
	rig.Eventually(t, "sim time to go on", func() bool { _, steps := records(t, session); return steps >= 30 })
}

func TestARunOfStepsNeedsNoParticipant(t *testing.T) {
	session := rig.Run(t, "", "run", "--steps", "7", "--out", "-")
	succeed(t, session)
	if all, steps := records(t, session); steps != 7 || all[len(all)-1].Sim != 7.0/120 {
		t.Errorf("%d steps: %v", steps, all)
	}
}

func TestTheExamplesReportARefusal(t *testing.T) {
	binary := buildController(t)
	address := run(t).Address("participants")
	for _, name := range []string{"spring", "controller"} {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprintln(conn, "join 1 name="+name)
		if _, err := bufio.NewReader(conn).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	for _, p := range []*rig.Process{startSpring(t, address), startController(t, binary, address)} {
		if p.Wait() != 1 || !strings.Contains(p.Stderr(), "is taken") {
			t.Errorf("it ended with %d: %s", p.Wait(), p.Stderr())
		}
	}
}

func TestRefusalsExitWith2(t *testing.T) {
	for args, reason := range map[string]string{
		"--fast":                          "--fast needs --fmu, --jsbsim or --participants",
		"--participants 0 --policy fixed": "only the grid policy",
		"--participants 0 --wait-for 65":  "out of the range 0 to 64",
		"--steps 1.5":                     "not a whole number",
		"--jsbsim nowhere":                "is missing a port",
	} {
		if p := rig.Run(t, "", strings.Fields("run --frames 1 "+args)...); p.Wait() != 2 || !strings.Contains(p.Stderr(), reason) {
			t.Errorf("%s ended with %d: %s", args, p.Wait(), p.Stderr())
		}
	}
}

// Package up_test runs rig files with the real binary.
package up_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// do runs a command that must exit with a status, and returns all that it wrote.
func do(t *testing.T, status int, args ...string) string {
	t.Helper()
	p := rig.Run(t, "", args...)
	if p.Wait() != status {
		t.Fatalf("%v exits with %d, not %d", args, p.Wait(), status)
	}
	return p.Stdout() + p.Stderr()
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

// lastSteps returns the last step that each member has recorded beside the rig file.
func lastSteps(t *testing.T, file string, members ...string) (steps []int) {
	t.Helper()
	for _, member := range members {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(file), member+".jsonl"))
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		var row struct{ Step int }
		if err != nil || json.Unmarshal([]byte(lines[len(lines)-1]), &row) != nil || row.Step != len(lines)-1 {
			t.Fatalf("%s has %d rows, up to step %d (%v)", member, len(lines), row.Step, err)
		}
		steps = append(steps, row.Step)
	}
	return steps
}

func expectCleanEnd(t *testing.T, members ...*rig.Process) {
	t.Helper()
	for _, p := range members {
		if p.Wait() != 0 || regexp.MustCompile(`WRN member gone|is lost|was lost|ERR`).MatchString(p.Stderr()) {
			t.Errorf("it exits with %d", p.Wait())
		}
	}
	if left, _ := os.ReadDir(os.Getenv("FGTIME_SOCKETS")); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

const three = "out-steps: '{member}.jsonl'\nhttp: 0\nmembers:\n  a:\n  b: {throttle-hz: 7}\n  c: {throttle-hz: 120}\n"

func TestARehearsalIsConductedWithNoAddressAndStopsOnOneStep(t *testing.T) {
	t.Setenv("FGTIME_HTTP_TOKEN", "only-for-the-network-port")
	file := rig.File(t, "rig.yaml", three+"prop: {/sim/freeze/clock: true}\n")
	waiter := rig.Start(t, "wait", "--ready")
	all := rig.Start(t, "up", file, "--all")
	if waiter.Wait() != 0 {
		t.Fatal("wait failed")
	}
	contains(t, do(t, 0, "resume", "--until", "0.5", "--wait"), " s\npaused at sim 0.500000 s\n")
	if sim := do(t, 0, "get", "/sim/time/elapsed-sec"); sim != "0.5\n" {
		t.Errorf("sim time is %s", sim)
	}
	contains(t, do(t, 0, "get", "/sim/time/group/name", "--session", "b"), "b\n")
	contains(t, do(t, 1, "resume", "--until", "9999", "--wait", "--timeout", "3s"), "has not reached 9999 s")
	waiter = rig.Start(t, "resume", "--until", "8888", "--wait")
	rig.Eventually(t, "the receipt", func() bool { return waiter.Stdout() != "" })
	do(t, 0, "pause")
	if waiter.Wait() != 1 || !strings.Contains(waiter.Stderr(), "cancelled") {
		t.Error("a cancelled wait does not fail")
	}
	do(t, 0, "resume")
	do(t, 0, "stop", "--session", "c")
	if steps := lastSteps(t, file, "a", "b", "c"); steps[0] <= 60 || steps[1] != steps[0] || steps[2] != steps[0] {
		t.Errorf("they end on the steps %v", steps)
	}
	expectCleanEnd(t, all)
	contains(t, all.Stderr(), "a | ", "b | ", "c | ")
}

func TestTwoRehearsalsStayApartAndCtrlCEndsOneInOrder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it sends a signal")
	}
	files := []string{rig.File(t, "rig.yaml", three), rig.File(t, "rig.yaml", three)}
	var rigs []*rig.Process
	for _, file := range files {
		rigs = append(rigs, rig.Start(t, "up", file, "--all"))
		do(t, 0, "wait", "--ready", "--session", file)
	}
	contains(t, do(t, 2, "pause"), "several rigs", files[0], files[1])
	rig.Eventually(t, "steps", func() bool {
		return do(t, 0, "get", "/sim/time/elapsed-sec", "--session", files[0]) != "0\n"
	})
	rigs[0].Signal(os.Interrupt)
	rigs[0].Wait()
	if steps := lastSteps(t, files[0], "a", "b", "c"); steps[1] != steps[0] || steps[2] != steps[0] {
		t.Errorf("they end on the steps %v", steps)
	}
	contains(t, do(t, 0, "get", "/sim/time/group/size"), "3\n")
	do(t, 0, "stop")
	expectCleanEnd(t, rigs...)
}

func TestTheStartWaitsByNameAndAnotherFileIsNamed(t *testing.T) {
	const text = "model-hz: 100\nmembers:\n  a:\n  b:\n  c:\n"
	a := rig.Start(t, "up", rig.File(t, "rig.yaml", text), "a", "--discover=false", "--group", "0")
	join := a.Address("group")
	resaved := "\ufeff# Saved on Windows\r\n" + strings.ReplaceAll(text, "\n", "\r\n")
	b := rig.Start(t, "up", rig.File(t, "rig.yaml", resaved), "B", "--join", join)
	a.AwaitLog(`sim time is waiting for="the absent member c"`)
	b.AwaitLog(`running`)
	contains(t, do(t, 1, "wait", "--ready", "--timeout", "3s", "--session", "a"), "still waiting for the absent member c")
	if sim := do(t, 0, "get", "/sim/time/elapsed-sec", "--session", "b"); sim != "0\n" {
		t.Errorf("sim time is at %s", sim)
	}
	c := rig.Start(t, "up", rig.File(t, "rig.yaml", text+"    offset-ms: 1\n"), "c", "--join", join)
	for _, p := range []*rig.Process{a, b, c} {
		p.AwaitLog(`the member c has another rig file`)
	}
	if strings.Contains(a.Stderr(), "member b has another") {
		t.Error("line ends count as a difference")
	}
	a.AwaitLog(`sim time goes on`)
	do(t, 0, "stop", "--session", "b")
	expectCleanEnd(t, a, b, c)
}

func TestAMemberThatCannotStartEndsTheRest(t *testing.T) {
	for _, members := range []string{"{a: , b: %s, c: }", "{b: %s, c: }"} {
		file := rig.File(t, "rig.yaml", "members: "+fmt.Sprintf(members, "{programs: {p: {command: [./missing]}}}"))
		contains(t, do(t, 2, "up", file, "--all"), "the member b failed: ", `cannot launch "./missing"`)
		expectCleanEnd(t)
	}
}

func TestTheLastLineNamesTheMemberThatEndedTheRig(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs a program on sim time")
	}
	// The program of b fails only because the rig ends.
	started := filepath.Join(t.TempDir(), "started")
	file := rig.File(t, "rig.yaml", fmt.Sprintf(`members:
  a: {programs: {p: {clock: machine, command: [sh, -c, 'until [ -e "$0" ]; do sleep 0.1; done; exit 3', %[1]q]}}}
  b: {programs: {q: {clock: sim, command: [sh, -c, 'trap "exit 4" TERM; touch "$0"; while :; do sleep 0.1; done', %[1]q]}}}
`, started))
	lines := strings.Split(strings.TrimSpace(do(t, 4, "up", file, "--all")), "\n")
	contains(t, lines[len(lines)-1], "the member a failed: ", "status 3")
}

func TestAProgramsFailureIsTheRigsStatus(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	file := rig.File(t, "rig.yaml", "members: {a: , b: {programs: {p: {command: [sh, -c, exit 7], clock: machine}}}}")
	contains(t, do(t, 7, "up", file, "--all"), "the member b failed: ", "exited with status 7")
	expectCleanEnd(t)
}

// pendulumRig returns the README's example as it is, but for its ports and with more keys.
func pendulumRig(t *testing.T, more string) string {
	t.Helper()
	folder := filepath.Join(rig.Root(t), "examples", "pendulum")
	text, err := os.ReadFile(filepath.Join(folder, "rig.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	listener.Close()
	moved := strings.NewReplacer("15600", port, "8080", "0", "clock: machine", fmt.Sprintf("clock: machine, folder: %q", folder))
	return rig.File(t, "rig.yaml", moved.Replace(string(text))+more)
}

func TestTheExampleEndsOnItsLastStepFlatOut(t *testing.T) {
	file := pendulumRig(t, "out-steps: '{member}.jsonl'\n")
	all := rig.Run(t, "", "up", file, "--all", "--fast", "--sim-sec", "60")
	expectCleanEnd(t, all)
	contains(t, all.Stderr(), "stands at -15.874003 degrees after 7200 steps")
	if steps := lastSteps(t, file, "model", "desk"); steps[0] != 7200 || steps[1] != 7200 {
		t.Errorf("they end on the steps %v", steps)
	}
}

func TestAScenarioAtTheTopActsOnceAndGivesTheRigsStatus(t *testing.T) {
	scenario := rig.File(t, "s.yaml", `[{at: 1, expect: 'getprop("/pendulum/angle-deg") > 90', name: upright}]`)
	log := do(t, 1, "up", pendulumRig(t, fmt.Sprintf("scenario: %q\n", scenario)), "--all", "--fast", "--sim-sec", "2")
	contains(t, log, "the member model failed: ", "upright")
	if regexp.MustCompile(`desk +\| .*s\.yaml:1: upright|member desk failed`).MatchString(log) {
		t.Errorf("the scenario has run on both members:\n%s", log)
	}
}

func TestTheReadmesCommandsWorkFromTheMemberWithoutTheModel(t *testing.T) {
	all := rig.Start(t, "up", pendulumRig(t, ""), "--all", "--prop", "/sim/freeze/clock=true", "--fast")
	atDesk := func(args ...string) string { return do(t, 0, append(args, "--session", "desk")...) }
	atDesk("wait", "--ready")
	// Flat out, sim time gets to the pause well before the model does.
	atDesk("resume", "--until", "60", "--wait")
	contains(t, atDesk("get", "/pendulum/angle-deg"), "-15.87400")
	atDesk("set", "/pendulum/torque-nm", "5")
	atDesk("resume", "--until", "63", "--wait")
	pushed := atDesk("get", "/pendulum/angle-deg")
	atDesk("rewind", "3")
	atDesk("set", "/pendulum/torque-nm", "0")
	atDesk("resume", "--until", "63", "--wait")
	if free := atDesk("get", "/pendulum/angle-deg"); free == pushed {
		t.Errorf("the pendulum stands at %s with and without a torque", free)
	}
	atDesk("stop")
	expectCleanEnd(t, all)
}

func TestSetKeepsANumberFromPropANumber(t *testing.T) {
	p := rig.Start(t, "run", "--prop", "/x=0.0", "--prop", "/name=left", "--record", "/x", "--record", "/name", "--out-steps", "-")
	do(t, 0, "wait", "--ready")
	do(t, 0, "set", "/x=5", "/name=7")
	rig.Eventually(t, "the text", func() bool { return strings.Contains(p.Stdout(), `"/name":"7"`) })
	do(t, 0, "stop")
	expectCleanEnd(t, p)
	contains(t, p.Stdout(), `"/x":5,"/name":"7"`)
}

func TestInitWritesARigThatChecksAndRuns(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my rig")
	do(t, 0, "init", dir)
	contains(t, do(t, 2, "init", dir), "exists already")
	contains(t, do(t, 0, "config", "--check", filepath.Join(dir, "rig.yaml")), "no errors or warnings")
	do(t, 0, "up", dir, "--http", "0", "--steps", "3")
	contains(t, do(t, 2, "config", "--check", rig.File(t, "bad.yaml", "members:\n  a:\n    duration: soon\n")), "bad.yaml:3: ")
}

func TestStopReachesALoneSessionByAnyWay(t *testing.T) {
	for _, service := range []string{"telnet", "http"} {
		p := rig.Start(t, "run", "--"+service, "0", "--policy", "fixed")
		do(t, 0, "wait", "--ready", "--"+service, p.Address(service))
		do(t, 0, "status")
		do(t, 0, "stop", "--"+service, p.Address(service))
		expectCleanEnd(t, p)
	}
}

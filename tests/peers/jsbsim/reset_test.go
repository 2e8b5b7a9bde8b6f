//go:build peers && linux

package jsbsim_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// command starts the prepared rocket.
func (p *peer) command() string {
	return fmt.Sprintf(`%s --root="%s" --aircraft=rocket --initfile=start --suspend`, program(), p.root)
}

// running reports whether any process has the prepared folder on its command line as JSBSim's root.
func (p *peer) running() bool {
	processes, err := os.ReadDir("/proc")
	check(p.t, err)
	return slices.ContainsFunc(processes, func(process os.DirEntry) bool {
		line, _ := os.ReadFile("/proc/" + process.Name() + "/cmdline") // Most entries are no process.
		return strings.Contains(string(line), "\x00--root="+p.root+"\x00")
	})
}

func control(t *testing.T, run *rig.Process, command string) {
	t.Helper()
	if p := rig.Run(t, "", append(strings.Fields(command), "--telnet", run.Address("telnet"))...); p.Wait() != 0 {
		t.Fatalf("%s: %s", command, p.Stderr())
	}
}

func TestEveryRunGivesTheSameTrajectory(t *testing.T) {
	const runs, steps = 3, 600
	p := prepare(t)
	run := p.fgtime("--jsbsim-command", p.command(), "--telnet", "0", "--participants", "0", "--wait-for", "1",
		"--late", "hold", "--prop", "/sim/speed-up=20", "--jsbsim-set", "rocket/throttle=/throttle",
		"--jsbsim-get", "/height=position/h-sl-ft", "--jsbsim-get", "/sink=velocities/v-down-fps")
	conn, err := net.Dial("tcp", run.Address("participants"))
	check(t, err)
	defer conn.Close()
	fmt.Fprintln(conn, "join 1 name=pilot get=/height,/sink set=/throttle")
	trajectories := make(chan []string, runs+1)
	go func() {
		var seen []string
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			var step, tick, instant int64
			var sim, dt, height, sink float64
			const format = "step %d %g %g %d %d %g %g"
			if _, err := fmt.Sscanf(lines.Text(), format, &step, &sim, &dt, &tick, &instant, &height,
				&sink); err != nil {
				continue
			}
			if seen = append(seen[:step], fmt.Sprint(height, sink)); len(seen) == steps {
				trajectories <- slices.Clone(seen)
			}
			fmt.Fprintln(conn, "done", step, 0.5+0.004*(10_100-height)+0.015*sink)
		}
		close(trajectories)
	}()
	first := <-trajectories
	if len(first) != steps || first[0] == first[steps-1] {
		t.Fatalf("the first run is %q", first)
	}
	for n := 1; n < runs; n++ {
		control(t, run, "reset")
		if again := <-trajectories; !slices.Equal(again, first) {
			t.Fatalf("run %d starts with %q, and the first with %q", n, again[:min(4, len(again))], first[:4])
		}
	}
	run.Signal(os.Interrupt)
	if status := run.Wait(); status != 0 || p.running() {
		t.Errorf("the status is %d, and JSBSim runs on: %v", status, p.running())
	}
}

func TestAThrottleCutGivesTheSameDigitsAfterAReset(t *testing.T) {
	const steps = 600
	p := prepare(t)
	run := p.fgtime(append(strings.Fields("--telnet 0 --out-steps - --prop /sim/speed-up=20 "+
		"--prop /lever=0 --connect /lever=/throttle --jsbsim-set rocket/throttle=/throttle "+
		"--jsbsim-get /got=rocket/throttle --jsbsim-get /height=position/h-sl-ft --record /got --record /height"),
		"--jsbsim-command", p.command())...)
	type state struct {
		Throttle float64 `json:"/got"`
		Height   float64 `json:"/height"`
	}
	flight := func(number int) []state {
		var runs [][]state
		rig.Eventually(t, "the steps of a run", func() bool {
			runs = nil
			for line := range strings.Lines(run.Stdout()) {
				var row struct {
					Step int
					state
				}
				if json.Unmarshal([]byte(line), &row) != nil {
					break // The last line may not be whole yet.
				}
				if row.Step == 0 {
					runs = append(runs, nil)
				}
				runs[len(runs)-1] = append(runs[len(runs)-1], row.state)
			}
			return len(runs) > number && len(runs[number]) > steps
		})
		return runs[number][:steps+1]
	}
	first := flight(0)
	if first[0].Throttle == 0 || first[steps].Throttle != 0 || first[steps].Height > 9800 {
		t.Fatalf("the throttle was not cut: the run goes from %v to %v", first[0], first[steps])
	}
	control(t, run, "set /lever 1") // A reset undoes this too.
	control(t, run, "reset")
	if again := flight(1); !slices.Equal(again, first) {
		t.Errorf("run 1 ends with %v, and run 0 with %v", again[steps], first[steps])
	}
}

func TestAStartedJSBSimEndsWithAKilledSession(t *testing.T) {
	p := prepare(t)
	run := p.fgtime("--jsbsim-command", p.command())
	run.AwaitLog("running")
	rig.Eventually(t, "JSBSim to start", p.running)
	run.Signal(os.Kill)
	rig.Eventually(t, "JSBSim to end", func() bool { return !p.running() })
}

func TestAStartedJSBSimThatEndsComesBackAtTheNextReset(t *testing.T) {
	p := prepare(t)
	run := p.fgtime("--jsbsim-command", p.command()+" --end=1", "--telnet", "0")
	run.AwaitLog(`link down .*JSBSim ended \(exit status 0\)`)
	control(t, run, "pause")
	control(t, run, "reset")
	run.AwaitLog(`(?s)link down.*link up`)
	run.Signal(os.Interrupt)
	if status := run.Wait(); status != 0 {
		t.Errorf("the status is %d", status)
	}
}

func TestACommandThatFailsIsNamed(t *testing.T) {
	p := prepare(t)
	run := p.fgtime("--jsbsim-command", p.command()+" --aircraft=typo", "--steps", "5", "--fast")
	if run.Wait() == 0 || !strings.Contains(run.Stderr(), "JSBSim ended (exit status") {
		t.Errorf("the status is %d: %s", run.Wait(), run.Stderr())
	}
}

func TestWithoutACommandAResetTakesTheLinkDown(t *testing.T) {
	p := recorded(t).launch()
	run := p.fgtime("--telnet", "0")
	rig.Eventually(t, "some steps", func() bool { return len(p.rows()) > 10 })
	control(t, run, "reset")
	run.AwaitLog(`link down .*the rig was reset`)
	run.Signal(os.Interrupt)
	if status := run.Wait(); status != 1 {
		t.Errorf("the status is %d", status)
	}
	p.finalRows()
}

// JSBSim listens, and runs two frames of its own, before --suspend holds it.
func TestMeetingJSBSimWhileItStartsChangesNothing(t *testing.T) {
	library := filepath.Join(t.TempDir(), "slow_start.so")
	cc := exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", library, "testdata/slow_start.c")
	if out, err := cc.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	fly := func(p *peer, args ...string) string {
		run := p.fgtime(append(args, "--fast", "--steps", "120", "--out-steps", "-", "--prop", "/throttle=0.9",
			"--jsbsim-set", "rocket/throttle=/throttle", "--jsbsim-get", "/sink=velocities/v-down-fps",
			"--record", "/sink")...)
		if run.Wait() != 0 {
			t.Fatalf("with %q the status is %d: %s", args, run.Wait(), run.Stderr())
		}
		return run.Stdout()
	}
	held := prepare(t).launch()
	held.awaitHold()
	want := fly(held)
	for _, delayed := range []string{"listen", "accept", "greeting"} {
		p := prepare(t)
		command := fmt.Sprintf(`env "LD_PRELOAD=%s" SLOW=%s "SLOW_ONCE=%s/delayed" %s`,
			library, delayed, p.root, p.command())
		if got := fly(p, "--jsbsim-command", command); got != want {
			t.Errorf("%s flies\n%.400s\nand not\n%.400s", command, got, want)
		}
	}
}

//go:build peers && linux

// Package jsbsim_test steps the real JSBSim. The variable JSBSIM names the
// program, if it is not that of Debian's flightgear package.
package jsbsim_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

const trajectory = `<output name="trajectory.csv" type="CSV" rate="120">
 <property>position/h-sl-ft</property><property>velocities/v-down-fps</property><property>rocket/spool</property>
</output>`

// A peer is JSBSim flying the example rocket.
type peer struct {
	*rig.Process
	t             testing.TB
	root, address string
	port          int
}

// prepare copies the example to a free port, after replacing each old with new.
func prepare(t testing.TB, oldNew ...string) *peer {
	t.Helper()
	// JSBSim takes no port 0, but this namespace is the tests' own.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	p := &peer{t: t, root: t.TempDir(), address: listener.Addr().String(), port: listener.Addr().(*net.TCPAddr).Port}
	check(t, listener.Close())
	check(t, os.CopyFS(p.root, os.DirFS(filepath.Join(rig.Root(t), "examples", "jsbsim"))))
	model := filepath.Join(p.root, "aircraft", "rocket", "rocket.xml")
	text, err := os.ReadFile(model)
	check(t, err)
	edits := strings.NewReplacer(append(oldNew, "15137", strconv.Itoa(p.port))...)
	check(t, os.WriteFile(model, []byte(edits.Replace(string(text))), 0o600))
	return p
}

// recorded is prepare with a line of trajectory for each finished frame.
func recorded(t testing.TB, oldNew ...string) *peer {
	t.Helper()
	return prepare(t, append(oldNew, "</fdm_config>", trajectory+"</fdm_config>")...)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func program() string { return cmp.Or(os.Getenv("JSBSIM"), "/usr/games/JSBSim") }

func (p *peer) run(args ...string) {
	p.t.Helper()
	cmd := exec.Command(program(), append([]string{"--aircraft=rocket", "--initfile=start"}, args...)...)
	cmd.Dir = p.root
	p.Process = rig.StartCommand(p.t, cmd)
}

// launch starts JSBSim held, and waits until it listens. A trial connection would
// use up its one client.
func (p *peer) launch(args ...string) *peer {
	p.t.Helper()
	p.run(append(args, "--suspend")...)
	rig.Eventually(p.t, "JSBSim to listen", func() bool {
		if p.Exited() {
			p.t.Fatalf("JSBSim ended: %s", p.Stdout())
		}
		sockets, err := os.ReadFile("/proc/net/tcp")
		check(p.t, err)
		return strings.Contains(string(sockets), fmt.Sprintf(":%04X 00000000:0000 0A", p.port))
	})
	return p
}

func (p *peer) fgtime(args ...string) *rig.Process {
	p.t.Helper()
	return rig.Start(p.t, append([]string{"run", "--jsbsim", p.address, "--prop", "/sim/time/stepped/end-wait-sec=60"},
		args...)...)
}

// rows returns the trajectory so far, from time 0.
func (p *peer) rows() []string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.root, "trajectory.csv"))
	check(p.t, err)
	lines := strings.Split(string(text), "\n")
	if len(lines) < 2 {
		return nil
	}
	return lines[1 : len(lines)-1]
}

var sleepCount = regexp.MustCompile(`\nvoluntary_ctxt_switches:\s+(\d+)`)

// finalRows returns one row for each step that JSBSim was given, once it is held.
func (p *peer) finalRows() []string {
	p.t.Helper()
	p.awaitHold()
	return afterStart(p.rows())
}

// awaitHold waits until JSBSim has slept five times, as it does while held.
func (p *peer) awaitHold() {
	p.t.Helper()
	sleeps := func() int {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
		check(p.t, err)
		n, err := strconv.Atoi(string(sleepCount.FindSubmatch(status)[1]))
		check(p.t, err)
		return n
	}
	before := sleeps()
	rig.Eventually(p.t, "JSBSim to be held", func() bool { return sleeps() >= before+5 })
}

// afterStart drops time 0 and the first row of time dt, which JSBSim writes by
// itself and our first step repeats.
func afterStart(rows []string) []string {
	rows = slices.DeleteFunc(rows, func(row string) bool { return strings.HasPrefix(row, "0,") })
	if len(rows) > 1 && strings.Split(rows[0], ",")[0] == strings.Split(rows[1], ",")[0] {
		return rows[1:]
	}
	return rows
}

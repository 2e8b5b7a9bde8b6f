//go:build peers && linux

// Package replay_test replays and rewinds the real JSBSim. The variable JSBSIM names the
// program, if it is not that of Debian's flightgear package.
package replay_test

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rocket copies the example to a free port. It returns JSBSim's command line, and the flags that connect to it.
func rocket(t testing.TB) (command string, flags []string) {
	// JSBSim takes no port 0, but this namespace is the tests' own.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	root, port := t.TempDir(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	check(t, os.CopyFS(root, os.DirFS(filepath.Join(rig.Root(t), "examples", "jsbsim"))))
	model := filepath.Join(root, "aircraft", "rocket", "rocket.xml")
	text, err := os.ReadFile(model)
	check(t, err)
	check(t, os.WriteFile(model, []byte(strings.ReplaceAll(string(text), "15137", port)), 0o600))
	command = cmp.Or(os.Getenv("JSBSIM"), "/usr/games/JSBSim") + " --root=" + root + " --aircraft=rocket --initfile=start --suspend"
	return command, strings.Fields("--jsbsim 127.0.0.1:" + port + " --prop /controls/throttle=0.5 " +
		"--jsbsim-set rocket/throttle=/controls/throttle " +
		"--jsbsim-get /rocket/height=position/h-sl-ft --jsbsim-get /rocket/sink=velocities/v-down-fps")
}

type session struct {
	*rig.Process
	t testing.TB
}

func start(t testing.TB, flags string, more ...string) *session {
	t.Helper()
	args := strings.Fields("run --http 0 --prop /sim/time/stepped/end-wait-sec=60 " + flags)
	return &session{rig.Start(t, append(args, more...)...), t}
}

func (s *session) try(command string) *rig.Process {
	s.t.Helper()
	return rig.Start(s.t, append(strings.Fields(command), "--timeout", "10m", "--http", s.Address("http"))...)
}

func (s *session) do(commands ...string) (output string) {
	s.t.Helper()
	for _, command := range commands {
		p := s.try(command)
		expect(s.t, p, 0, "")
		output = strings.TrimSpace(p.Stdout())
	}
	return output
}

func expect(t testing.TB, p *rig.Process, status int, text string) {
	t.Helper()
	if p.Wait() != status || !strings.Contains(p.Stderr(), text) {
		t.Fatalf("want status %d and %q, got %d: %s", status, text, p.Wait(), p.Stderr())
	}
}

const stickProtocol = `<PropertyList><generic><input><line_separator>newline</line_separator>
<chunk><node>/controls/throttle</node><type>double</type></chunk></input></generic></PropertyList>`

// stickFlags open a channel for the throttle.
func stickFlags(t testing.TB) []string {
	return []string{"--generic", "socket,in,120,127.0.0.1,0,udp," + rig.File(t, "stick.xml", stickProtocol)}
}

// moveStick sends a new throttle 100 times a second, until the test ends.
func (s *session) moveStick() {
	conn, err := net.Dial("udp", s.Address("generic"))
	check(s.t, err)
	ended := s.t.Context().Done()
	go func() {
		defer conn.Close()
		for i, ticks := 0.0, time.Tick(10*time.Millisecond); ; i++ {
			select {
			case <-ended:
				return
			case <-ticks:
				fmt.Fprintln(conn, 0.5+0.4*math.Sin(i/30))
			}
		}
	}()
}

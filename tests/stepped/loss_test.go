//go:build unix

package stepped_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// answer joins as plant and answers that many steps. It returns the open connection.
func answer(t *testing.T, address, keys string, steps int) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintln(conn, "join 1 name=plant", keys)
	for lines := bufio.NewScanner(conn); steps > 0; {
		if !lines.Scan() {
			t.Fatalf("the connection ended with %d steps to go", steps)
		}
		if words := strings.Fields(lines.Text()); words[0] == "step" {
			fmt.Fprintln(conn, "done", words[1], strings.Repeat(words[1], strings.Count(keys, "set=")))
			steps--
		}
	}
	return conn
}

// crashed returns a session whose participant has gone without leave.
func crashed(t *testing.T, keys string, flags ...string) *syncrig.Session {
	t.Helper()
	s := syncrig.Start(t, append(flags, "--participants", "0", "--wait-for", "1")...)
	answer(t, s.Address("participants"), keys, 10).Close()
	s.AwaitLog("participant lost")
	return s
}

func awaitValue(t *testing.T, s *syncrig.Session, path, want string) {
	t.Helper()
	rig.Eventually(t, path+" to be "+want, func() bool { return s.Do("get", path) == want })
}

// expectHold returns the last of half a second's frames, in which sim time must stand.
func expectHold(t *testing.T, s *syncrig.Session) syncrig.Frame {
	t.Helper()
	awaitWaiting(t, s, "plant")
	held := s.Next()
	later := s.Await("half a second", func(f syncrig.Frame) bool { return f.Tick > held.Tick+60 })
	if later.Sim != held.Sim || !later.Paused {
		t.Fatalf("%+v was followed by %+v", held, later)
	}
	return later
}

func expectStatus(t *testing.T, s *syncrig.Session, want string) {
	t.Helper()
	rig.Eventually(t, "the status to say: "+want, func() bool { return strings.Contains(s.Try("status").Stdout(), want) })
	awaitValue(t, s, "/sim/time/grid/verdict", "degraded")
}

func TestALostParticipantHoldsTheRigUntilItIsExcused(t *testing.T) {
	s := crashed(t, "set=/y")
	expectHold(t, s)
	expectStatus(t, s, "plant is lost, and sim time waits: reset, or resume --without plant")
	s.Try("resume")
	held := expectHold(t, s)
	s.Do("resume", "--without", "plant")
	s.Await("sim time to go on", func(f syncrig.Frame) bool { return f.Sim > held.Sim+0.2 && f.Run == 0 })
	awaitValue(t, s, "/sim/time/stepped/participant/state", "lost")
}

func TestAParticipantThatStartsAgainWaitsForAReset(t *testing.T) {
	s := crashed(t, "set=/y")
	conn := answer(t, s.Address("participants"), "set=/y", 0)
	s.AwaitLog(`(?s)participant joined.*participant joined`)
	expectHold(t, s)
	s.Do("reset")
	lines := bufio.NewScanner(conn)
	for _, want := range []string{"welcome ", "reset 1 0", "step 0 0 "} {
		if !lines.Scan() || !strings.HasPrefix(lines.Text(), want) {
			t.Fatalf("it got %q, want %q", lines.Text(), want)
		}
	}
}

func TestAResetGoesOnWithoutALostParticipant(t *testing.T) {
	s := crashed(t, "set=/y")
	awaitWaiting(t, s, "plant")
	s.Do("reset")
	s.Await("run 1 to move", func(f syncrig.Frame) bool { return f.Run == 1 && f.Sim > 0.2 })
}

func TestALossThatHoldsNothingStaysListed(t *testing.T) {
	for _, s := range []*syncrig.Session{
		crashed(t, "set=/y", "--late", "go"), crashed(t, "set=/y late=go"), crashed(t, "get=/y"),
	} {
		lost := s.Next()
		s.Await("sim time to go on", func(f syncrig.Frame) bool { return f.Sim > lost.Sim+0.3 })
		expectStatus(t, s, "plant is lost")
		awaitValue(t, s, "/sim/time/stepped/participant/state", "lost")
		awaitValue(t, s, "/sim/time/links/link[3]/state", "down")
		s.Kill()
	}
}

func TestAParticipantThatLeavesIsNoLoss(t *testing.T) {
	s := run(t, "--wait-for", "1", "--steps", "30")
	fmt.Fprintln(answer(t, s.Address("participants"), "set=/y", 10), "leave")
	succeed(t, s)
}

func TestALossEndsARunOfSetLengthWithStatus1(t *testing.T) {
	s := run(t, "--wait-for", "1", "--sim-sec", "100", "--record", "/y", "--out-steps", "-", "--format", "csv")
	answer(t, s.Address("participants"), "set=/y", 10).Close()
	if s.Wait() != 1 || !strings.Contains(s.Stderr(), "plant was lost after 10 steps") {
		t.Errorf("it ended with %d: %s", s.Wait(), s.Stderr())
	}
	if rows := strings.Fields(s.Stdout()); len(rows) != 12 || rows[11] != "0,10,0.08333333333333333,9,1" {
		t.Errorf("the rows are %q", rows)
	}
}

func TestAPythonParticipantThatRaisesIsLost(t *testing.T) {
	s := run(t, "--wait-for", "1", "--sim-sec", "1")
	python := exec.Command(need(t, "python3"), "-B", "-c", `
import fgtime, sys
with fgtime.Participant(sys.argv[1], "plant", outputs=["/y"]) as participant:
    for event in participant:
        participant.done(1 / (5 - event.step))
`, s.Address("participants"))
	python.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(rig.Root(t), "clients", "python"))
	rig.StartCommand(t, python)
	if s.Wait() != 1 || !strings.Contains(s.Stderr(), "plant was lost after 5 steps") {
		t.Errorf("it ended with %d: %s", s.Wait(), s.Stderr())
	}
}

func TestAHungModelIsNotOnGrid(t *testing.T) {
	s := syncrig.Start(t, "--participants", "0", "--wait-for", "1")
	answer(t, s.Address("participants"), "set=/y", 10)
	expectStatus(t, s, "plant has not answered for")
}

func TestTheSummaryCountsTheRowsThatAreNotExact(t *testing.T) {
	s := rig.Start(t, "run", "--participants", "0", "--wait-for", "1", "--steps", "60", "--late", "go",
		"--record", "/y", "--out-steps", "-", "--prop", "/sim/time/stepped/end-wait-sec=0.01")
	answer(t, s.Address("participants"), "set=/y", 0)
	s.Wait()
	marked := strings.Count(s.Stdout(), `"exact":false`)
	if counted := s.AwaitLog(`summary.* inexact_rows=(\d+)`); marked < 60 || counted != fmt.Sprint(marked) {
		t.Errorf("%d rows are marked, and the summary counts %s", marked, counted)
	}
}

func TestAStateFileWithModelsStartsANewRun(t *testing.T) {
	state := filepath.Join(t.TempDir(), "rig.state")
	flags := []string{"--state", state, "--steps", "12", "--out-steps", "-", "--format", "csv"}
	for _, c := range []struct {
		hasModel, says bool
		firstRow       string
	}{{true, false, "0,0,0,"}, {true, true, "1,12,0.1,"}, {false, false, "1,24,0.2"}} {
		var s *rig.Process
		if c.hasModel {
			s = run(t, append(flags, "--wait-for", "1")...)
			answer(t, s.Address("participants"), "set=/y", 12)
		} else {
			s = rig.Start(t, append([]string{"run"}, flags...)...)
		}
		succeed(t, s)
		if row := strings.Fields(s.Stdout())[1]; !strings.HasPrefix(row, c.firstRow) ||
			strings.Contains(s.Stderr(), "the models start afresh") != c.says {
			t.Errorf("%+v began with %s, and logged %s", c, row, s.Stderr())
		}
	}
}

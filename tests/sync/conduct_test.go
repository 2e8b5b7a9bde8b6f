package sync_test

import (
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

type receipt struct {
	tick, run int64
	sim       float64
}

func conduct(t *testing.T, s *syncrig.Session, command string, args ...string) (r receipt) {
	t.Helper()
	out := s.Do(command, args...)
	if _, err := fmt.Sscanf(out, "tick %d run %d sim %g s", &r.tick, &r.run, &r.sim); err != nil {
		t.Fatalf("%s printed %q: %v", command, out, err)
	}
	return r
}

func TestAnInstructorRunsARigFromAnyMember(t *testing.T) {
	t.Parallel()
	a := found(t, "--wait-members", "3", "--prop", "/sim/freeze/clock=true")
	b, c := join(t, "b", a), join(t, "c", a)
	all := []*syncrig.Session{a, b, c}
	syncrig.AwaitGroup(3, "a", all...)
	conduct(t, c, "date", "1969-07-20T20:17:00Z")
	conduct(t, b, "speed", "7.3")
	start := conduct(t, c, "resume", "--at", "+1s", "--until", "4")
	for _, s := range all {
		s.Await("the planned pause", func(f frame) bool { return f.Paused && f.Sim == 4 })
		moved := s.Frames()[slices.IndexFunc(s.Frames(), func(f frame) bool { return f.Sim > 0 })]
		if want := min(4, 7.3*float64(moved.Tick-start.tick)/120); math.Abs(moved.Sim-want) > 1e-9 {
			t.Errorf("after a start at tick %d came %+v", start.tick, moved)
		}
		if date := s.Do("get", "/sim/time/gmt-string"); date != "20:17:04" {
			t.Errorf("the time of day is %s", date)
		}
	}
	if got := conduct(t, a, "step", "60"); got.sim != 4.5 {
		t.Errorf("step gave %+v", got)
	}
	expectExit(t, b.Try("resume", "--until", "4.5"), 2, "resume --until 4.5: sim time is at 4.500 s")
	reset := conduct(t, b, "reset", "--to", "1")
	for _, s := range all {
		s.Await("the new run", func(f frame) bool { return f.Run == 1 && f.Sim == 1 && f.Paused })
		if slices.ContainsFunc(s.Frames(), func(f frame) bool { return f.Run == 1 && f.Tick < reset.tick }) {
			t.Errorf("the run began before tick %d", reset.tick)
		}
	}
	conduct(t, a, "resume")
	expectExit(t, c.Try("step"), 2, "pause it first")
	syncrig.AwaitAgreement(a, b, c)
}

func TestAFounderResumesTheRigFromItsStateAndAJoinerDoesNot(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "rig.state")
	a := found(t, "--state", saved, "--prop", "/sim/freeze/clock=true")
	conduct(t, a, "date", "1969-07-20T20:17:00Z")
	conduct(t, a, "reset", "--to", "30")
	a.Await("the reset", func(f frame) bool { return f.Run == 1 })
	rig.Eventually(t, "the saved run", func() bool {
		run, _ := statefile.LoadRun(saved)
		return run.Number == 1
	})
	a.Kill()

	a = found(t, "--state", saved, "--prop", "/sim/freeze/clock=true")
	own := rig.File(t, "own.state", `{"format": "fgtime-state", "version": 1, "sim_ns": 99000000000, "game_tick": 7, "play_ns": 0}`)
	b := join(t, "b", a, "--state", own)
	b.Next()
	if first, date := b.Frames()[0], b.Do("get", "/sim/time/gmt-string"); first.Run != 1 || first.Sim != 30 || date != "20:17:30" {
		t.Errorf("the joiner began at %+v, at %s", first, date)
	}
}

func TestStatusShowsTheWholeRigOnAnyMember(t *testing.T) {
	t.Parallel()
	a := found(t, "--prop", "/sim/freeze/clock=true", "--prop", "/sim/time/gmt=2026-06-21T12:00:00")
	b, c, d := join(t, "b", a, "--participants", "0", "--wait-for", "2"), join(t, "c", a), join(t, "d", a)
	twin := join(t, "a", a)
	a.AwaitLog("two members have the same name")
	twin.Kill()
	pilot, err := net.Dial("tcp", b.Address("participants"))
	if err != nil {
		t.Fatal(err)
	}
	defer pilot.Close()
	fmt.Fprintln(pilot, "join 1 name=pilot")
	syncrig.AwaitGroup(4, "a", a, b, c, d)
	c.Kill()
	d.Signal(os.Kill)
	join(t, "d", a).Next()

	shows := func(parts ...string) func() bool {
		return func() bool {
			shown := strings.Join(strings.Fields(a.Do("status")), " ")
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(shown, part) })
		}
	}
	rig.Eventually(t, "the rig", shows(
		"0.000 s in run 0, held for 1 more to join on b, speed 1", "date 2026-06-21T12:00:00Z", "the rig's reference",
		"b participant pilot up", "the member c at "+c.Address("group")+" was lost", "c "+c.Address("group")+" lost",
	))
	syncrig.AwaitGroup(3, "a", a)
	if shows("the member d")() {
		t.Error("a member that came back is still lost")
	}
	expectExit(t, b.Try("status", "--check"), 1, "the rig is")
}

func TestRemovingACommandFromTheConfigDoesNothing(t *testing.T) {
	t.Parallel()
	file := rig.File(t, "rig.yaml", "sim: {time: {gmt: 2026-06-21T05:00:00Z, warp: 60, control: {reset-to-sec: 50}}}")
	s := syncrig.Start(t, "--config", file, "--prop", "/sim/time/gmt-string=12:00:00")
	s.AwaitLog("/sim/time/gmt-string follows from /sim/time/gmt")
	conduct(t, s, "date", "2030-01-01")
	if err := os.WriteFile(file, []byte("sim: {speed-up: 2}"), 0o600); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the reload", func() bool { return s.Do("get", "/sim/speed-up") == "2" })
	if f, year := s.Next(), s.Do("get", "/sim/time/utc/year"); f.Run != 1 || f.Sim < 50 || year != "2030" {
		t.Errorf("it is at %+v, in %s", f, year)
	}
}

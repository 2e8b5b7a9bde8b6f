//go:build unix

package sync_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// joinModel starts a member, fdm, that steps a counter.
func joinModel(t *testing.T, to *syncrig.Session, args ...string) *syncrig.Session {
	fdm := join(t, "fdm", to, append(args, "--participants", "0", "--wait-for", "1")...)
	syncrig.JoinCounter(t, fdm.Address("participants"), "plant")
	return fdm
}

// flyingRig returns a member without models and one with a model, once sim time runs.
func flyingRig(t *testing.T, modelArgs ...string) (view, fdm *syncrig.Session) {
	view = found(t, "--wait-members", "2")
	fdm = joinModel(t, view, modelArgs...)
	view.Await("sim time to run", func(f frame) bool { return f.Sim > 0.5 })
	return view, fdm
}

func awaitShown(t *testing.T, s *syncrig.Session, part string) {
	t.Helper()
	rig.Eventually(t, part+" in the status", func() bool {
		time.Sleep(50 * time.Millisecond) // Each try is a process.
		return strings.Contains(strings.Join(strings.Fields(s.Do("status")), " "), part)
	})
}

// expectStill returns the sim time, which must not move in the next second of frames.
func expectStill(t *testing.T, s *syncrig.Session) float64 {
	t.Helper()
	first := s.Next()
	if last := s.Await("a second", func(f frame) bool { return f.Tick > first.Tick+120 }); last.Sim != first.Sim {
		t.Fatalf("sim time went from %v to %v", first.Sim, last.Sim)
	}
	return first.Sim
}

func TestTheRigHoldsForALostModelMemberUntilItIsGivenUp(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			view, fdm := flyingRig(t)
			fdm.Signal(signal)
			awaitShown(t, view, "held for the models of fdm, which is lost")
			held := expectStill(t, view)
			expectExit(t, view.Try("speed", "2"), 2, "fdm")
			expectExit(t, view.Try("resume", "--without", "nobody"), 2, "nobody")
			expectExit(t, view.Try("status", "--check"), 1)

			// A machine that has rebooted has lost its state.
			join(t, "fdm", view, "--participants", "0").Next()
			if now := expectStill(t, view); now != held {
				t.Fatalf("sim time went from %v to %v", held, now)
			}
			view.Do("resume", "--without", "fdm")
			view.Await("the same run to go on", func(f frame) bool { return f.Run == 0 && f.Sim > held })
		})
	}
}

func TestAResetStartsAfreshWithAModelMemberThatHasRestarted(t *testing.T) {
	t.Parallel()
	view, fdm := flyingRig(t)
	fdm.Kill()
	awaitShown(t, view, "which is lost")
	fdm = joinModel(t, view)
	fdm.Next()
	view.Do("reset")
	view.Await("the new run", func(f frame) bool { return f.Run == 1 && f.Sim > 0.5 })
	expectEveryStepMade(t, view, fdm)
}

// expectEveryStepMade pauses the rig, and waits until the counter has made each step of the run.
func expectEveryStepMade(t *testing.T, view, fdm *syncrig.Session) {
	t.Helper()
	steps := fmt.Sprint(math.Round(conduct(t, view, "pause").sim * 120))
	rig.Eventually(t, steps+" steps", func() bool { return fdm.Do("get", "/plant/count") == steps })
}

func TestTheRigGoesOnWhenAClosedLidOpens(t *testing.T) {
	t.Parallel()
	view, fdm := flyingRig(t)
	fdm.Signal(syscall.SIGSTOP)
	awaitShown(t, view, "held for the models of fdm, which is lost")
	held := expectStill(t, view)
	fdm.Signal(syscall.SIGCONT)
	view.Await("the same run to go on", func(f frame) bool { return f.Run == 0 && f.Sim > held+0.5 })
	syncrig.AwaitGroup(2, "a", view, fdm)
	expectEveryStepMade(t, view, fdm)
	view.ExpectSmooth()
}

func TestAPlannedEndIsNoLoss(t *testing.T) {
	t.Parallel()
	view, fdm := flyingRig(t, "--sim-sec", "1")
	expectExit(t, fdm.Process, 0)
	view.Await("sim time to run on", func(f frame) bool { return f.Sim > 4 })
	awaitShown(t, view, "fdm "+fdm.Address("group")+" left")
}

func TestARunOfSetLengthFailsWhenAModelMemberIsLost(t *testing.T) {
	t.Parallel()
	checker := found(t, "--wait-members", "2", "--sim-sec", "1000")
	fdm := joinModel(t, checker)
	checker.Await("sim time to run", func(f frame) bool { return f.Sim > 0.5 })
	fdm.Kill()
	expectExit(t, checker.Process, 1, "the member fdm was lost")
}

func TestStatusShowsTheSpeedReachedFlatOut(t *testing.T) {
	t.Parallel()
	view, _ := flyingRig(t, "--fast")
	awaitShown(t, view, "flat out, at speed")
}

func TestAMemberWhoseProgramWasKilledHasFailed(t *testing.T) {
	t.Parallel()
	a := found(t)
	fuse := rig.File(t, "fuse", "")
	b := syncrig.Start(t, "--join", a.Address("group"), "--member-name", "b", "--no-preload",
		"--", "sh", "-c", `while [ -e "$0" ]; do sleep 0.1; done; kill -9 $$`, fuse)
	syncrig.AwaitGroup(2, "a", a, b)
	if err := os.Remove(fuse); err != nil {
		t.Fatal(err)
	}
	awaitShown(t, a, "b "+b.Address("group")+" failed")
}

//go:build peers

package released_test

import (
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

// inEitherOrder runs a test with the released binary first, and with today's first.
func inEitherOrder(t *testing.T, test func(t *testing.T, first, second string)) {
	released, today := rig.Released(t), rig.Binary(t)
	t.Run("released first", func(t *testing.T) { t.Parallel(); test(t, released, today) })
	t.Run("today's first", func(t *testing.T) { t.Parallel(); test(t, today, released) })
}

func TestAGroupWithTheRelease(t *testing.T) {
	inEitherOrder(t, func(t *testing.T, first, second string) {
		var here syncrig.Machine
		founder := here.StartBinary(t, first, "--key-file", "testdata/rig.key", "--member-name", "a", "--group", "0")
		founder.Next()
		joiner := here.StartBinary(t, second,
			syncrig.Wrong("--key-file", "testdata/rig.key", "--member-name", "b", "--join", founder.Address("group"))...)
		joiner.AwaitError(0)
		syncrig.AwaitGroup(2, "a", founder, joiner)
		syncrig.AwaitAgreement(founder, joiner)

		write := func(on *syncrig.Session, setting string, done func(syncrig.Frame) bool) {
			t.Helper()
			on.Do("set", setting)
			founder.Await(setting+" on the founder", done)
			joiner.Await(setting+" on the joiner", done)
			syncrig.AwaitAgreement(founder, joiner)
		}
		for _, c := range []struct {
			writer, other *syncrig.Session
			speedUp       string
			frameSec      float64
		}{{founder, joiner, "2.5", 2.5 / 60}, {joiner, founder, "0.75", 0.75 / 60}} {
			atSpeed := func(f syncrig.Frame) bool { return math.Abs(f.SimDt-c.frameSec) < 1e-9 }
			write(c.writer, "/sim/speed-up="+c.speedUp, atSpeed)
			write(c.writer, "/sim/freeze/clock=true", func(f syncrig.Frame) bool { return f.Paused })
			stepped := founder.Next().Sim + 3./120
			write(c.writer, "/sim/time/single-step=3", func(f syncrig.Frame) bool { return math.Abs(f.Sim-stepped) < 1e-9 })
			write(c.other, "/sim/freeze/clock=false", atSpeed)
		}
		syncrig.ExpectAgreement(founder, joiner)
		for _, s := range []*syncrig.Session{founder, joiner} {
			s.AwaitStatus("both members' figures", func(s syncrig.Status) bool {
				m := s.Group.Member
				return len(m) == 2 && m[0].Late > 0 && m[1].Name == "b" && m[1].State == "locked" && m[1].Bound > 0
			})
			s.ExpectSmooth()
		}
	})
}

func TestALockstepGameWithTheRelease(t *testing.T) {
	inEitherOrder(t, func(t *testing.T, first, second string) {
		common := strings.Fields("lockstep --key-file testdata/rig.key --model-hz 200 --timeout-sec 100 --wait eco " +
			"--tics 100 --print-every 1")
		player := func(binary string, own ...string) *rig.Process {
			return rig.StartCommand(t, exec.Command(binary, slices.Concat(common, own)...))
		}
		host := player(first, "--listen", "0")
		guest := player(second, "--connect", host.Address("lockstep"))
		if got, want := succeed(t, guest), succeed(t, host); got != want || strings.Count(got, "players 1,2") != 100 {
			t.Errorf("the host printed:\n%s\nand the guest:\n%s", want, got)
		}
	})
}

func TestWhatTheReleaseCannotFollowIsRefusedWithItsName(t *testing.T) {
	var here syncrig.Machine
	today := here.Start(t, "--member-name", "today", "--group", "0", "--wait-members", "3")
	today.Next()
	today.Do("reset", "--to", "5")
	today.Do("resume", "--until", "1000")
	old := here.StartBinary(t, rig.Released(t), syncrig.Wrong("--member-name", "veteran", "--join", today.Address("group"))...)
	today.AwaitLog("veteran runs an older fgtime, so holds")
	old.Await("the end of the hold", func(f syncrig.Frame) bool { return f.Sim > 5 })
	third := here.Start(t, "--member-name", "third", "--join", old.Address("group"))
	syncrig.AwaitGroup(3, "today", today, old, third)
	for _, command := range []string{"reset", "date 2026-06-21", "resume --until 2000", "set /sim/time/stepped/late=hold"} {
		words := strings.Fields(command)
		if p := third.Try(words[0], words[1:]...); p.Wait() != 2 || !strings.Contains(p.Stderr(), "member veteran") {
			t.Errorf("%s: %s", command, p.Stderr())
		}
	}
	third.Do("pause")
	third.Do("step", "7")
	syncrig.AwaitAgreement(today, old, third)

	old.Signal(os.Interrupt)
	syncrig.AwaitGroup(2, "today", today, third)
	third.Do("reset")
	today.Await("the reset", func(f syncrig.Frame) bool { return f.Run == 2 && f.Sim == 0 })
	if a, b := today.Do("get", "/sim/time/gmt-string"), third.Do("get", "/sim/time/gmt-string"); a != b {
		t.Errorf("the times of day are %s and %s", a, b)
	}
}

//go:build peers && linux

package sync_test

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func jumps(s *syncrig.Session) (n int) {
	for _, f := range s.Frames() {
		if f.Resync {
			n++
		}
	}
	return n
}

func awaitValue(t *testing.T, s *syncrig.Session, path, part string) {
	t.Helper()
	rig.Eventually(t, part+" in "+path, func() bool {
		time.Sleep(50 * time.Millisecond) // Each try is a process.
		return strings.Contains(s.Do("get", path), part)
	})
}

func TestAPausePassesThroughTheMemberThatReachesBoth(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	m := l.group()
	l.drop(0, "ip saddr "+hostOf(2))
	l.drop(2, "ip saddr "+hostOf(0))
	for _, c := range []struct{ from, to int }{{0, 2}, {2, 0}} {
		m[c.from].Do("pause")
		held := m[c.from].Await("the pause", isPaused).Sim
		m[c.to].Await("the same pause", func(f frame) bool { return f.Paused && f.Sim == held })
		m[c.from].Do("resume")
	}
	syncrig.ExpectAgreement(m[0], m[1:]...)
}

func TestHealingJumpsOnlyTheMemberThatResyncedAlone(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	m := []*syncrig.Session{l.member(0), l.member(1)}
	syncrig.AwaitGroup(2, "0", m...)
	wrong := l.machines[2].Start(t, "--join", hostOf(0)+":7946", "--key-file", l.key, "--member-name", "2", "--clock-error-ms", "-5000")
	syncrig.AwaitGroup(3, "0", wrong)
	l.plug(1, 2)
	syncrig.AwaitGroup(1, "2", wrong)
	wrong.Do("set", "/sim/time/sync/resync=true")
	wrong.Await("its own wrong clock", func(f frame) bool { return f.Error() < -4*time.Second })
	l.plug(0, 2)
	wrong.AwaitError(0)
	syncrig.AwaitConvergence(m[0], m[1], wrong)
	expectNoJump(t, m...)
	m[1].AwaitError(0)
}

func TestHealingKeepsTheResyncOfTheLargerSide(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	m := l.group()
	l.plug(1, 0)
	syncrig.AwaitGroup(2, "1", m[1:]...)
	m[1].Do("set", "/sim/time/sync/resync=true")
	m[2].Await("the resync", func(f frame) bool { return f.Error() > 200*time.Millisecond })
	m[0].Do("speed", "1.5")
	l.plug(0, 0)
	m[0].Await("the larger side's clock", func(f frame) bool { return f.Error() > 200*time.Millisecond })
	syncrig.AwaitGroup(3, "1", m...)
	syncrig.AwaitConvergence(m[0], m[1:]...)
	for i, s := range m {
		if n := jumps(s); n != 1 {
			t.Errorf("member %d jumped %d times", i, n)
		}
	}
}

func TestEverySingleStepCountsOnceUnderLoss(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 4)
	m := l.group()
	m[0].Do("pause")
	m[0].Do("reset")
	for i := range m {
		l.drop(i, "numgen random mod 100 < 10")
	}
	var writers sync.WaitGroup
	for _, s := range m {
		// Over telnet each is a write of its own.
		writers.Go(func() { s.Try("set", strings.Fields(strings.Repeat("/sim/time/single-step=1 ", 250))...) })
	}
	writers.Wait()
	for _, s := range m {
		s.Await("1,000 steps", func(f frame) bool { return math.Round(f.Sim*120) >= 1000 })
	}
	m[0].Do("step", "200")
	for _, s := range m {
		if f := s.Await("200 more", func(f frame) bool { return f.Sim >= 10 }); f.Sim != 10 {
			t.Errorf("%v steps ran, not 1,200", f.Sim*120)
		}
	}
}

// bootApart starts two members with one join list and clocks 3 s apart, while their link is down.
func bootApart(l *lan, firstArgs ...string) (older, younger *syncrig.Session) {
	l.plug(1, 1)
	start := func(i int, args ...string) *syncrig.Session {
		s := l.machines[i].Start(l.t, append(args, "--group", hostOf(i)+":7946", "--key-file", l.key, "--member-name", strconv.Itoa(i),
			"--join", hostOf(0)+":7946", "--join", hostOf(1)+":7946", "--clock-error-ms", strconv.Itoa(3000*i))...)
		s.Next()
		return s
	}
	return start(0, firstArgs...), start(1)
}

func TestMachinesThatBootBeforeTheirSwitchComeTogetherWithOneJump(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 2)
	older, younger := bootApart(l)
	l.plug(0, 1)
	younger.AwaitError(0)
	younger.AwaitLog("the steady clock jumped")
	syncrig.AwaitGroup(2, "0", older, younger)
	syncrig.AwaitConvergence(older, younger)
	if jumps(older) != 0 || jumps(younger) != 1 {
		t.Errorf("the older jumped %d times, and the younger %d", jumps(older), jumps(younger))
	}
}

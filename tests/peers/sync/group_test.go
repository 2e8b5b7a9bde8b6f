//go:build peers && linux

package sync_test

import (
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/syncrig"
)

type frame = syncrig.Frame

func isPaused(f frame) bool { return f.Paused }

func TestKilledReferenceIsReplacedAndComesBackAsAFollower(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	m := l.group()
	m[1].AwaitStatus("the frequency", func(s syncrig.Status) bool { return math.Abs(s.Sync.Frequency+100) < 2 })
	kill(m[0].Process)
	syncrig.AwaitGroup(2, "1", m[1:]...)
	m[2].AwaitError(0)

	// With the same command as before it founds a group, which the others find.
	m[0] = l.member(0)
	m[0].AwaitLog("whose side decides")
	syncrig.AwaitGroup(3, "1", m...)
	syncrig.AwaitConvergence(m[1], m[0], m[2])
	for _, s := range m {
		s.ExpectSmooth()
	}
}

func TestPartitionRunsOnAndMerges(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 4)
	m := l.group()
	l.plug(1, 2, 3)
	syncrig.AwaitGroup(2, "0", m[:2]...)
	syncrig.AwaitGroup(2, "2", m[2:]...)
	m[1].Do("set", "/sim/freeze/clock", "true")
	held := m[0].Await("the pause", isPaused).Sim
	m[3].Await("the other side running on", func(f frame) bool { return f.Sim > held+1 })

	l.plug(0, 2, 3)
	syncrig.AwaitGroup(4, "0", m...)
	m[3].Await("the time of the side that was given a command", func(f frame) bool { return f.Paused && f.Sim == held })
	syncrig.AwaitConvergence(m[0], m[1:]...)
	expectNoJump(t, m[:2]...)
	for _, s := range m {
		s.ExpectSmooth()
	}
}

func TestGroupWorksUnderLoss(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	for i := range l.machines {
		l.drop(i, "numgen random mod 100 < 20")
	}
	m := l.group()
	m[2].Do("set", "/sim/speed-up=3", "/sim/freeze/clock=true")
	m[1].Await("the pause", isPaused)
	syncrig.AwaitConvergence(m[0], m[1:]...)
}

func TestOneJoinListServesEveryMachine(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 3)
	var m []*syncrig.Session
	for i := range 2 { // The third never comes.
		m = append(m, l.machines[i].Start(t, "--group", hostOf(i)+":7946", "--key-file", l.key, "--clock-error-ms", []string{"0", "60000"}[i],
			"--join", hostOf(0)+":7946", "--join", hostOf(1)+":7946", "--join", hostOf(2)+":7946"))
	}
	syncrig.AwaitAgreement(m[0], m[1])
}

func TestMemberThatLeavesHandsOverAtOnce(t *testing.T) {
	t.Parallel()
	m := newLAN(t, 2).group()
	m[0].Signal(os.Interrupt)
	syncrig.AwaitGroup(1, "1", m[1])
	if m[0].Wait() != 0 || strings.Contains(m[1].Stderr(), "holdover") {
		t.Error("the reference did not say that it was leaving")
	}
}

func TestBlockedUDPIsNamed(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 2)
	l.drop(0, "meta l4proto udp")
	l.member(0).Next()
	if s := l.member(1, "--sync-wait-sec", "3"); s.Wait() != 1 || !strings.Contains(s.Stderr(), "UDP") {
		t.Error("the joiner did not say that UDP is blocked")
	}
}

func TestAddressesThatCannotWorkAreRefused(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 2)
	ip(t, l.machines[0], "address add 10.78.0.1/24 dev eth0")
	for line, words := range map[string]string{
		"--group " + hostOf(0) + ":7946":                                 "needs a shared key",
		"--join " + hostOf(1) + ":7946":                                  "needs a shared key",
		"--group 7946 --join " + hostOf(1) + ":7946 --key-file " + l.key: "is on loopback",
		"--group 0.0.0.0:7946 --key-file " + l.key:                       "10.78.0.1",
	} {
		if s := l.machines[0].Start(t, strings.Fields(line)...); s.Wait() != 2 || !strings.Contains(s.Stderr(), words) {
			t.Errorf("%s: want exit status 2 and %q", line, words)
		}
	}
}

func TestLoopbackMemberOfANetworkGroupIsWarned(t *testing.T) {
	t.Parallel()
	l := newLAN(t, 1)
	l.member(0).Next()
	l.machines[0].Start(t, "--join", "7946", "--key-file", l.key).AwaitLog("this member is on loopback")
}

func crowd(t testing.TB, n int) []*syncrig.Session {
	m := []*syncrig.Session{syncrig.Start(t, "--group", "0", "--member-name", "0", "--throttle-hz", "20")}
	for len(m) < n {
		m = append(m, syncrig.Start(t, syncrig.Wrong("--join", m[0].Address("group"), "--throttle-hz", "20")...))
	}
	syncrig.AwaitGroup(n, "0", m...)
	return m
}

func TestThirtyTwoMembers(t *testing.T) {
	m := crowd(t, 32)
	m[31].Do("set", "/sim/freeze/clock", "true")
	for _, s := range m {
		s.Await("the pause, on the group's clock", func(f frame) bool { return f.Paused && f.Error().Abs() < time.Millisecond })
	}
	syncrig.AwaitAgreement(m[0], m[1:]...)
}

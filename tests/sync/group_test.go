package sync_test

import (
	"math"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

type frame = syncrig.Frame

func found(t *testing.T, args ...string) *syncrig.Session {
	s := syncrig.Start(t, append([]string{"--group", "0", "--member-name", "a"}, args...)...)
	s.Next()
	return s
}

func join(t *testing.T, name string, to *syncrig.Session, args ...string) *syncrig.Session {
	return syncrig.Start(t, syncrig.Wrong(append(args, "--join", to.Address("group"), "--member-name", name)...)...)
}

func newKey(t *testing.T) (file, text string) {
	text = rig.Run(t, "", "keygen").Stdout()
	return rig.File(t, "rig.key", text), strings.TrimSpace(text)
}

func isPaused(f frame) bool { return f.Paused }

func TestMembersShareClockRateAndSimTime(t *testing.T) {
	t.Parallel()
	a := found(t, "--model-hz", "120000/1001", "--throttle-hz", "0")
	b := join(t, "b", a, "--throttle-hz", "30", "--offset-ms", "3")
	b.AwaitError(0)
	syncrig.AwaitAgreement(a, b)
	if rate, throttle := b.Do("get", "/sim/model-hz"), b.Do("get", "/sim/frame-rate-throttle-hz"); !strings.HasPrefix(rate, "119.88") || throttle != "30" {
		t.Errorf("the joiner runs at %s and %s Hz", rate, throttle)
	}

	b.Do("set", "/sim/speed-up", "2.5")
	a.Await("the speed-up", func(f frame) bool { return math.Abs(f.SimDt-2.5*1001/120000) < 1e-9 })
	a.Do("set", "/sim/freeze/clock", "true")
	a.Await("the pause", isPaused)
	b.Await("the pause", isPaused)
	syncrig.AwaitAgreement(a, b)
	if got := a.Do("get", "/sim/speed-up") + b.Do("get", "/sim/freeze/clock"); got != "2.5true" {
		t.Errorf("the trees show %s", got)
	}

	held := a.Next().Sim
	b.Do("set", "/sim/time/single-step", "3")
	a.Await("three steps", func(f frame) bool { return math.Abs(f.Sim-held-3*1001./120000) < 1e-9 })
	late := join(t, "c", b)
	late.Await("the pause", isPaused)
	if first := late.Frames()[0]; first.Sim != a.Next().Sim {
		t.Errorf("a late joiner began at %+v", first)
	}
	late.Do("set", "/sim/freeze/clock", "false")
	b.Await("the resume", func(f frame) bool { return !f.Paused })
	syncrig.AwaitAgreement(a, b, late)
	a.ExpectSmooth()
	b.ExpectSmooth()

	late.AwaitStatus("everybody's figures", func(s status) bool {
		m := s.Group.Member
		return len(m) == 3 && m[1].Name == "b" && m[1].State == "locked" && m[1].Bound > 0 && m[0].Late > 0
	})
	expectExit(t, rig.Run(t, "", "status", b.Address("telnet")), 0, "reference", "follower, self", "error bound")
}

func TestWhatCannotBeSharedIsRefused(t *testing.T) {
	t.Parallel()
	a := found(t)
	expectExit(t, join(t, "b", a, "--model-hz", "240").Process, 2, "model-hz is set to 240", "runs at 120")
	for _, write := range []string{"/sim/model-hz=240", "/sim/time/policy/name=fixed", "/sim/time/game/timescale=2", "/sim/time/game/stop-time=1", "/sim/time/game/menu=1"} {
		expectExit(t, a.Try("set", write), 2, "in a group")
	}
	a.Do("set", "/sim/model-hz=120", "/sim/frame-rate-throttle-hz=40")
	join(t, "c", a, "--model-hz", "120").AwaitError(0)
}

func TestReloadLeavesTheGroupsSettingsAlone(t *testing.T) {
	t.Parallel()
	a := found(t, "--model-hz", "240")
	file := rig.File(t, "rig.yaml", "sim: {frame-rate-throttle-hz: 60, freeze: {clock: false}}")
	b := join(t, "b", a, "--config", file)
	a.Do("set", "/sim/freeze/clock=true")
	b.Await("the pause", isPaused)
	if err := os.WriteFile(file, []byte("sim: {frame-rate-throttle-hz: 80, speed-up: 2, freeze: {clock: false}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the reload", func() bool { return a.Do("get", "/sim/speed-up") == "2" })
	if got := a.Do("get", "/sim/freeze/clock") + b.Do("get", "/sim/model-hz") + b.Do("get", "/sim/frame-rate-throttle-hz"); got != "true24080" {
		t.Errorf("pause, model rate and throttle are %s", got)
	}
}

func TestKeys(t *testing.T) {
	t.Parallel()
	key, secret := newKey(t)
	other, _ := newKey(t)
	a, open := found(t, "--key-file", key), found(t)
	expectExit(t, join(t, "b", a, "--key-file", other).Process, 2, "wrong key", "copy one key file")
	a.AwaitLog("refused a session at")
	expectExit(t, join(t, "b", a).Process, 2, "this session has none")
	expectExit(t, join(t, "b", open, "--key-file", key).Process, 2, "it has no key")
	pasted := join(t, "b", a, "--key-file", secret)
	expectExit(t, pasted.Process, 2, "not the key itself")
	b := join(t, "b", a, "--key-file", key)
	b.AwaitError(0)
	if all := a.Stderr() + b.Stderr() + pasted.Stderr() + b.Do("status", "--json"); strings.Contains(all, secret[20:40]) {
		t.Errorf("the key shows in:\n%s", all)
	}
}

func TestOldestTakesOverFromAKilledReference(t *testing.T) {
	t.Parallel()
	a := found(t)
	b := join(t, "b", a)
	syncrig.AwaitGroup(2, "a", a, b)
	c := join(t, "c", a)
	syncrig.AwaitGroup(3, "a", b, c)
	a.Signal(os.Kill)
	syncrig.AwaitGroup(2, "b", b, c)
	c.Do("set", "/sim/freeze/clock", "true")
	b.Await("the pause", isPaused)
	syncrig.AwaitAgreement(b, c)
	b.ExpectSmooth()
	c.ExpectSmooth()
}

func TestPreferredMemberBecomesTheReference(t *testing.T) {
	t.Parallel()
	a := found(t)
	b := join(t, "b", a, "--prefer-reference")
	syncrig.AwaitGroup(2, "b", a, b)
	syncrig.AwaitAgreement(a, b)
	a.ExpectSmooth()
}

func TestResyncOnAReferenceUnderNTPMovesTheGroup(t *testing.T) {
	t.Parallel()
	port := silent(t)
	address := port.LocalAddr().String()
	a := found(t, "--clock-error-ms", "-60000", "--ntp", address, "--ntp-poll-sec", "0.0625", "--sync-wait-sec", "0")
	b := join(t, "b", a)
	b.AwaitError(-time.Minute)
	port.Close()
	syncrig.Start(t, "--serve-ntp", address)
	a.AwaitLog("too far off to slew")
	a.Do("set", "/sim/time/sync/resync", "true")
	b.AwaitError(0)
	syncrig.AwaitAgreement(a, b)
	b.Next()
	b.ExpectSmooth()
	if first, last := b.Frames()[0], b.Next(); last.Sim-first.Sim > float64(last.Host-first.Host)/1e9+30 {
		t.Errorf("sim time jumped too: from %+v to %+v", first, last)
	}
}

func TestJoinerGivesUpOnWhatIsNoGroup(t *testing.T) {
	t.Parallel()
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer mute.Close()
	expectExit(t, rig.Run(t, "", "run", "--join", mute.Addr().String(), "--sync-wait-sec", "1"), 1, "found no group", mute.Addr().String())
}

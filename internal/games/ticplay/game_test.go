package ticplay

import (
	"bytes"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A seat is a game at 50 Hz whose time the test moves.
type seat struct {
	*Game
	out, log bytes.Buffer
	now      steadyclock.Instant
}

// open takes settings as NAME=VALUE, relative to GamePath.
func open(t *testing.T, settings ...string) (*seat, error) {
	t.Helper()
	tree := session.New().Tree()
	s := &seat{Game: DeclareGame(tree), now: steadyclock.Instant(1_700_000_000 * time.Second)}
	for _, setting := range append(settings, "../../model-hz=50") {
		name, value, _ := strings.Cut(setting, "=")
		if err := tree.Set(GamePath+name, props.Untyped(value)); err != nil {
			t.Fatal(err)
		}
	}
	s.out.Grow(1 << 16)
	return s, s.Open(zerolog.New(&s.log), func(line []byte) { s.out.Write(line) })
}

func mustOpen(t *testing.T, settings ...string) *seat {
	t.Helper()
	s, err := open(t, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *seat) realtics(n int) (more bool) {
	for range n {
		s.now = s.now.Add(20 * time.Millisecond)
		more = s.Advance(s.now)
	}
	return more
}

func expect(t *testing.T, tree *props.Tree, at string, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got := tree.Get(at + name).String(); got != value {
			t.Errorf("%s is %q, want %q", name, got, value)
		}
	}
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCountsAndCommandsArePublished(t *testing.T) {
	s := mustOpen(t, "script="+file(t, "8 forward\n4 run strafe-left attack chat=A"), "print-every-tics=5")
	s.realtics(11)
	expect(t, s.tree, GamePath, map[string]string{
		"phase": "playing", "realtics": "11", "gametics": "9", "slowdown": "0", "waiting-for": "", "present": "1", "local-player": "1",
		"player/present": "true", "player/forward": "0", "player/side": "-40", "player/buttons": "1", "player/chat": "65",
	})
	if s.realtics(10) {
		t.Error("the game should end with its script")
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	expect(t, s.tree, GamePath, map[string]string{"phase": "over", "gametics": "12", "verified": "12"})
	lines := strings.Split(strings.TrimSpace(s.out.String()), "\n")
	if want := "gametic 11 players 1 checksum " + s.tree.Get(GamePath+"checksum").String(); len(lines) != 4 || lines[3] != want {
		t.Errorf("want gametics 0, 5, 10 and %q: %q", want, lines)
	}
}

func TestASilentPlayerIsWaitedForAndThenDropped(t *testing.T) {
	short.Skip(t)
	host := mustOpen(t, "listen=0", "timeout-sec=3600")
	guest := mustOpen(t, "connect="+host.game.Addr().String(), "timeout-sec=3600")
	rig.Eventually(t, "ten gametics", func() bool {
		if !host.realtics(1) || !guest.realtics(1) {
			t.Fatal(host.Close(), guest.Close())
		}
		return host.state.Gametics >= 10
	})
	rig.Eventually(t, "all of the guest's packets", func() bool {
		host.Advance(host.now)
		return host.state.Packets.Accepted+host.state.Packets.Stale >= guest.state.Packets.Sent
	})
	host.realtics(150)
	expect(t, host.tree, GamePath, map[string]string{"waiting-for": "2", "slowdown": "1", "present": "1,2", "player[1]/present": "true"})
	for range stallPolls {
		host.Poll()
	}
	if line := host.Poll(); !strings.HasSuffix(line, "slowdown 100 % | waiting for 2") || strings.Count(host.log.String(), "waiting for commands") != 1 {
		t.Errorf("status %q, log %s", line, &host.log)
	}

	for range 5 {
		host.now = host.now.Add(15 * time.Minute)
		host.realtics(1)
	}
	host.realtics(150)
	expect(t, host.tree, GamePath, map[string]string{"waiting-for": "", "slowdown": "0", "timed-out": "2", "player[1]/present": "false"})
	rig.Eventually(t, "the guest's end", func() bool { return !guest.realtics(1) || !host.realtics(1) })
	if err := host.Close(); err != nil || !strings.Contains(host.log.String(), `"players":"2","message":"timed out"`) {
		t.Errorf("%v, log %s", err, &host.log)
	}
	if err := guest.Close(); !errors.Is(err, lockstep.ErrDropped) {
		t.Errorf("the guest got %v", err)
	}
}

func TestAFrameAllocatesNothing(t *testing.T) {
	s := mustOpen(t, "print-every-tics=1", "record="+file(t, ""))
	s.realtics(20)
	if allocs := testing.AllocsPerRun(500, func() { s.realtics(1) }); allocs != 0 {
		t.Errorf("%v allocations a frame", allocs)
	}
	if err := s.Close(); err != nil || s.state.Gametics < 500 {
		t.Errorf("%v, %+v", err, s.state)
	}
}

func TestTheRateCannotChangeDuringAGame(t *testing.T) {
	s := mustOpen(t)
	if err := s.tree.Set(clockprops.ModelHz, props.Of(60)); err == nil || !strings.Contains(err.Error(), "during a game") {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(s.tree.Set(clockprops.ModelHz, props.Of("50")), s.Close()); err != nil {
		t.Error(err)
	}
}

func TestWrongSettingsAreNamedAndLeaveNoRecording(t *testing.T) {
	script, taken := file(t, "1 run"), file(t, "precious")
	for want, settings := range map[string][]string{
		"needs --listen ADDR":  {"players=3"},
		"not both":             {"script=" + script, "demo=" + script},
		"--lump needs":         {"lump=DEMO1"},
		"a script and not":     {"demo=" + script},
		"line 1":               {"script=" + taken},
		"--overwrite":          {"record=" + taken},
		"--key-file":           {"listen=0.0.0.0:0"},
		"not a key":            {"../group/key-file=" + taken},
		"must exceed the":      {"lead-tics=2"},
		"the host is player 1": {"listen=0", "wanted-player=2"},
	} {
		fresh := filepath.Join(t.TempDir(), "game.tics")
		if _, err := open(t, append([]string{"record=" + fresh}, settings...)...); !errors.Is(err, feature.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := os.Stat(fresh); err == nil {
			t.Errorf("%q left a recording", settings)
		}
	}
	if kept, _ := os.ReadFile(taken); string(kept) != "precious" {
		t.Errorf("the file now holds %q", kept)
	}
}

func TestAPortInUseIsAFailureAndNotBadInput(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	addr := conn.LocalAddr().String()
	if _, err := open(t, "listen="+addr); err == nil || errors.Is(err, feature.ErrInput) || !strings.Contains(err.Error(), "cannot listen on "+addr) {
		t.Errorf("got %v", err)
	}
}

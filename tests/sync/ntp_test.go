package sync_test

import (
	"encoding/json"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type status = syncrig.Status

func server(t *testing.T, args ...string) (*syncrig.Session, string) {
	s := syncrig.Start(t, append(args, "--serve-ntp", "0")...)
	s.Next()
	return s, s.Address("ntp")
}

// silent returns a UDP port that answers nothing until it is given up.
func silent(t *testing.T) net.PacketConn {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func expectExit(t *testing.T, p *rig.Process, status int, words ...string) {
	t.Helper()
	if got := p.Wait(); got != status {
		t.Errorf("exit status %d, want %d", got, status)
	}
	for _, word := range words {
		if !strings.Contains(p.Stderr()+p.Stdout(), word) {
			t.Errorf("%q is not in:\n%s%s", word, p.Stdout(), p.Stderr())
		}
	}
}

func TestWrongClockLocksAndThenHoldsOver(t *testing.T) {
	t.Parallel()
	source, address := server(t)
	s := syncrig.Start(t, syncrig.Wrong("--ntp", address, "--ntp-poll-sec", "0.0625")...)
	s.AwaitError(0)
	locked := s.AwaitStatus("the frequency", func(s status) bool {
		locked := s.Sync.State == "locked" && s.Sync.Source == address
		return locked && math.Abs(s.Sync.Frequency+100) < 10 && s.Sync.Bound < 1
	})
	source.Signal(os.Kill)
	s.AwaitStatus("a growing bound", func(s status) bool {
		return s.Sync.State == "holdover" && s.Sync.Bound > locked.Sync.Bound
	})
	s.AwaitLog("clock in holdover")
	s.AwaitError(0)
	s.ExpectSmooth()
}

func TestFalseServerIsOutvoted(t *testing.T) {
	t.Parallel()
	_, liar := server(t, "--clock-error-ms", "60000")
	_, first := server(t)
	_, second := server(t)
	s := syncrig.Start(t, syncrig.Wrong("--ntp", liar, "--ntp", first, "--ntp", second, "--ntp-poll-sec", "0.25")...)
	s.AwaitError(0)
	s.AwaitStatus("the verdict", func(s status) bool {
		return len(s.Sync.Server) == 3 && strings.Contains(s.Sync.Server[0].Problem, "outvoted")
	})
	expectExit(t, rig.Run(t, "", "check", "--timeout", "100s", liar, first, second), 0, "outvoted", "chosen")
	expectExit(t, rig.Run(t, "", "check", "--timeout", "3s", liar, first), 1, "no usable time")
}

func TestLateFixTooFarOffWaitsForAResync(t *testing.T) {
	t.Parallel()
	port := silent(t)
	address := port.LocalAddr().String()
	s := syncrig.Start(t, "--clock-error-ms", "60000", "--ntp", address, "--ntp-poll-sec", "0.0625",
		"--sync-wait-sec", "0.1", "--serve-ntp", "0")
	s.AwaitLog("starting on this host's own time")
	s.AwaitError(time.Minute)
	expectExit(t, s.Try("set", "/sim/time/sync/resync", "true"), 2, "no source has given a time")
	expectExit(t, rig.Run(t, "", "check", "--timeout", "1s", s.Address("ntp")), 1, "no usable time")

	port.Close()
	syncrig.Start(t, "--serve-ntp", address)
	s.AwaitLog("too far off to slew")
	s.AwaitError(time.Minute)
	s.Do("set", "/sim/time/sync/resync", "true")
	s.AwaitError(0)
	s.Next()
	marked := slices.DeleteFunc(slices.Clone(s.Frames()), func(f syncrig.Frame) bool { return !f.Resync })
	if len(marked) != 1 {
		t.Errorf("%d frames are marked as a resync", len(marked))
	}
	s.ExpectSmooth()
}

func TestFollowingTheSystemClockKeepsItsError(t *testing.T) {
	t.Parallel()
	s := syncrig.Start(t, "--follow-system", "--clock-error-ms", "250")
	s.AwaitStatus("a lock", func(s status) bool { return s.Sync.State == "locked" && s.Sync.Source == "system" })
	s.AwaitError(250 * time.Millisecond)
}

func TestCheckSaysHowFarOffThisMachineIs(t *testing.T) {
	t.Parallel()
	_, address := server(t, "--clock-error-ms", "2500")
	var got struct {
		MS    float64 `json:"offset_ms"`
		Steps float64 `json:"offset_steps"`
		Bound float64 `json:"error_bound_ms"`
	}
	out := rig.Run(t, "", "check", "--timeout", "100s", "--json", "--model-hz", "200", address).Stdout()
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	if math.Abs(got.MS-2500) > got.Bound+0.01 || math.Abs(got.Steps-got.MS/5) > 1e-6 {
		t.Errorf("got %+v", got)
	}
	expectExit(t, rig.Run(t, "", "check", "--timeout", "100s", "--max-offset-ms", "1", address),
		1, "ms behind", "steps at 120 Hz", "off by more than 1 ms")
	expectExit(t, rig.Run(t, "", "check", "--timeout", "100ms", silent(t).LocalAddr().String()), 1, "no reply")
}

func TestKeygenKeepsTheKeyPrivateAndOverwritesNothing(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "rig.key")
	expectExit(t, rig.Run(t, "", "keygen", path), 0, "fingerprint")
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
	expectExit(t, rig.Run(t, "", "keygen", path), 2, "exists")
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	own := silent(t).LocalAddr().String()
	var tooMany string
	for range 17 {
		tooMany += " --ntp " + own
	}
	for line, words := range map[string]string{
		"--ntp udp://x":                         "--ntp",
		"--ntp " + own + " --ntp " + own:        "twice",
		"--ntp " + own + " --follow-system":     "either",
		"--ntp " + own + " --ntp-poll-sec 0.06": "0.0625",
		tooMany:                                 "limit is 16",
		"--join localhost":                      "port",
		"--group 0.0.0.0:0 --prop /sim/time/group/advertise=127.0.0.1:0": "fgtime keygen",
		"--group 0 --key-file missing.key":                               "missing.key",
		"--group 0 --member-name " + strings.Repeat("n", 65):             "64 bytes",
		"--group 0 --policy capped":                                      "must be grid in a group",
		"--group 0 --prop /sim/time/game/timescale=2":                    "timescale must be 1",
		"--group 0 --prop /sim/time/game/stop-time=1":                    "stop-time must be false",
		"--group 0 --prop /sim/time/game/menu=1":                         "menu must be false",
	} {
		expectExit(t, rig.Run(t, "", strings.Fields("run --frames 1 "+line)...), 2, words)
	}
}

package lockstep_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/tests/rig"
)

func agree(t *testing.T, gametics int, players ...*rig.Process) {
	t.Helper()
	for i, p := range players {
		ends(t, p, 0, fmt.Sprint("verified=", gametics))
		if p.Stdout() != players[0].Stdout() || strings.Count(p.Stdout(), "\n") != gametics {
			t.Errorf("process %d printed\n%s\nand the first\n%s", i, p.Stdout(), players[0].Stdout())
		}
	}
}

func TestFourProcessesAgreeAndTheirRecordingReplays(t *testing.T) {
	t.Parallel()
	script := filepath.Join(rig.Root(t), "examples", "lockstep", "patrol.txt")
	demo, first, second := rig.File(t, "patrol.lmp", ""), rig.File(t, "1.tics", ""), rig.File(t, "2.tics", "")
	succeed(t, "demo", "convert", "--script", script, demo)
	players := play(t, with(brisk, "--players", "4", "--tics", "350"),
		[]string{"--record", first}, []string{"--script", script, "--record", second}, []string{"--demo", demo}, nil)
	agree(t, 350, players...)
	if read(t, first) != read(t, second) || infoOf(t, first) != (info{1, 4, 350, true}) {
		t.Errorf("the recordings should be the same and whole: %+v", infoOf(t, first))
	}

	// With longtics a demo holds the whole game, short of its chat.
	converted := rig.File(t, "game.lmp", "")
	succeed(t, "demo", "convert", first, converted, "--demo-version", "111")
	beforeChat, _, _ := strings.Cut(players[0].Stdout(), "gametic 255 ")
	if got := succeed(t, "demo", "play", converted, "--flat-out", "--print-every", "1"); !strings.HasPrefix(got, beforeChat) {
		t.Errorf("the demo printed\n%s", got)
	}
	agree(t, 350, players[0],
		rig.Start(t, "demo", "play", first, "--print-every", "1", "--flat-out"), rig.Start(t, "demo", "play", first, "--print-every", "1"))
}

func TestProcessesAgreeOverABadNetworkWithClocksAnHourApart(t *testing.T) {
	t.Parallel()
	common := with(brisk, "--tics", "400", "--input-delay", "30", "--lead", "80")
	host := player(t, common, nil, "--listen", "0")
	bad := path{delay: 100 * time.Millisecond, jitter: 50 * time.Millisecond, loss: 0.2, duplicate: 0.1}
	guest := player(t, common, nil, "--connect", relay(t, host.Address("lockstep"), bad), "--prop", "/sim/time/rehearsal/clock-error-ms=3600000")
	agree(t, 400, host, guest)
	ends(t, guest, 0, "the host's clock differs")
}

func TestAMismatchStopsAllNamesItsGameticAndPlayerAndKeepsTheRecording(t *testing.T) {
	t.Parallel()
	recording := rig.File(t, "game.tics", "")
	players := play(t, with(brisk, "--players", "3"), []string{"--record", recording}, nil, []string{"--player", "3", "--fault-at", "123"})
	for _, p := range players {
		ends(t, p, 1, "checksum mismatch at gametic 123: player 3 ")
	}
	if got := succeed(t, "demo", "play", recording, "--flat-out", "--print-every", "1"); got != players[0].Stdout() || !strings.Contains(got, "gametic 123 ") {
		t.Errorf("the replay printed\n%s", got)
	}
}

func TestMismatchedSettingsAreRefusedAndTheHostWaitsOn(t *testing.T) {
	t.Parallel()
	common := with(brisk, "--tics", "20")
	players := play(t, common, nil, []string{"--model-hz", "70", "--input-delay", "3"})
	ends(t, players[1], 2, "rate is 70 here and 200 at the host", "input delay is 3 here and 2 at the host")
	agree(t, 20, players[0], player(t, common, nil, "--connect", players[0].Address("lockstep")))
}

func TestOnlyAPlayerWithTheKeyGetsIn(t *testing.T) {
	t.Parallel()
	key := filepath.Join(t.TempDir(), "key")
	if err := sharedkey.Generate().Save(key); err != nil {
		t.Fatal(err)
	}
	common := with(brisk, "--tics", "20")
	players := play(t, common, []string{"--key-file", key}, nil)
	players[0].AwaitLog(`ignoring packets .*foreign=[1-9]`)
	players[1].AwaitLog("no answer yet")
	agree(t, 20, players[0], player(t, common, nil, "--key-file", key, "--connect", players[0].Address("lockstep")))
	if out := players[1].Stdout(); out != "" {
		t.Errorf("the player without the key printed %s", out)
	}
}

// sameUntilEither checks that one output is the start of the other.
func sameUntilEither(t *testing.T, a, b string) {
	t.Helper()
	if !strings.HasPrefix(a, b) && !strings.HasPrefix(b, a) {
		t.Errorf("the outputs differ:\n%s\nand\n%s", a, b)
	}
}

func interrupt(t *testing.T, p *rig.Process) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send an interrupt")
	}
	p.Signal(os.Interrupt)
}

func TestTheOthersPlayOnWhenTheHostLeaves(t *testing.T) {
	t.Parallel()
	players := play(t, with(brisk, "--players", "3"), nil, nil, nil)
	awaitOutput(t, players[0], "gametic 50 ")
	interrupt(t, players[0])
	ends(t, players[0], 0)
	for _, p := range players[1:] {
		p.AwaitLog("left the game players=1")
		awaitOutput(t, p, "players 2,3 ")
	}
	for _, p := range players[1:] {
		interrupt(t, p)
		sameUntilEither(t, ends(t, p, 0).Stdout(), players[0].Stdout())
	}
	sameUntilEither(t, players[1].Stdout(), players[2].Stdout())
}

func TestAKilledPlayerIsDroppedAtOneGameticAndItsRecordingSurvives(t *testing.T) {
	t.Parallel()
	recording := rig.File(t, "game.tics", "")
	players := play(t, with(brisk, "--players", "3", "--timeout-sec", "5", "--tics", "1000"), nil, nil, []string{"--player", "3", "--record", recording})
	rig.Eventually(t, "some recorded gametics", func() bool { return len(read(t, recording)) > 1000 })
	players[2].Signal(os.Kill)
	agree(t, 1000, players[:2]...)
	ends(t, players[0], 0, "timed out players=3")
	if !strings.Contains(players[0].Stdout(), "gametic 999 players 1,2 ") {
		t.Errorf("player 3 should be gone:\n%s", players[0].Stdout())
	}
	replay := ends(t, rig.Start(t, "demo", "play", recording, "--flat-out", "--print-every", "1"), 0, "cut short")
	if before, _, found := strings.Cut(replay.Stdout(), "gametic 10 "); !found || !strings.HasPrefix(players[0].Stdout(), before) {
		t.Errorf("the replay printed\n%s", replay.Stdout())
	}
}

func TestAConfigFileOfOnlyTheGameKeepsDoomsRate(t *testing.T) {
	t.Parallel()
	recording := rig.File(t, "game.tics", "")
	succeed(t, "lockstep", "--config", rig.File(t, "game.yaml", "sim: {time: {lockstep: {leave-after-tics: 7}}}"), "--record", recording)
	if got := succeed(t, "demo", "info", recording); !strings.Contains(got, "7, or 0.2 s at 35 Hz") {
		t.Error(got)
	}
}

func dial(t *testing.T, target propclient.Target) propclient.Client {
	t.Helper()
	target.Timeout = rig.Patience
	c, err := propclient.Dial(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c
}

func awaitProperty(t *testing.T, c propclient.Client, path, want string) {
	t.Helper()
	rig.Eventually(t, path+" to be "+want, func() bool {
		n, err := c.Get(t.Context(), path, 0)
		return err == nil && n.Value.String() == want
	})
}

func TestTelnetAndHTTPShowWhoIsWaitedFor(t *testing.T) {
	t.Parallel()
	players := play(t, brisk, []string{"--telnet", "0", "--http", "0"}, []string{"--script", rig.File(t, "script", "1000000 run back")})
	awaitOutput(t, players[0], "gametic 20 ")
	players[1].Signal(os.Kill)
	for _, target := range []propclient.Target{{Telnet: players[0].Address("telnet")}, {HTTP: "http://" + players[0].Address("http")}} {
		c := dial(t, target)
		for name, want := range map[string]string{"waiting-for": "2", "slowdown": "1", "phase": "playing", "player[1]/forward": "-50"} {
			awaitProperty(t, c, "/sim/time/lockstep/"+name, want)
		}
	}
}

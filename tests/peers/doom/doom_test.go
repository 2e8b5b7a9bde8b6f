//go:build peers && linux

// Package doom_test checks demos against Debian's freedoom and chocolate-doom.
package doom_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

const wad = "/usr/share/games/doom/freedoom1.wad"

func fgtime(t *testing.T, args ...string) string {
	t.Helper()
	p := rig.Start(t, args...)
	if status := p.Wait(); status != 0 {
		t.Fatalf("exit status %d", status)
	}
	return p.Stdout()
}

type total struct {
	Forward, Side, Turn int
	Attacks             int `json:"attack_tics"`
}

type header struct {
	Version, Players, Tics, Skill, Episode, Map int
	NoMonsters                                  bool `json:"no_monsters"`
}

func info(t *testing.T, args ...string) (header, []total) {
	t.Helper()
	var i struct {
		header
		Totals []total
	}
	if err := json.Unmarshal([]byte(fgtime(t, append([]string{"demo", "info", "--json"}, args...)...)), &i); err != nil {
		t.Fatal(err)
	}
	return i.header, i.Totals
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// chocolate starts the game without a screen or sound.
func chocolate(t *testing.T, args ...string) *rig.Process {
	t.Helper()
	settings := rig.File(t, "chocolate.cfg", "force_software_renderer 1\nfullscreen 0\nshow_endoom 0\nwindow_width 320\nwindow_height 240\n")
	cmd := exec.Command("/usr/games/chocolate-doom", append([]string{"-iwad", wad, "-extraconfig", settings, "-nosound", "-nogui"}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "SDL_VIDEODRIVER=dummy", "SDL_AUDIODRIVER=dummy"}
	return rig.StartCommand(t, cmd)
}

// timed checks how many gametics Chocolate Doom finds in a demo. It exits with 255 even so.
func timed(t *testing.T, demo string, want int, args ...string) {
	t.Helper()
	if got := chocolate(t, append(args, "-nodraw", "-timedemo", demo)...).AwaitLog(`timed (\d+) gametics`); got != strconv.Itoa(want) {
		t.Errorf("Chocolate Doom played %s gametics of %s, want %d", got, demo, want)
	}
}

func TestFreedoomsDemosHaveTheirCountsAndSumsAndComeBackByteForByte(t *testing.T) {
	whole := read(t, wad)
	if sum := fmt.Sprintf("%x", sha256.Sum256(whole)); !strings.HasPrefix(sum, "84c3a912f297") {
		t.Fatalf("the figures are those of Freedoom 0.12.1, and this WAD has the SHA-256 %s", sum)
	}
	for lump, want := range map[string]struct {
		bytes int
		header
		total
	}{
		"DEMO1": {6138, header{109, 1, 1531, 3, 1, 4, false}, total{18825, 120, 5 * 256, 482}},
		"DEMO2": {11066, header{109, 1, 2763, 3, 2, 3, false}, total{31775, -4680, -279 * 256, 1551}},
		"DEMO3": {4978, header{109, 1, 1241, 2, 3, 3, false}, total{8900, -1296, -54 * 256, 399}},
		"DEMO4": {25882, header{109, 1, 6467, 3, 4, 6, false}, total{103450, -7080, -43 * 256, 2411}},
	} {
		if got, totals := info(t, wad, "--lump", lump); got != want.header || totals[0] != want.total {
			t.Errorf("%s: got %+v %+v, want %+v", lump, got, totals, want)
		}
		written := rig.File(t, "ours.lmp", "")
		fgtime(t, "demo", "convert", wad, written, "--lump", lump)
		if data := read(t, written); len(data) != want.bytes || !bytes.Contains(whole, data) {
			t.Errorf("%s: the %d bytes written are not the WAD's", lump, len(data))
		}
		timed(t, written, want.Tics)
	}
}

func TestChocolateDoomPlaysOurScriptInEachVersionThatItKnows(t *testing.T) {
	script := filepath.Join(rig.Root(t), "examples", "lockstep", "patrol.txt")
	for version, game := range map[string]string{"0": "1.2", "106": "1.666", "107": "1.7", "108": "1.8", "109": "1.9", "111": "1.9"} {
		demo := rig.File(t, "v"+version+".lmp", "")
		fgtime(t, "demo", "convert", "--script", script, demo, "--demo-version", version)
		timed(t, demo, 350, "-gameversion", game)
	}
}

func TestChocolateDoomPlaysAGameOfThreeProcesses(t *testing.T) {
	recording, demo := rig.File(t, "game.tics", ""), rig.File(t, "game.lmp", "")
	common := []string{"lockstep", "--model-hz", "200", "--players", "3", "--timeout-sec", "100", "--demo", wad}
	host := rig.Start(t, append(common, "--listen", "0", "--lump", "DEMO1", "--tics", "321", "--record", recording)...)
	for _, lump := range []string{"DEMO2", "DEMO3"} {
		rig.Start(t, append(common, "--connect", host.Address("lockstep"), "--lump", lump, "--tics", "200")...)
	}
	if status := host.Wait(); status != 0 {
		t.Fatalf("exit status %d", status)
	}
	fgtime(t, "demo", "convert", recording, demo)
	if got, _ := info(t, demo); got.Players != 3 || got.Tics != 321 {
		t.Errorf("%+v", got)
	}
	timed(t, demo, 321)
}

func TestWhatChocolateDoomRecordsIsReadAndComesBackByteForByte(t *testing.T) {
	name, written := filepath.Join(t.TempDir(), "theirs"), rig.File(t, "ours.lmp", "")
	// It quits when the demo fills one kilobyte.
	chocolate(t, "-record", name, "-maxdemo", "1", "-longtics", "-nomonsters", "-warp", "1", "2", "-skill", "4").Wait()
	got, _ := info(t, name+".lmp")
	if want := (header{111, 1, got.Tics, 3, 1, 2, true}); got != want || got.Tics == 0 {
		t.Errorf("got %+v, want %+v", got, want)
	}
	timed(t, name+".lmp", got.Tics)
	if fgtime(t, "demo", "convert", name+".lmp", written); !bytes.Equal(read(t, written), read(t, name+".lmp")) {
		t.Error("the copy differs")
	}
}

// Package lockstep_test runs fgtime's lockstep and demo commands as real processes.
package lockstep_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// brisk keeps games short, and lets no slow machine drop a player.
var brisk = []string{"--model-hz", "200", "--timeout-sec", "100", "--wait", "eco", "--print-every", "1"}

// play starts a game with one list of flags for each player, in order.
func play(t testing.TB, common []string, own ...[]string) []*rig.Process {
	t.Helper()
	host := player(t, common, own[0], "--listen", "0")
	players := []*rig.Process{host}
	for _, flags := range own[1:] {
		players = append(players, player(t, common, flags, "--connect", host.Address("lockstep")))
	}
	return players
}

func player(t testing.TB, common, own []string, more ...string) *rig.Process {
	t.Helper()
	return rig.Start(t, slices.Concat([]string{"lockstep"}, common, own, more)...)
}

func with(flags []string, more ...string) []string { return slices.Concat(flags, more) }

// ends checks a process's exit status, and that its log holds each text.
func ends(t testing.TB, p *rig.Process, status int, texts ...string) *rig.Process {
	t.Helper()
	if got := p.Wait(); got != status {
		t.Fatalf("exit status %d, want %d: %s", got, status, p.Stderr())
	}
	for _, text := range texts {
		if !strings.Contains(p.Stderr(), text) {
			t.Errorf("the log lacks %q: %s", text, p.Stderr())
		}
	}
	return p
}

func succeed(t testing.TB, args ...string) string {
	t.Helper()
	return ends(t, rig.Start(t, args...), 0).Stdout()
}

func awaitOutput(t testing.TB, p *rig.Process, text string) {
	t.Helper()
	rig.Eventually(t, "the output "+text, func() bool { return strings.Contains(p.Stdout(), text) })
}

type info struct {
	Version, Players, Tics int
	Complete               bool
}

func infoOf(t *testing.T, path string) (i info) {
	t.Helper()
	if err := json.Unmarshal([]byte(succeed(t, "demo", "info", path, "--json")), &i); err != nil {
		t.Fatal(err)
	}
	return i
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

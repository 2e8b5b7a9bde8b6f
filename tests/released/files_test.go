// Package released_test holds today's code to what earlier releases stored, and to the docs of the release that
// [rig.ReleasedCommit] names. The tests of stored files always run. The others need the peers tag and git's history.
package released_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
	"github.com/fgtime/fgtime/lockstep"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/timemanager"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

func stored(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// succeed runs a program to its end and returns its output.
func succeed(t *testing.T, p *rig.Process) string {
	t.Helper()
	if status := p.Wait(); status != 0 {
		t.Fatalf("exit status %d", status)
	}
	return p.Stdout()
}

func TestAKeyFileGivesTheSameSecrets(t *testing.T) {
	key, err := sharedkey.Read("testdata/a18d68f/rig.key")
	if err != nil || key.String() != "1be0d2f9" {
		t.Fatalf("the fingerprint is %v: %v", key, err)
	}
	for purpose, want := range map[string]string{
		"gossip":   "7ef250965c62b196ca7e80e33cea690f711ad70841f73c1ee9ed23d99350a0ac",
		"time":     "2dd6f577b999766d58b1aec68e6bfe7c9e99561b8986399a4d7b9462bc23e526",
		"lockstep": "92b3b066cd39c98779e86d77d4238c173c934bb125718e47e873cc4564143a40",
	} {
		if got := hex.EncodeToString(key.Derive(purpose)); got != want {
			t.Errorf("the secret for %s is %s, want %s", purpose, got, want)
		}
	}
}

func TestAStateFileIsReadWhole(t *testing.T) {
	want := timemanager.State{Sim: 1344 * time.Millisecond, GameTick: 84, Play: 697357360}
	if got, err := statefile.Load("testdata/a18d68f/game.state"); err != nil || got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestAStateFileOfVersion2ResumesItsRunAndDate(t *testing.T) {
	want := timemanager.State{Sim: 40250 * time.Millisecond, GameTick: 4830, Play: 1399969969}
	if got, err := statefile.Load("testdata/baaf068/rig.state"); err != nil || got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
	state := rig.File(t, "rig.state", string(stored(t, "baaf068/rig.state")))
	p := rig.Start(t, "run", "--state", state, "--prop", "/sim/freeze/clock=true", "--telnet", "0")
	get := func(path string) string {
		return strings.TrimSpace(succeed(t, rig.Run(t, "", "get", "--telnet", p.Address("telnet"), path)))
	}
	rig.Eventually(t, "a date", func() bool { return get("/sim/time/gmt") != "" })
	for path, want := range map[string]string{
		"/sim/time/grid/run": "2", "/sim/time/elapsed-sec": "40.25", "/sim/time/gmt": "2026-06-21T07:00:00",
	} {
		if got := get(path); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestARecordingIsReadWhole(t *testing.T) {
	r, err := lockstep.NewReader(bytes.NewReader(stored(t, "a18d68f/game.tics")))
	if err != nil {
		t.Fatal(err)
	}
	rate, err := steadyclock.NewRate(60000, 1001)
	if err != nil {
		t.Fatal(err)
	}
	settings := lockstep.Settings{
		Rules: "fgtime arena 1", Rate: rate, Players: 2, CommandSize: 8, InputDelay: 3, Lead: 9, Timeout: 7 * time.Second,
	}
	if r.Version() != 1 || r.Settings() != settings {
		t.Errorf("version %d with %+v, want 1 with %+v", r.Version(), r.Settings(), settings)
	}
	for _, want := range []string{
		"0 [1900000000000000 e700000000000000] ab167a92af1b8467",
		"1 [1900000000000000 0000014000000002] ccc342bf5de37458",
		"2 [00d8000000004101 0000014000000002] eb687aa762ac13ed",
		"3 [00d8000000000001 0000014000000002] d93659175542a096",
		"4 [00d8000000000001 ] c5267d81d1fbc0c3",
		"5 [00d8000000000001 ] ce4b68c57ffe7552",
	} {
		record, err := r.Next()
		if got := fmt.Sprintf("%d %x %x", record.Gametic, record.Commands, record.Checksum); err != nil || got != want {
			t.Errorf("got %s, %v, want %s", got, err, want)
		}
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("the recording ends with %v", err)
	}
}

func TestARecordingPlaysToTheSameChecksum(t *testing.T) {
	p := rig.Run(t, "", "demo", "play", "testdata/a18d68f/game.tics", "--flat-out")
	if out := succeed(t, p); !slices.Contains(strings.Fields(out), "ce4b68c57ffe7552") {
		t.Errorf("the last checksum is not in %q", out)
	}
}

// Package released_test holds today's code to the release that [rig.ReleasedCommit] names.
// The tests of stored files always run. Those that build the release need the peers tag, git and its history.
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
	key, err := sharedkey.Read("testdata/rig.key")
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
	if got, err := statefile.Load("testdata/game.state"); err != nil || got != want {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestARecordingIsReadWhole(t *testing.T) {
	r, err := lockstep.NewReader(bytes.NewReader(stored(t, "game.tics")))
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
	p := rig.Run(t, "", "demo", "play", "testdata/game.tics", "--flat-out")
	if out := succeed(t, p); !slices.Contains(strings.Fields(out), "ce4b68c57ffe7552") {
		t.Errorf("the last checksum is not in %q", out)
	}
}

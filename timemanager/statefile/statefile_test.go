package statefile

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/timemanager"
)

// version1 must open in every later release.
const version1 = `{"format": "fgtime-state", "version": 1, "sim_ns": 9007199254740993, "game_tick": 7, "play_ns": 3000000000}`

var saved = timemanager.State{Sim: 1<<53 + 1, GameTick: 7, Play: timemanager.PlayTime(3 * time.Second)}

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "game.state")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVersion1Opens(t *testing.T) {
	if got, err := Load(write(t, "\ufeff"+version1+"\r\n")); got != saved || err != nil {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestVersion2KeepsTheRunAndItsDate(t *testing.T) {
	const version2 = `{"format": "fgtime-state", "version": 2, "sim_ns": 9007199254740993, "game_tick": 7,
		"play_ns": 3000000000, "run": 4, "epoch_ns": -86400000000000}`
	want := Run{State: saved, Number: 4, Epoch: -86400e9, Dated: true}
	path := write(t, version2)
	if got, err := LoadRun(path); got != want || err != nil {
		t.Errorf("read %+v, %v", got, err)
	}
	want.Number++
	if err := SaveRun(path, want); err != nil {
		t.Fatal(err)
	}
	if got, err := LoadRun(path); got != want || err != nil {
		t.Errorf("read back %+v, %v", got, err)
	}
}

func TestSaveReplacesAndLeavesNoDraft(t *testing.T) {
	path := write(t, "old")
	if err := Save(path, saved); err != nil {
		t.Fatal(err)
	}
	files, _ := os.ReadDir(filepath.Dir(path))
	if got, err := Load(path); got != saved || err != nil || len(files) != 1 {
		t.Errorf("%+v, %v, in %v", got, err, files)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "corrupt",
		version1[:60]:                  "corrupt",
		version1 + "x":                 "corrupt",
		`{"sim": 3}`:                   "not a state file",
		strings.Repeat(" ", maxSize+1): "limit",

		strings.Replace(version1, `"version": 1`, `"version": 3, "more": 0`, 1): "version 3 is from a newer",
		strings.Replace(version1, `"game_tick": 7,`, "", 1):                     "needs sim_ns, game_tick",
		strings.Replace(version1, ": 7", ": 9223372036854775807", 1):            "too large",
		strings.Replace(version1, ": 7", ": -7", 1):                             "negative",
		strings.Replace(version1, ": 7", `: 7, "score": 1`, 1):                  "score",
	} {
		if _, err := Load(write(t, text)); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "game.state") {
			t.Errorf("%.70q: %v, want %q", text, err, want)
		}
	}
	if _, err := Load(filepath.Join(t.TempDir(), "none")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(version1))
	f.Fuzz(func(t *testing.T, text []byte) {
		if s, err := decode(text); err == nil && (s.Sim < 0 || s.GameTick < 0 || s.Play < 0) {
			t.Errorf("accepted %+v", s)
		}
	})
}

// Package statefile keeps a game's persistent clocks in a small JSON file.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	format   = "fgtime-state"
	version  = 1
	maxSize  = 64 << 10
	maxCount = 1 << 62
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Pointers tell a missing clock from one at 0.
type file struct {
	header
	Sim      *time.Duration        `json:"sim_ns"`
	GameTick *timemanager.GameTick `json:"game_tick"`
	Play     *timemanager.PlayTime `json:"play_ns"`
}

// Load reads a file, and refuses one that is corrupt or from a newer release.
// If there is none, the error is [os.ErrNotExist].
func Load(path string) (timemanager.State, error) {
	text, err := files.ReadText(path, maxSize)
	if err != nil {
		return timemanager.State{}, err
	}
	state, err := decode(text)
	if err != nil {
		return timemanager.State{}, fmt.Errorf("%s: %w", path, err)
	}
	return state, nil
}

func decode(text []byte) (state timemanager.State, err error) {
	var f file
	switch err := json.Unmarshal(text, &f.header); {
	case err != nil:
		return state, fmt.Errorf("not a state file, or a corrupt one: %w", err)
	case f.Format != format || f.Version < 1:
		return state, errors.New("not a state file: it lacks the format and version")
	case f.Version > version:
		return state, fmt.Errorf("state version %d is from a newer fgtime; this one reads up to %d", f.Version, version)
	}
	// The next save would drop a key that is not known.
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	switch err := strict.Decode(&f); {
	case err != nil:
		return state, fmt.Errorf("corrupt state: %w", err)
	case f.Sim == nil || f.GameTick == nil || f.Play == nil:
		return state, errors.New("corrupt state: it needs sim_ns, game_tick and play_ns")
	case *f.Sim < 0 || *f.GameTick < 0 || *f.Play < 0:
		return state, errors.New("corrupt state: a clock is negative")
	case *f.GameTick > maxCount || *f.Play > maxCount:
		return state, errors.New("corrupt state: a clock is too large to go on from")
	}
	return timemanager.State{Sim: *f.Sim, GameTick: *f.GameTick, Play: *f.Play}, nil
}

// Save replaces the file in one step: a crash leaves the old state or the new.
// Only one process at a time may save to a path.
func Save(path string, state timemanager.State) error {
	text, err := json.MarshalIndent(file{header{format, version}, &state.Sim, &state.GameTick, &state.Play}, "", "  ")
	if err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// One name for the draft, so that crashes leave no litter.
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	if err = writeSynced(draft, append(text, '\n')); err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		os.Remove(draft)
		return fmt.Errorf("saving %s: %w", path, files.Cause(err))
	}
	return nil
}

func writeSynced(path string, text []byte) error {
	os.Remove(path)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(text)
	return errors.Join(err, f.Sync(), f.Close())
}

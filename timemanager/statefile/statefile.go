// Package statefile keeps a game's persistent clocks in a small JSON file.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	format   = "fgtime-state"
	version  = 2
	maxSize  = 64 << 10
	maxCount = 1 << 62
	maxRun   = 1 << 40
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
	// Version 2 adds these.
	Run   int64                `json:"run,omitempty"`
	Epoch *steadyclock.Instant `json:"epoch_ns,omitempty"`
}

// A Run is a state together with the run that it was saved in.
type Run struct {
	timemanager.State
	// Number and Epoch are the Run and Epoch of a [timemanager.Frame]. A file that
	// [Save] wrote has neither, and then Dated is false.
	Number int64
	Epoch  steadyclock.Instant
	Dated  bool
}

// Load reads a file, and refuses one that is corrupt or from a newer release.
// If there is none, the error is [os.ErrNotExist].
func Load(path string) (timemanager.State, error) {
	run, err := LoadRun(path)
	return run.State, err
}

// LoadRun is [Load] with the run and its date.
func LoadRun(path string) (Run, error) {
	text, err := files.ReadText(path, maxSize)
	if err != nil {
		return Run{}, err
	}
	run, err := decode(text)
	if err != nil {
		return Run{}, fmt.Errorf("%s: %w", path, err)
	}
	return run, nil
}

func decode(text []byte) (run Run, err error) {
	var f file
	switch err := json.Unmarshal(text, &f.header); {
	case err != nil:
		return run, fmt.Errorf("not a state file, or a corrupt one: %w", err)
	case f.Format != format || f.Version < 1:
		return run, errors.New("not a state file: it lacks the format and version")
	case f.Version > version:
		return run, fmt.Errorf("state version %d is from a newer fgtime; this one reads up to %d", f.Version, version)
	}
	// The next save would drop a key that is not known.
	strict := json.NewDecoder(bytes.NewReader(text))
	strict.DisallowUnknownFields()
	switch err := strict.Decode(&f); {
	case err != nil:
		return run, fmt.Errorf("corrupt state: %w", err)
	case f.Sim == nil || f.GameTick == nil || f.Play == nil:
		return run, errors.New("corrupt state: it needs sim_ns, game_tick and play_ns")
	case *f.Sim < 0 || *f.GameTick < 0 || *f.Play < 0 || f.Run < 0:
		return run, errors.New("corrupt state: a clock is negative")
	case *f.GameTick > maxCount || *f.Play > maxCount || f.Run > maxRun:
		return run, errors.New("corrupt state: a clock is too large to go on from")
	}
	run = Run{State: timemanager.State{Sim: *f.Sim, GameTick: *f.GameTick, Play: *f.Play}, Number: f.Run}
	if f.Epoch != nil {
		run.Epoch, run.Dated = *f.Epoch, true
	}
	return run, nil
}

// Save replaces the file in one step: a crash leaves the old state or the new.
// Only one process at a time may save to a path.
func Save(path string, state timemanager.State) error { return SaveRun(path, Run{State: state}) }

// SaveRun is [Save] with the run and its date. Without them it writes version 1.
func SaveRun(path string, run Run) error {
	f := file{header: header{format, 1}, Sim: &run.Sim, GameTick: &run.GameTick, Play: &run.Play}
	if run.Dated {
		f.Version, f.Run, f.Epoch = version, run.Number, &run.Epoch
	}
	text, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	if err := files.Replace(path, append(text, '\n')); err != nil {
		return fmt.Errorf("saving %s: %w", path, files.Cause(err))
	}
	return nil
}

package timemanager

import (
	"errors"
	"math"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// State is the clocks that belong in a saved game. Package statefile keeps one
// in a file.
type State struct {
	Sim      time.Duration
	GameTick GameTick
	Play     PlayTime
}

// State returns the persistent clocks as they stand after this frame's steps.
func (f *Frame) State() State {
	sim := time.Duration(math.MaxInt64)
	if ns := math.Round(float64(f.Sim) * billion); ns < math.MaxInt64 {
		sim = time.Duration(ns)
	}
	return State{Sim: sim, GameTick: f.GameTick, Play: f.Play}
}

// Restore sets the persistent clocks on the next frame, which runs no steps for
// the time since the last one. It can move sim time back, so after frame 0 it
// starts a new run.
func (tm *TimeManager) Restore(state State) error {
	if state.Sim < 0 || state.GameTick < 0 || state.Play < 0 {
		return errors.New("a saved clock cannot be negative")
	}
	if tm.owner != nil {
		return tm.owner.Restore(state)
	}
	tm.restore.Store(&state)
	return nil
}

type runLabel struct {
	run   int64
	epoch steadyclock.Instant
}

// SetRun sets [Frame.Epoch] on the next frame, and raises [Frame.Run] to run.
func (tm *TimeManager) SetRun(run int64, epoch steadyclock.Instant) {
	tm.relabel.Store(&runLabel{run, epoch})
}

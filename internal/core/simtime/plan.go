package simtime

import (
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A Segment is sim time from one tick until the next segment begins, in a form that
// a reader in another process can compute with.
type Segment struct {
	From   steadyclock.Tick
	Run    int64
	At     timemanager.Position
	Epoch  steadyclock.Instant
	Speed  timemanager.Speed
	Paused bool
	// Bound is the step at which sim time stops, or [MaxSteps]. PausesAtBound says that
	// it is a planned pause, and not a ceiling.
	Bound         int64
	PausesAtBound bool
}

// Segment returns the segment that begins with s.
func (s *State) Segment() Segment {
	segment := Segment{
		From: s.Tick, Run: s.Run, At: s.At, Epoch: s.Epoch, Speed: s.Speed, Paused: s.Held(), Bound: MaxSteps,
	}
	if ceiling := s.Ceiling(); ceiling.Bounded {
		segment.Bound = ceiling.Steps
	}
	if s.PauseAt != 0 && s.PauseAt <= segment.Bound {
		segment.Bound, segment.PausesAtBound = s.PauseAt, true
	}
	// Single steps may have passed a ceiling.
	if s.At.Compare(timemanager.Position{Steps: segment.Bound}) > 0 {
		segment.Speed, segment.Bound = 0, MaxSteps
	}
	return segment
}

// Plan appends the segments from a tick on, as many as fit in the capacity of into.
func (t Timeline) Plan(tick steadyclock.Tick, into []Segment) []Segment {
	for len(into) < cap(into) && tick != Never {
		state := t.At(tick)
		into = append(into, state.Segment())
		next := state.nextEvent()
		if i := t.Index(tick) + 1; i < len(t.Anchors) {
			next = min(next, t.Anchors[i].ID.Tick)
		}
		tick = next
	}
	return into
}

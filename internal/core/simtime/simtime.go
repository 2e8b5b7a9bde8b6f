// Package simtime is the sim time that a group shares: a function from tick to
// position, made of anchors and rates. Members exchange the function and not its
// values, so a late or repeated message still gives the right answer.
package simtime

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// MaxAnchors keeps a timeline within one datagram.
const MaxAnchors = 16

// A Version names an anchor, and orders timelines by their last one: the write
// that takes effect last wins.
type Version struct {
	// Tick is when the anchor takes effect, not counting the group's jumps.
	Tick   steadyclock.Tick
	Count  uint32
	Author uint64
}

// Compare returns -1, 0 or +1 as v is older than, equal to or newer than w.
func (v Version) Compare(w Version) int {
	return cmp.Or(cmp.Compare(v.Tick, w.Tick), cmp.Compare(v.Count, w.Count), cmp.Compare(v.Author, w.Author))
}

// A Kind is what a change does.
type Kind uint8

// The kinds of change, each with the field of [Change] that it uses.
const (
	SetPaused Kind = iota + 1 // Paused
	SetSpeed                  // Speed
	Step                      // Steps, if paused
	Raise                     // Steps, as the least position
	Jump                      // By: every member's clock jumps, and sim time does not
)

// A Change is one write to a timeline.
type Change struct {
	Kind   Kind
	Paused bool
	Speed  timemanager.Speed
	Steps  int64
	By     time.Duration
}

// An Anchor fixes sim time at a tick, and its rate from there on.
type Anchor struct {
	Version Version
	Cause   Kind
	At      timemanager.Position
	Speed   timemanager.Speed
	Paused  bool
	Stepped int64         // single steps, already in At
	Jumped  time.Duration // the sum of the group's jumps
}

// Held reports whether sim time stands still.
func (a *Anchor) Held() bool { return a.Paused || a.Speed == 0 }

func (a *Anchor) positionAt(tick steadyclock.Tick) timemanager.Position {
	if a.Paused || tick <= a.Version.Tick {
		return a.At
	}
	return a.At.After(int64(tick-a.Version.Tick), a.Speed)
}

// A Timeline is never changed once made, so goroutines can share it.
type Timeline struct {
	Rate    steadyclock.Rate
	Anchors []Anchor // oldest first; at least one
}

// Last returns the newest anchor, which may not have taken effect yet.
func (t Timeline) Last() Anchor { return t.Anchors[len(t.Anchors)-1] }

// Ticks returns the whole ticks in d.
func (t Timeline) Ticks(d time.Duration) steadyclock.Tick {
	return steadyclock.Grid{Rate: t.Rate}.TickAt(steadyclock.Instant(d))
}

// own turns a tick of the grid into one that anchors use.
func (t Timeline) own(tick steadyclock.Tick) steadyclock.Tick { return tick - t.Ticks(t.Last().Jumped) }

// GridTick returns the tick of the grid at which an anchor takes effect.
func (t Timeline) GridTick(a Anchor) steadyclock.Tick {
	return a.Version.Tick + t.Ticks(t.Last().Jumped)
}

// At returns sim time at a tick, and the anchor in force. Before the oldest anchor
// nothing is known, and the position is zero.
func (t Timeline) At(tick steadyclock.Tick) (timemanager.Position, *Anchor) {
	tick = t.own(tick)
	for i := len(t.Anchors) - 1; i >= 0; i-- {
		if a := &t.Anchors[i]; a.Version.Tick <= tick {
			return a.positionAt(tick), a
		}
	}
	return timemanager.Position{}, &t.Anchors[0]
}

// with returns t after a change at a tick, and false if that would alter nothing
// or go out of range.
func (t Timeline) with(c Change, tick steadyclock.Tick, author uint64) (Timeline, bool) {
	last := t.Last()
	next := last
	next.Version = Version{max(t.own(tick), last.Version.Tick), last.Version.Count + 1, author}
	next.Cause, next.At, next.Stepped = c.Kind, last.positionAt(next.Version.Tick), 0
	switch {
	case c.Kind == SetPaused && c.Paused != last.Paused:
		next.Paused = c.Paused
	case c.Kind == SetSpeed && c.Speed != last.Speed:
		next.Speed = c.Speed
	case c.Kind == Step && last.Held() && c.Steps > 0:
		next.At.Steps += c.Steps
		next.Stepped = c.Steps
	case c.Kind == Raise && c.Steps > next.At.Steps:
		next.At = timemanager.Position{Steps: c.Steps}
	case c.Kind == Jump && c.By != 0:
		next.Jumped += c.By
	default:
		return t, false
	}
	// A member must never send what the others would refuse.
	if (Timeline{t.Rate, []Anchor{next}}).Check() != nil {
		return t, false
	}
	return Timeline{t.Rate, append(slices.Clone(t.Anchors), next)}, true
}

// since returns t without the anchors that had been replaced by a tick.
func (t Timeline) since(tick steadyclock.Tick) Timeline {
	for tick = t.own(tick); len(t.Anchors) > 1 && t.Anchors[1].Version.Tick <= tick; {
		t.Anchors = t.Anchors[1:]
	}
	return t
}

// Check refuses a timeline from the network that arithmetic could not survive.
func (t Timeline) Check() error {
	const (
		farTick  = 1 << 50
		farJump  = 200 * 366 * 24 * time.Hour
		topSpeed = 1000 * timemanager.RealTime
	)
	if hz := t.Rate.Float(); hz < 1 || hz > 10_000 || len(t.Anchors) == 0 || len(t.Anchors) > MaxAnchors {
		return errors.New("a timeline with a bad rate or length")
	}
	for i, a := range t.Anchors {
		if a.Version.Tick < -farTick || a.Version.Tick > farTick || i > 0 && a.Version.Tick < t.Anchors[i-1].Version.Tick ||
			a.At.Steps < 0 || a.At.Steps > farTick || a.At.Billionths < 0 || a.At.Billionths >= int64(timemanager.RealTime) ||
			a.Stepped < 0 || a.Stepped > a.At.Steps || a.Speed < 0 || a.Speed > topSpeed || a.Jumped.Abs() > farJump {
			return errors.New("a timeline with an impossible anchor")
		}
	}
	return nil
}

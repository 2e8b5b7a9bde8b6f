package simtime

import (
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A View is what the frame goroutine needs to follow a timeline.
type View struct {
	Timeline Timeline
	// After Fresh a write may have taken effect unheard, so sim time waits for news.
	Fresh steadyclock.Mono
	// Jumped is the clock's total of jumps, for which the view holds.
	Jumped time.Duration
	// Skew is added to the tick while the clock is too far off to slew.
	Skew steadyclock.Tick
	// Cap is the most ticks that one frame makes up for; 0 means no limit.
	Cap int64
}

// Progress is how a member's frames stand with the timeline.
type Progress struct {
	// Reached is sim time in steps, rounded up.
	Reached int64
	// Behind is the steps still to make up; it is negative for a member that waits.
	Behind int64
	// Converging is set while sim time is not the timeline's.
	Converging bool
	// Convergences counts the times that it came back.
	Convergences int64
	// Matched counts the frames on the timeline.
	Matched int64
}

// A Follower moves sim time along a timeline, and never backwards. One goroutine
// calls Govern; any may call the rest.
type Follower struct {
	view       atomic.Pointer[View]
	jumped     time.Duration
	tick       steadyclock.Tick // of the last frame
	wasJumping bool

	reached, behind, convergences, matched atomic.Int64
	converging                             atomic.Bool
}

// Show replaces the view.
func (f *Follower) Show(v View) { f.view.Store(&v) }

// Shown reports whether there is a view.
func (f *Follower) Shown() bool { return f.view.Load() != nil }

// Progress returns the state at the last frame.
func (f *Follower) Progress() Progress {
	return Progress{f.reached.Load(), f.behind.Load(), f.converging.Load(), f.convergences.Load(), f.matched.Load()}
}

// Govern decides a frame's advance. It needs a view, and a reading taken after
// the frame's own. It neither blocks nor allocates.
func (f *Follower) Govern(a *timemanager.Advance, now steadyclock.Reading) {
	v := f.view.Load()
	tick := a.Tick + v.Skew
	target, anchor := v.Timeline.At(tick)
	a.Speed, a.Paused, a.To = anchor.Speed, anchor.Held(), target
	// Around a jump the frame's tick and the view may be on different clocks.
	jumping := now.Jumped != f.jumped || now.Jumped != v.Jumped
	f.jumped = now.Jumped
	switch {
	case a.Frame == 0:
	case jumping || now.Mono > v.Fresh || target.Compare(a.From) < 0:
		a.To = a.From
	case v.Cap > 0 && target.Steps-a.From.Steps > a.Steps:
		if most := v.reach(a, tick); most.Compare(target) < 0 {
			a.To = most
		}
	}

	off := a.To != target
	// News that came late can be made up for within one frame. The wait around a jump is no fault.
	due, _ := v.Timeline.At(f.tick)
	wasOff := f.converging.Swap(off && !jumping) || a.Frame > 0 && due != a.From && !jumping && !f.wasJumping
	if f.tick, f.wasJumping = tick, jumping; wasOff && !off {
		f.convergences.Add(1)
	}
	if !off {
		f.matched.Add(1)
	}
	f.reached.Store(a.To.Steps + min(1, a.To.Billionths))
	f.behind.Store(target.Steps - a.To.Steps)
}

// reach returns how far the cap lets a frame go: always a little more than its own
// ticks are worth, so that a member that is behind gains ground.
func (v *View) reach(a *timemanager.Advance, tick steadyclock.Tick) timemanager.Position {
	most, speed := a.From, timemanager.RealTime
	tick = v.Timeline.own(tick)
	for i := len(v.Timeline.Anchors) - 1; i >= 0; i-- {
		anchor := &v.Timeline.Anchors[i]
		if anchor.Version.Tick > tick {
			continue
		}
		speed = max(speed, anchor.Speed)
		if anchor.Version.Tick <= tick-steadyclock.Tick(a.Steps) {
			break
		}
		most.Steps += anchor.Stepped
	}
	return most.After(max(v.Cap, a.Steps+1), speed)
}

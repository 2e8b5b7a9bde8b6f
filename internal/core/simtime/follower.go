package simtime

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A View is what a member's frames need to follow its group.
type View struct {
	Timeline Timeline
	// Shift turns a tick of this member's grid into one of the timeline.
	Shift steadyclock.Tick
	// Delay is the ticks from a write to its effect.
	Delay steadyclock.Tick
	// After Fresh a write may have taken effect unheard, so sim time waits for news.
	Fresh steadyclock.Mono
	// Jumped is the clock's total of jumps, for which Shift holds.
	Jumped time.Duration
	// Cap is the most ticks that one frame makes up for; 0 means no limit.
	Cap int64
	// Rejoins counts the times that this member was told to jump to the timeline.
	Rejoins int64
	// Waiting says who holds sim time, and on which member.
	Waiting string
	// Lost names the lost members and models that sim time holds for. LostMember is the first such member.
	Lost       []string
	LostMember string
	// Missing says that sim time holds for a member or model that is not there, and would miss single steps.
	Missing bool
}

// Progress is how a member's frames stand with the timeline.
type Progress struct {
	// Reached is sim time within Run, rounded up to a step.
	Run, Reached int64
	// Behind is the steps still to make up; it is negative for a member that waits.
	Behind int64
	// Converging is set while sim time is not the timeline's, and Ahead while it is past that.
	Converging, Ahead bool
	// Rejoining says that it is about to jump to the timeline.
	Rejoining bool
	// Convergences counts the times that it came back after a stall or late news.
	Convergences int64
	// Rejoins is that of the last view whose jump has been made.
	Rejoins int64
}

// A Follower moves sim time along a timeline, and backwards only when its member rejoins a rig.
// One goroutine calls Govern; any may call the rest.
type Follower struct {
	view atomic.Pointer[View]

	// These describe the last frame.
	jumped time.Duration
	tick   steadyclock.Tick
	// to is where it was sent. The end of a run of set length may have kept it short of that.
	to         timemanager.Position
	wasJumping bool
	rejoins    int64
	// strayed says that sim time has left the timeline, and not merely been given another.
	strayed bool

	mu       sync.Mutex
	progress Progress
}

// Show replaces the view.
func (f *Follower) Show(v View) { f.view.Store(&v) }

// View returns the newest view, or nil before the first.
func (f *Follower) View() *View { return f.view.Load() }

// Progress returns the state at the last frame.
func (f *Follower) Progress() Progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.progress
}

// Govern decides a frame's advance. It needs a view, and a reading taken after
// the frame's own. It does not allocate.
func (f *Follower) Govern(a *timemanager.Advance, now steadyclock.Reading) {
	v := f.View()
	tick := a.Tick + v.Shift
	before, target := *a, v.Timeline.At(tick)
	target.Show(a)
	// Around a resync the frame's tick and the view may be on different clocks.
	jumping := now.Jumped != f.jumped || now.Jumped != v.Jumped
	rejoining := f.rejoins != v.Rejoins
	switch {
	case a.Frame == 0:
		f.rejoins = v.Rejoins
	case rejoining && now.Mono <= v.Fresh && now.Jumped == v.Jumped && (a.Resync || !jumping):
		f.rejoins = v.Rejoins
		a.Jump = a.Run != before.Run || a.To != before.From || a.Epoch != before.Epoch
		a.From = a.To
	case jumping || now.Mono > v.Fresh:
		a.Run, a.From, a.To, a.Epoch = before.Run, before.From, before.From, before.Epoch
	case a.To.Compare(a.From) < 0:
		a.To = a.From
	case v.Cap > 0 && a.To.Steps-a.From.Steps > a.Steps:
		a.To = v.capped(a, tick)
	}

	// Late news can be made up for within one frame, and that counts as a convergence too.
	due := v.Timeline.At(f.tick)
	heardLate := a.Frame > 0 && !jumping && !f.wasJumping && (due.At != f.to || due.Run != before.Run)
	f.jumped, f.tick, f.to, f.wasJumping = now.Jumped, tick, a.To, jumping

	f.mu.Lock()
	defer f.mu.Unlock()
	p, matched := &f.progress, a.To == target.At && a.Run == target.Run
	if matched && (f.strayed || heardLate && !rejoining) {
		p.Convergences++
	}
	p.Rejoins, p.Rejoining = f.rejoins, f.rejoins != v.Rejoins
	p.Converging = !matched && !jumping
	f.strayed = p.Converging && (f.strayed || !rejoining)
	p.Ahead = p.Converging && a.Run == target.Run && a.To.Compare(target.At) > 0
	p.Run, p.Reached, p.Behind = a.Run, a.To.Steps+min(1, a.To.Billionths), target.At.Steps-a.To.Steps
}

// capped returns a.To, or as far towards it as the cap lets one frame go. That is always
// a little more than the frame's own ticks are worth, so a member that is behind gains ground.
// Single steps, a rewind and a run at full speed are not capped.
func (v *View) capped(a *timemanager.Advance, tick steadyclock.Tick) timemanager.Position {
	most, speed := a.From, timemanager.RealTime
	since := tick - steadyclock.Tick(a.Steps)
	for i := v.Timeline.Index(since); i <= v.Timeline.Index(tick); i++ {
		anchor := &v.Timeline.Anchors[i]
		if anchor.Ceiling().Fast {
			return a.To
		}
		speed = max(speed, anchor.Speed)
		if anchor.Run == a.Run {
			most.Steps = max(most.Steps, anchor.RewoundTo)
		}
		if anchor.Change.Kind == Step && anchor.ID.Tick > since {
			most.Steps += anchor.Change.Steps
		}
	}
	most = most.After(max(v.Cap, a.Steps+1), speed)
	if most.Compare(a.To) < 0 {
		return most
	}
	return a.To
}

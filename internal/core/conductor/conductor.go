// Package conductor owns a session's sim time.
//
// Users give it commands: pause, step, speed, resume, reset and date. Parts of the
// session give it ceilings, through a [Limiter]. Both become changes to a
// [simtime.State]. A lone session applies them on its next frame. In a [Group] they
// go to every member, and take effect on one tick.
package conductor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

// A Group shares sim time between sessions. The frame goroutine calls these methods, so none may wait.
type Group interface {
	// Follower has the group's timeline. It has no view until the group is founded.
	Follower() *simtime.Follower
	// Found starts the group's timeline from a state, with this member's ceiling on it.
	Found(steadyclock.Rate, simtime.State, simtime.Ceiling)
	// Write asks for changes that take effect together. Once they are in the view,
	// placed is told their tick on the timeline.
	Write(changes []simtime.Change, placed func(steadyclock.Tick))
	// Limit replaces this member's ceiling.
	Limit(simtime.Limit)
}

// An Outlook is what a [Limiter] is told of a frame. Alone, the advance is the one that the
// frame would make with no ceiling. In a group it is final, and a new ceiling acts after Delay.
type Outlook struct {
	timemanager.Advance
	// Stopped says that a user has stopped sim time. Fast says that a member runs it flat out.
	Stopped, Fast bool
	// Delay is in ticks, and is 0 in a lone session.
	Delay int64
	// LostMember names a member that was lost with its models, or is empty.
	LostMember string
}

// A Limiter says on each frame how far sim time may go. The frame goroutine calls it.
type Limiter func(*Outlook) simtime.Limit

// A Conductor is safe for concurrent use, once it has started.
type Conductor struct {
	properties
	env      *feature.Env
	group    Group // nil in a lone session
	limiters []Limiter
	excusers []func(name string)

	// Frames take this lock, so nothing that can wait is done under it.
	mu sync.Mutex
	// state is that of the last frame. Before frame 0 it is where sim time will start.
	state    simtime.State
	lease    [1]simtime.Lease
	limit    simtime.Limit
	orders   []*order
	receipts []Receipt
	// started is set once every feature of the session has started.
	started bool
	// foreseen is set once others compute sim time from the plan.
	foreseen bool

	outlook Outlook // for the frame goroutine
}

// Declare declares the commands and the date. The clocks must be declared already.
func Declare(tree *props.Tree) *Conductor { return &Conductor{properties: declareProperties(tree)} }

// Share puts sim time in the hands of a group, or of none. Call it before Start.
func (c *Conductor) Share(g Group) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.group, c.env = g, nil
}

// Shared reports whether the session is in a group.
func (c *Conductor) Shared() bool { return c.group != nil }

// Limit adds a limiter. Call it from a later feature's Start.
func (c *Conductor) Limit(l Limiter) { c.limiters = append(c.limiters, l) }

// OnWithout has fn called on the frame goroutine when the rig goes on without a lost model.
// Call it from a later feature's Start.
func (c *Conductor) OnWithout(fn func(name string)) { c.excusers = append(c.excusers, fn) }

// Start comes before any feature that takes commands or governs frames.
func (c *Conductor) Start(_ context.Context, env *feature.Env) error {
	c.mu.Lock()
	// A start that failed may be tried again.
	c.env, c.limiters, c.orders, c.started = env, nil, nil, false
	c.state = simtime.State{Epoch: env.Clock.Now()}
	paused, speed := c.settings()
	joiner, group := c.view() != nil, c.expected()
	if joiner {
		c.showSettings(group)
	}
	c.mu.Unlock()
	if joiner && (paused && !group.Paused || speed != timemanager.RealTime && speed != group.Speed) {
		env.Log.Warn().Msg("a joiner takes the group's pause and speed-up in place of its own; write them once it runs")
	}
	env.TM.Govern(c.govern)
	env.TM.Every(steadyclock.Rate{}, c.afterFrame)
	var log waitLog
	env.OnPoll(func() { c.poll(&log) })
	return feature.BadInput(c.listen())
}

// Restore starts sim time from a saved run, in place of a start or a date that the settings
// give. A joiner takes its group's all the same.
func (c *Conductor) Restore(saved statefile.Run) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool {
		return o.has(simtime.Reset) || saved.Dated && o.has(simtime.SetDate)
	})
	if !saved.Dated {
		saved.Epoch = c.env.Clock.Now().Add(-saved.Sim)
	}
	// A saved time is rounded down to a nanosecond, and a tick's instant is rounded up.
	c.state.At = timemanager.Position{Steps: int64(c.tickAt(steadyclock.Instant(saved.Sim + 1)))}
	c.state.Run, c.state.Epoch = saved.Number, saved.Epoch
	c.env.TM.SetRun(saved.Number, saved.Epoch)
	return c.env.TM.Restore(saved.State)
}

// view returns the group's timeline, or nil while this session decides alone.
func (c *Conductor) view() *simtime.View {
	if c.group == nil {
		return nil
	}
	return c.group.Follower().View()
}

// CanHold refuses what, which needs ceilings or plans, if a member of the group could not follow those.
func (c *Conductor) CanHold(what string) error {
	if view := c.view(); view != nil && view.Outdated != "" {
		return fmt.Errorf("%s is refused: the member %s runs an older fgtime, which follows only pause, step and speed",
			what, view.Outdated)
	}
	return nil
}

// Notice returns how long a command takes to act, which is 0 in a lone session.
func (c *Conductor) Notice() time.Duration {
	view := c.view()
	if view == nil {
		return 0
	}
	return units.FromSeconds(view.Timeline.Rate.Seconds(int64(view.Delay)))
}

// Foresee says that others compute sim time from [Conductor.Plan], ahead of the frames. A lone session
// then keeps to its plan up to the next frame's tick, and makes changes from there on.
func (c *Conductor) Foresee() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.foreseen = true
}

// Plan appends how sim time goes on from the last frame, in as many segments as fit in the
// capacity of into. It appends none before frame 0, or under another policy than grid.
func (c *Conductor) Plan(into []simtime.Segment) []simtime.Segment {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state.Tick == 0 || !c.onGrid() {
		return into
	}
	view := c.view()
	if view == nil {
		anchors := [1]simtime.Anchor{{State: c.state}}
		return simtime.Timeline{Anchors: anchors[:]}.Plan(c.state.Tick, into)
	}
	first := len(into)
	into = view.Timeline.Plan(c.state.Tick, into)
	for i := first; i < len(into); i++ {
		into[i].From -= view.Shift
	}
	return into
}

func (c *Conductor) onGrid() bool { return c.env.TM.Config().Policy.Kind == timemanager.Grid }

// tickAt returns the tick of the session's grid at an instant.
func (c *Conductor) tickAt(at steadyclock.Instant) steadyclock.Tick { return c.grid().TickAt(at) }

// grid leaves out the frame offset, so that a time means the same tick on every member.
func (c *Conductor) grid() steadyclock.Grid {
	return steadyclock.Grid{Rate: c.env.TM.Config().ModelRate}
}

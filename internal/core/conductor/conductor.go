// Package conductor owns a session's sim time. There is one path to it:
//
//	command -> write -> timeline -> frame -> properties
//
// Users give commands: pause, step, speed, resume, reset, rewind, date and stop. Parts of the session give
// ceilings, through a [Limiter]. Both become writes on the timeline of a [Group], and each
// frame reads its sim time there. A lone session is a group of one, whose writes have no delay.
package conductor

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

type tick = steadyclock.Tick

// A Group keeps the timeline. The frame goroutine calls these methods, so none may wait.
type Group interface {
	View() *simtime.View
	// Now returns the present tick of the timeline.
	Now() steadyclock.Tick
	// Write puts a request on the timeline, now or soon.
	Write(*simtime.Request)
	// Govern gives a frame its sim time. It then asks for this member's new ceiling.
	Govern(a *timemanager.Advance, limit func(*timemanager.Advance) simtime.Limit)
}

// A Network is a group that other sessions can be in. Its view is nil until it is founded.
type Network interface {
	Group
	// Found starts the timeline from a state, with this member's ceiling on it.
	Found(steadyclock.Rate, simtime.State, simtime.Limit)
}

// An Outlook is what a [Limiter] is told of a frame. The frame's steps are due already.
// A new ceiling acts Delay ticks after the frame's own.
type Outlook struct {
	timemanager.Advance
	// Stopped says that a user has stopped sim time. Fast says that a member runs it flat out.
	Stopped, Fast bool
	// Delay is 0 in a lone session.
	Delay int64
	// LostMember names a member that was lost with its models, or is empty.
	LostMember string
	// Rewinds, RewoundTo and Flown are those of [simtime.State].
	Rewinds, RewoundTo, Flown int64
}

// A Limiter says on each frame how far sim time may go. The frame goroutine calls it.
type Limiter func(*Outlook) simtime.Limit

// A Conductor is safe for concurrent use, once it has started.
type Conductor struct {
	properties
	env      *feature.Env
	network  Network // nil in a lone session
	limiters []Limiter
	excusers []func(name string)
	// askLimiters is [Conductor.limit] as a value, made once so that frames do not allocate.
	askLimiters func(*timemanager.Advance) simtime.Limit

	jumps       atomic.Int64
	isRewinding atomic.Bool

	// Frames take this lock, so nothing that can wait is done under it.
	mu sync.Mutex
	// group is alone, until the session has a network that has been founded.
	group     Group
	alone     solo
	listeners []func()
	// state and outlook are those of the last frame. Before frame 0, state.Tick is 0.
	state     simtime.State
	outlook   Outlook
	ceiling   simtime.Limit
	rewinding rewinding
	// entered is the last run that this session saw begin.
	entered int64
	// speedUp is the last one that was commanded. The timeline has it times the timescale.
	speedUp     float64
	shownPaused bool
	orders      []*order
	receipts    []string
	// started is set once every feature of the session has started.
	started bool
	// begin is the step at which a plain reset starts a run.
	begin int64
	// commanded is set from a command until the next frame.
	commanded bool
}

// Declare declares the commands and the date. The clocks must be declared already.
func Declare(tree *props.Tree) *Conductor {
	c := &Conductor{properties: declareProperties(tree)}
	c.askLimiters = c.limit
	return c
}

// Share puts sim time in the hands of a network, or of none. Call it before Start.
func (c *Conductor) Share(n Network) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.network, c.env = n, nil
}

// Shared reports whether other sessions can share this one's sim time.
func (c *Conductor) Shared() bool { return c.network != nil }

// Limit adds a limiter. Call it from a later feature's Start.
func (c *Conductor) Limit(l Limiter) { c.limiters = append(c.limiters, l) }

// OnWithout has fn called on the frame goroutine when the rig goes on without a lost model.
// Call it from a later feature's Start.
func (c *Conductor) OnWithout(fn func(name string)) { c.excusers = append(c.excusers, fn) }

// OnCommand has fn called after each command that this session accepts, which may have changed
// [Conductor.Plan] before the next frame. Call it from a later feature's Start.
func (c *Conductor) OnCommand(fn func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners = append(c.listeners, fn)
}

// Start comes before any feature that takes commands or governs frames.
func (c *Conductor) Start(_ context.Context, env *feature.Env) error {
	c.mu.Lock()
	// A start that failed may be tried again.
	c.env, c.limiters, c.excusers, c.listeners, c.orders, c.started = env, nil, nil, nil, nil, false
	c.speedUp, c.begin = c.shownSpeedUp.Value().Float(), 0
	given := simtime.State{Epoch: env.Clock.Now(), Paused: c.freeze.Value().Bool(), Speed: c.scaled(c.speedUp)}
	c.alone.start(env, given)
	c.group = &c.alone
	joiner := c.network != nil && c.network.View() != nil
	if joiner {
		c.group = c.network
	}
	taken := c.expected()
	c.show()
	c.mu.Unlock()
	if given.Paused && !taken.Paused || given.Speed != timemanager.RealTime && given.Speed != taken.Speed {
		env.Log.Warn().Msg("a joiner takes the group's pause and speed-up in place of its own; write them once it runs")
	}
	env.TM.Govern(c.govern)
	env.TM.Every(steadyclock.Rate{}, c.afterFrame)
	env.TM.Every(steadyclock.Rate{}, (&ender{Conductor: c}).afterFrame)
	env.OnPoll((&poller{Conductor: c}).poll)
	c.reportRewinds(env)
	return feature.BadInput(c.listen(joiner))
}

// Restore starts sim time from a saved run, in place of a start or a date that the settings
// give. A joiner takes its group's all the same.
func (c *Conductor) Restore(saved statefile.Run) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A saved time is rounded down to a nanosecond, and a tick's instant is rounded up.
	at := timemanager.Position{Steps: int64(c.grid().TickAt(steadyclock.Instant(saved.Sim + 1)))}
	if !saved.Dated {
		saved.Epoch = c.env.Clock.Now().Add(-saved.Sim)
	}
	c.alone.restore(saved, at)
	c.state.Run = saved.Number
	c.env.TM.SetRun(saved.Number, saved.Epoch)
	return c.env.TM.Restore(saved.State)
}

// govern gives a frame its sim time. It allocates only when a command takes effect.
func (c *Conductor) govern(a *timemanager.Advance) {
	c.mu.Lock()
	defer c.mu.Unlock()
	run := a.Run
	c.group.Govern(a, c.askLimiters)
	if a.Run != run && a.Frame > 0 && !a.Jump {
		c.entered = a.Run
	}
	for _, o := range c.orders {
		o.governed = true
	}
	c.found(c.ceiling)
	c.showRewind()
	if a.Jump {
		c.jumps.Add(1)
	}
	if c.state.Paused != c.shownPaused {
		c.show()
	}
}

// limit returns the ceiling that keeps to every limiter.
func (c *Conductor) limit(a *timemanager.Advance) simtime.Limit {
	view, excuses := c.group.View(), c.state.Excuses
	c.state = view.Timeline.At(a.Tick + view.Shift)
	if c.state.Excuses > excuses && a.Frame > 0 && !a.Jump {
		for _, excuse := range c.excusers {
			excuse(c.state.Excused)
		}
	}
	c.outlook = Outlook{
		Advance: *a, Stopped: c.state.Stopped(), Fast: c.state.Ceiling().Fast,
		Delay: int64(view.Delay), LostMember: view.LostMember, Rewinds: c.state.Rewinds, RewoundTo: c.state.RewoundTo,
		Flown: c.state.Flown(),
	}
	all := &c.ceiling
	*all = simtime.Limit{}
	for _, limiter := range c.limiters {
		limit := limiter(&c.outlook)
		all.Ceiling, all.Models = all.And(limit.Ceiling, a.Run), all.Models || limit.Models
		if all.Waiting == "" {
			all.Waiting = limit.Waiting
		}
		all.Recall = cmp.Or(all.Recall, limit.Recall)
		if len(all.Lost) == 0 {
			all.Lost = limit.Lost
		}
	}
	return *all
}

// found hands the timeline of a founder over to its network, once.
func (c *Conductor) found(limit simtime.Limit) {
	if c.network == nil || c.group == c.network {
		return
	}
	state := c.alone.handOver()
	c.network.Found(c.grid().Rate, state, limit)
	c.group = c.network
}

// Attend does the conductor's part of a network's poll. It shows what other members have
// commanded. If joiners are waiting for a founder that is still loading, it founds the
// group without frame 0, and holds sim time until that frame comes.
func (c *Conductor) Attend(joinersWait bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.env == nil {
		return
	}
	if joinersWait && c.started {
		c.found(simtime.Limit{Ceiling: simtime.Hold, Waiting: "the first frame"})
	}
	c.show()
}

// Jumps counts the times that sim time has jumped to that of a rig which this member rejoined.
func (c *Conductor) Jumps() int64 { return c.jumps.Load() }

// Plan appends how sim time goes on from the last frame, in as many segments as fit in the
// capacity of into. It appends none before frame 0, or under another policy than grid.
func (c *Conductor) Plan(into []simtime.Segment) []simtime.Segment {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state.Tick == 0 || !c.onGrid() {
		return into
	}
	view, first := c.group.View(), len(into)
	into = view.Timeline.Plan(c.state.Tick, into)
	for i := first; i < len(into); i++ {
		into[i].From -= view.Shift
	}
	return into
}

func (c *Conductor) onGrid() bool { return c.env.TM.Config().Policy.Kind == timemanager.Grid }

// grid leaves out the frame offset, so that a time means the same tick on every member.
func (c *Conductor) grid() steadyclock.Grid {
	return steadyclock.Grid{Rate: c.env.TM.Config().ModelRate}
}

// scaled returns the timeline's speed for a speed-up. A game's timescale, menu and stop time act through it.
func (c *Conductor) scaled(speedUp float64) timemanager.Speed {
	cfg := c.env.TM.Config()
	if cfg.Menu || cfg.StopTime {
		return 0
	}
	return timemanager.SpeedOf(speedUp * cfg.Timescale)
}

package conductor

import (
	"slices"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/timemanager"
)

// govern decides how far a frame moves sim time. It allocates only when a command takes effect.
func (c *Conductor) govern(a *timemanager.Advance) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if view := c.view(); view != nil {
		c.follow(a, view)
		return
	}
	c.lead(a)
	if c.group != nil {
		c.found(c.state)
	}
}

// follow takes a frame's sim time from the group's timeline.
func (c *Conductor) follow(a *timemanager.Advance, view *simtime.View) {
	c.group.Follower().Govern(a, c.env.Clock.Read())
	c.state = view.Timeline.At(a.Tick + view.Shift)
	c.outlook = Outlook{Advance: *a, Stopped: c.state.Stopped(), Fast: c.state.Ceiling().Fast, Delay: int64(view.Delay)}
	c.askLimiters()
	c.group.Limit(c.limit)
}

// lead works out a lone session's sim time. It starts afresh from the last frame each
// time, so steps that the cap drops are not made up, and a restore needs no notice.
func (c *Conductor) lead(a *timemanager.Advance) {
	state := c.state
	state.Tick, state.Run, state.At, state.Epoch = a.Tick-tick(a.Steps), a.Run, a.From, a.Epoch
	if c.foreseen && c.changesPlan(a) {
		// A planned pause or resume in this very frame is left to the usual path, which publishes it.
		if planned := state.Advance(a.Tick); planned.Paused == state.Paused {
			state = planned
		}
	}
	state.Leases, state.Speed, state.Paused = nil, a.Speed, a.Paused
	// Single steps before a reset belong to the old run. Those after it are orders.
	single := simtime.Change{Kind: simtime.Step, Steps: a.Single}
	if c.resetWaits() {
		single.Steps = 0
	}
	state = c.placeOrders(state, a.Tick).Apply(single, 0, a.Grid.Rate)

	c.state = state.Advance(a.Tick)
	c.outlook = Outlook{Advance: *a, Stopped: state.Stopped() && c.state.Stopped()}
	c.state.Show(&c.outlook.Advance)
	c.askLimiters()
	if c.limit.Ceiling != (simtime.Ceiling{}) {
		c.lease[0] = c.limit.Lease()
		state.Leases = c.lease[:]
		c.state = state.Advance(a.Tick)
	}
	c.state.Show(a)
	if c.state.Paused != state.Paused {
		c.showPaused(c.state.Paused)
		c.env.TakeSettings()
	}
}

// changesPlan reports whether a frame has an order or a setting that the last frame did not know of.
func (c *Conductor) changesPlan(a *timemanager.Advance) bool {
	isNew := func(o *order) bool { return o.tick == 0 }
	return a.Paused != c.state.Paused || a.Speed != c.state.Speed || slices.ContainsFunc(c.orders, isNew)
}

// placeOrders applies the orders that have come since the last frame, in the frame of a tick.
func (c *Conductor) placeOrders(state simtime.State, frame tick) simtime.State {
	exact := state.ResumeAt != 0 || c.group != nil
	for _, o := range c.orders {
		if o.tick != 0 {
			continue
		}
		o.tick, exact = frame, true
		state.Paused, state.Speed = o.paused, o.speed
		for _, change := range o.changes {
			if change.Kind == simtime.Reset {
				state.Tick = frame // The new run's first frame shows its start.
			}
			state = state.Apply(change, 0, c.grid().Rate)
		}
	}
	// A frame's own settings may be older than an order, and show a speed-up of 0 as a pause.
	if exact {
		state.Paused, state.Speed = c.settings()
	}
	return state
}

// settings returns the pause and the speed that the tree asks for.
func (c *Conductor) settings() (paused bool, speed timemanager.Speed) {
	cfg := c.env.TM.Config()
	if !cfg.Menu && !cfg.StopTime {
		speed = timemanager.SpeedOf(c.speedUp.Value().Float() * cfg.Timescale)
	}
	return c.freeze.Value().Bool(), speed
}

func (c *Conductor) askLimiters() {
	c.limit = simtime.Limit{}
	for _, limiter := range c.limiters {
		limit := limiter(&c.outlook)
		c.limit.Ceiling = c.limit.And(limit.Ceiling, c.outlook.Run)
		if c.limit.Waiting == "" {
			c.limit.Waiting = limit.Waiting
		}
	}
}

func (c *Conductor) found(state simtime.State) {
	state.Start, state.Leases = state.At, nil
	c.group.Limit(c.limit)
	c.group.Found(c.grid().Rate, state, c.limit.Ceiling)
}

// Attend does the conductor's part of a group's poll. It shows what other members have
// commanded. If joiners are waiting for a founder that is still loading, it founds the
// group without frame 0, and holds sim time until that frame comes.
func (c *Conductor) Attend(joinersWait bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.env == nil:
	case c.view() != nil:
		c.showSettings(c.expected())
	case joinersWait && c.started:
		state := c.state
		state.Tick = c.tickAt(c.env.Clock.Now())
		c.limit = simtime.Limit{Ceiling: simtime.Hold, Waiting: "the first frame"}
		c.found(c.placeOrders(state, state.Tick))
	}
}

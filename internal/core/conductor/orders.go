package conductor

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// MaxOrders is how many commands can wait to take effect.
	MaxOrders    = 1024
	keptReceipts = 32
	// settingsDelay is longer than a waiting frame takes to see new settings.
	settingsDelay = 25 * time.Millisecond
)

type tick = steadyclock.Tick

// An order is a command that was accepted, and has yet to take effect.
type order struct {
	label   string
	changes []simtime.Change
	// tick is when the changes are made, or 0 until that is known. In a group it is a tick of the timeline.
	tick tick
	// Alone, paused and speed are the settings that the order met, which later ones may have replaced.
	paused bool
	speed  timemanager.Speed
}

func (o *order) has(kind simtime.Kind) bool {
	return slices.ContainsFunc(o.changes, func(c simtime.Change) bool { return c.Kind == kind })
}

// resetWaits reports whether a reset has been accepted, and has no tick yet.
func (c *Conductor) resetWaits() bool {
	return slices.ContainsFunc(c.orders, func(o *order) bool { return o.tick == 0 && o.has(simtime.Reset) })
}

// resumeAt returns the tick of the order's planned resume, or 0.
func (o *order) resumeAt() tick {
	if last := o.changes[len(o.changes)-1]; last.Kind == simtime.ResumeAt {
		return last.Tick
	}
	return 0
}

// expected returns the state that a new order would meet.
func (c *Conductor) expected() simtime.State {
	state, view := c.state, c.view()
	if view != nil {
		soon := c.tickAt(c.env.Clock.Now()) + view.Shift + view.Delay
		state = view.Timeline.At(max(soon, view.Timeline.Last().ID.Tick))
	}
	for _, o := range c.orders {
		if o.tick != 0 {
			continue
		}
		if view == nil {
			state.Paused, state.Speed = o.paused, o.speed
		}
		for _, change := range o.changes {
			state = state.Apply(change, 0, c.grid().Rate)
		}
	}
	if view == nil {
		state.Paused, state.Speed = c.settings()
	}
	return state
}

// changesOf turns a command into changes, or says why it cannot be carried out.
func (c *Conductor) changesOf(cmd command) ([]simtime.Change, error) {
	state := c.expected()
	switch cmd.verb {
	case "pause":
		return one(simtime.Change{Kind: simtime.SetPaused, Paused: true}), nil
	case "step":
		if !state.Stopped() {
			return nil, errors.New("sim time is not paused: pause it first")
		}
		return one(simtime.Change{Kind: simtime.Step, Steps: int64(cmd.number)}), nil
	case "speed":
		cfg := c.env.TM.Config()
		cfg.SpeedUp = cmd.number
		return one(simtime.Change{Kind: simtime.SetSpeed, Speed: timemanager.SpeedOf(cmd.number)}), cfg.Validate()
	case "reset":
		return one(simtime.Change{Kind: simtime.Reset, Steps: StepsIn(cmd.number, c.grid().Rate)}), c.CanHold("reset")
	case "date":
		return c.setDate(cmd.instant)
	}
	return c.resume(cmd, state)
}

func one(change simtime.Change) []simtime.Change { return []simtime.Change{change} }

// StepsIn returns a sim time in steps, rounded up.
func StepsIn(sec float64, rate steadyclock.Rate) int64 {
	// 0.1 s at 120 Hz is 12 steps, though the product is a hair more.
	return int64(math.Ceil(sec * rate.Float() * (1 - 1e-14)))
}

func (c *Conductor) setDate(date time.Time) ([]simtime.Change, error) {
	if err := errors.Join(checkYear(date), c.CanHold("date")); err != nil {
		return nil, err
	}
	return one(simtime.Change{Kind: simtime.SetDate, Date: steadyclock.Instant(date.UnixNano())}), nil
}

func (c *Conductor) resume(cmd command, state simtime.State) (changes []simtime.Change, err error) {
	if cmd.number > 0 || state.PauseAt != 0 {
		if changes, err = c.planPause(cmd.number, state); err != nil {
			return nil, err
		}
	}
	if cmd.instant.IsZero() && cmd.delay == 0 {
		return append(changes, simtime.Change{Kind: simtime.SetPaused}), nil
	}
	planned, err := c.planResume(cmd.instant, cmd.delay, state)
	return append(changes, planned...), err
}

func (c *Conductor) canPlan(what string) error {
	if !c.onGrid() {
		return fmt.Errorf("%s needs the grid policy, whose steps are on ticks", what)
	}
	return c.CanHold(what)
}

// planPause plans a pause at a sim time. 0 cancels the plan.
func (c *Conductor) planPause(sec float64, state simtime.State) ([]simtime.Change, error) {
	rate := c.grid().Rate
	change := simtime.Change{Kind: simtime.PauseAt, Steps: StepsIn(sec, rate)}
	if err := c.canPlan("a planned pause"); err != nil {
		return nil, err
	}
	if sec > 0 && change.Steps <= state.At.Steps {
		return nil, fmt.Errorf("sim time is at %.3f s, and cannot run until %g s", state.At.Seconds(rate), sec)
	}
	return one(change), nil
}

// planResume plans the end of a pause, on the first tick at or after a time or a delay.
func (c *Conductor) planResume(at time.Time, delay time.Duration, state simtime.State) ([]simtime.Change, error) {
	if err := c.canPlan("a planned resume"); err != nil {
		return nil, err
	}
	if !state.Paused {
		return nil, errors.New("sim time is not paused, so there is no start to plan")
	}
	now := c.env.Clock.Now()
	instant := now.Add(delay)
	if !at.IsZero() {
		instant = steadyclock.Instant(at.UnixNano())
	}
	if instant <= now {
		return nil, fmt.Errorf("that time has passed: the rig's clock reads %s", now.Time().UTC().Format(clockLayout))
	}
	change := simtime.Change{Kind: simtime.ResumeAt, Tick: c.tickAt(instant-1) + 1}
	if view := c.view(); view != nil {
		change.Tick += view.Shift
		if change.Tick < state.Tick {
			return nil, fmt.Errorf("that time is too soon: every member must hear of it, which takes %.2f s",
				view.Timeline.Rate.Seconds(int64(view.Delay)))
		}
	}
	return one(change), nil
}

// submit carries out an order that was accepted.
func (c *Conductor) submit(o *order) {
	c.orders = append(c.orders, o)
	if slices.ContainsFunc(o.changes, resumes) {
		c.master.Publish(props.Of(false))
	}
	if c.view() != nil {
		c.group.Write(o.changes, func(at tick) {
			c.mu.Lock()
			defer c.mu.Unlock()
			o.tick = at
			c.dropUnlabelled()
		})
		c.showSettings(c.expected())
		return
	}
	// Alone, pause and speed are settings, which the other policies follow too.
	o.paused, o.speed = c.settings()
	for _, change := range o.changes {
		if change.Kind == simtime.SetPaused {
			c.showPaused(change.Paused)
		}
		if change.Kind == simtime.SetSpeed {
			c.showSpeed(change.Speed)
		}
	}
	c.env.TakeSettings()
	if !c.onGrid() {
		c.applyOffGrid(o)
	}
}

func resumes(change simtime.Change) bool {
	return change.Kind == simtime.SetPaused && !change.Paused || change.Kind == simtime.ResumeAt
}

// dropUnlabelled forgets the orders that have their tick and need no receipt.
func (c *Conductor) dropUnlabelled() {
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool { return o.tick != 0 && o.label == "" })
}

// applyOffGrid carries out an order under a policy that has no governor.
func (c *Conductor) applyOffGrid(o *order) {
	tm := c.env.TM
	f, _ := c.env.Frames.Newest() // Before frame 0 the zero frame is right.
	o.tick = c.tickAt(c.env.Clock.Now().Add(settingsDelay))
	switch change := o.changes[0]; change.Kind {
	case simtime.Step:
		tm.SingleStep(int(change.Steps))
	case simtime.Reset:
		start := units.FromSeconds(c.grid().Rate.Seconds(change.Steps))
		_ = tm.Restore(timemanager.State{Sim: start, Play: f.Play}) // Neither is negative.
	case simtime.SetDate:
		tm.SetRun(f.Run, change.Date.Add(-f.State().Sim))
	default:
	}
}

// afterFrame gives a receipt for each order that the frame shows.
func (c *Conductor) afterFrame(f *timemanager.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.orders) == 0 {
		return
	}
	before := len(c.receipts)
	c.dropUnlabelled()
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool {
		receipt, done := c.receiptOf(o, f)
		if done {
			c.receipts = append(c.receipts, receipt)
		}
		return done
	})
	if len(c.receipts) == before {
		return
	}
	// Whoever reads a receipt may look at the date and the plans next.
	c.showPlans(f)
	c.receipts = c.receipts[max(0, len(c.receipts)-keptReceipts):]
	texts := make([]string, len(c.receipts))
	for i, receipt := range c.receipts {
		texts[i] = receipt.String()
	}
	c.shownReceipts.Publish(strings.Join(texts, ";"))
}

func (c *Conductor) receiptOf(o *order, f *timemanager.Frame) (receipt Receipt, done bool) {
	now, view := f.Tick, c.view()
	if view != nil {
		now += view.Shift
	}
	if o.tick == 0 || now < o.tick {
		return receipt, false
	}
	receipt = Receipt{Label: o.label, Tick: f.Tick, Run: f.Run, Sim: f.Sim}
	if now < o.resumeAt() {
		receipt.Cancelled = c.state.ResumeAt != o.resumeAt()
		return receipt, receipt.Cancelled
	}
	// In a group the tick need not be one of this member's frames.
	if view != nil {
		state := view.Timeline.At(max(o.tick, o.resumeAt()))
		receipt.Tick, receipt.Run = state.Tick-view.Shift, state.Run
		receipt.Sim = timemanager.SimTime(state.At.Seconds(view.Timeline.Rate))
	}
	return receipt, true
}

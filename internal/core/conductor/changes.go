package conductor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

// StepsIn returns a sim time in steps, rounded up.
func StepsIn(sec float64, rate steadyclock.Rate) int64 {
	// 0.1 s at 120 Hz is 12 steps, though the product is a hair more.
	return int64(math.Ceil(sec * rate.Float() * (1 - 1e-14)))
}

// orderFor turns a command into changes of sim time, or says why it cannot be carried out.
func (c *Conductor) orderFor(cmd Command) (*order, error) {
	if err := cmd.check(); err != nil {
		return nil, err
	}
	state := c.expected()
	if state.Ended && cmd.Verb != Stop {
		return nil, errors.New("the rig is stopping")
	}
	switch cmd.Verb {
	case Pause:
		return orderOf(simtime.Change{Kind: simtime.SetPaused, Paused: true}), nil
	case Stop:
		return orderOf(simtime.Change{Kind: simtime.End}), nil
	case Step:
		if !state.Stopped() {
			return nil, errors.New("sim time is not paused: pause it first")
		}
		return orderOf(simtime.Change{Kind: simtime.Step, Steps: int64(cmd.Number)}), nil
	case Speed:
		cfg := c.env.TM.Config()
		cfg.SpeedUp = cmd.Number
		return speedOrder(cmd.Number), cfg.Validate()
	case Reset:
		start := cmp.Or(StepsIn(cmd.Number, c.grid().Rate), c.begin)
		return orderOf(simtime.Change{Kind: simtime.Reset, Steps: start}), nil
	case Rewind:
		return c.rewindOrder(cmd, state)
	case Date:
		return orderOf(simtime.Change{Kind: simtime.SetDate, Date: steadyclock.Instant(cmd.Instant.UnixNano())}), nil
	}
	return c.resume(cmd, state)
}

// speedOrder leaves the speed itself to submit, as the timescale may change in the same write.
func speedOrder(speedUp float64) *order {
	o := orderOf(simtime.Change{Kind: simtime.SetSpeed})
	o.speedUp = speedUp
	return o
}

func (c *Conductor) resume(cmd Command, state simtime.State) (*order, error) {
	var changes []simtime.Change
	switch lost := c.group.View().Lost; {
	case cmd.Without == "":
	case slices.Contains(lost, cmd.Without):
		changes = append(changes, simtime.Change{Kind: simtime.Without, Name: cmd.Without})
	case len(lost) == 0:
		return nil, errors.New("no member or model is lost")
	default:
		return nil, fmt.Errorf("sim time holds for %q, and not for %.64q", strings.Join(lost, ", "), cmd.Without)
	}
	if cmd.Number > 0 || state.PauseAt != 0 {
		change, err := c.planPause(cmd.Number, state)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	if cmd.Instant.IsZero() && cmd.Delay == 0 {
		return orderOf(append(changes, simtime.Change{Kind: simtime.SetPaused})...), nil
	}
	change, err := c.planResume(cmd.Instant, cmd.Delay, state)
	return orderOf(append(changes, change)...), err
}

// planPause plans a pause at a sim time. 0 cancels the plan.
func (c *Conductor) planPause(sec float64, state simtime.State) (simtime.Change, error) {
	rate := c.grid().Rate
	change := simtime.Change{Kind: simtime.PauseAt, Steps: StepsIn(sec, rate)}
	switch {
	case !c.onGrid():
		return change, errors.New("a planned pause needs the grid policy, whose steps are on ticks")
	case sec > 0 && change.Steps <= state.At.Steps:
		return change, fmt.Errorf("sim time is at %.3f s, and cannot run until %g s", state.At.Seconds(rate), sec)
	}
	return change, nil
}

// planResume plans the end of a pause, on the first tick at or after a time or a delay.
func (c *Conductor) planResume(at time.Time, delay time.Duration, state simtime.State) (simtime.Change, error) {
	now, view := c.env.Clock.Now(), c.group.View()
	instant := now.Add(delay)
	if !at.IsZero() {
		instant = steadyclock.Instant(at.UnixNano())
	}
	change := simtime.Change{Kind: simtime.ResumeAt, Tick: c.grid().TickAt(instant-1) + 1 + view.Shift}
	switch {
	case !c.onGrid():
		return change, errors.New("a planned resume needs the grid policy, whose steps are on ticks")
	case !state.Paused:
		return change, errors.New("sim time is not paused, so there is no start to plan")
	case instant <= now:
		return change, fmt.Errorf("that time has passed: the rig's clock reads %s", now.Time().UTC().Format(clockLayout))
	case change.Tick < state.Tick && view.Delay > 0:
		return change, fmt.Errorf("that time is too soon: every member must hear of it, which takes %.2f s",
			c.grid().Rate.Seconds(int64(view.Delay)))
	}
	return change, nil
}

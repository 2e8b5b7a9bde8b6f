package clockprops

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/props"
)

// Update writes the settings that change alters in the tree's Config, and no others.
// change must leave no zero value that stands for a default, and gets a speed-up of 0 as a pause.
func (c *Clocks) Update(change func(*config)) error {
	before := c.settings.config(props.Pending{})
	heldBySpeed := before.SpeedUp == 0
	if heldBySpeed {
		before.SpeedUp = 1
	}
	after := before
	change(&after)
	if err := after.Validate(); err != nil {
		return err
	}
	// The one hold must become the other, or ending the pause would leave the speed-up at 0.
	release := heldBySpeed && (after.Paused != before.Paused || after.SpeedUp != before.SpeedUp)
	var writes []props.Write
	old := writesOf(before)
	for i, w := range writesOf(after) {
		if w != old[i] || release && (w.Path == SpeedUp || w.Path == Freeze) {
			writes = append(writes, w)
		}
	}
	return c.tree.Apply(writes...)
}

// writesOf is the inverse of settings.config.
func writesOf(c config) []props.Write {
	const grid, policy = "/sim/time/grid/", "/sim/time/policy/"
	return []props.Write{
		write(ModelHz, c.ModelRate.String()),
		write(ThrottleHz, c.FrameRate.String()),
		write(FrameOffset, units.Millis(c.Offset)),
		write(MPOffset, units.Seconds(c.MPOffset)),
		write("/sim/max-simtime-per-frame", units.Seconds(max(0, c.MaxDt))),
		write(grid+"wait", c.Wait.String()),
		write(grid+"late-window-ms", units.Millis(c.LateWindow)),
		write(grid+"max-skips", c.MaxSkips),
		write(SpeedUp, c.SpeedUp),
		write(Freeze, c.Paused),
		write(Timescale, c.Timescale),
		write("/sim/time/game/time-modifier", c.TimeModifier),
		write(StopTime, c.StopTime),
		write(Menu, c.Menu),
		write(Policy, c.Policy.Kind.String()),
		write(policy+"rate-hz", c.Policy.Rate.String()),
		write(policy+"step-ms", units.Millis(c.Policy.Step)),
		write(policy+"max-step-ms", units.Millis(c.Policy.MaxStep)),
		write(policy+"max-steps", c.Policy.MaxSteps),
		write(policy+"max-frame-rate-hz", c.Policy.MaxFrameRate.String()),
		write(policy+"slow-margin-ms", units.Millis(c.Policy.SlowMargin)),
		write(policy+"max-drops", c.Policy.MaxDrops),
	}
}

func write[T props.Scalar](path string, value T) props.Write {
	return props.Write{Path: path, Value: props.Of(value)}
}

package conductor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

const keptReceipts = 32

// show puts the timeline's pause and speed-up in the tree, and hands them to the game clocks.
// A command shows at once, and a planned pause or resume when it happens.
func (c *Conductor) show() {
	state := c.stateAt(max(c.group.Now(), c.state.Tick, c.group.View().Timeline.Last().Commanded))
	if c.scaled(c.speedUp) != state.Speed && c.Shared() {
		c.speedUp = state.Speed.Float() // Another member has set it.
	}
	c.shownPaused = state.Paused
	if paused := props.Of(state.Paused); c.freeze.Value() != paused {
		c.freeze.Publish(paused)
	}
	if speedUp := props.Of(c.speedUp); c.shownSpeedUp.Value() != speedUp {
		c.shownSpeedUp.Publish(speedUp)
	}
	paused, speedUp := state.Paused || c.speedUp == 0, cmp.Or(c.speedUp, 1)
	if cfg := c.env.TM.Config(); cfg.Paused != paused || cfg.SpeedUp != speedUp {
		// The speed-up was checked when it was commanded.
		_ = c.env.TM.Update(func(cfg *timemanager.Config) { cfg.Paused, cfg.SpeedUp = paused, speedUp })
	}
}

// showReceipt publishes a receipt that has a label.
func (c *Conductor) showReceipt(receipt Receipt) {
	if receipt.Label == "" {
		return
	}
	c.receipts = append(c.receipts[max(0, len(c.receipts)+1-keptReceipts):], receipt.String())
	c.shownReceipts.Publish(strings.Join(c.receipts, ";"))
}

// showPlans publishes the date of a frame, and what is planned after it.
func (c *Conductor) showPlans(f *timemanager.Frame) {
	c.gmt.Node.Publish(props.Of(f.Date().UTC().Format(gmtLayout)))
	c.warp.Node.Publish(props.Of(int64(f.Date().Sub(f.Instant.Time()).Round(time.Second) / time.Second)))
	c.pauseAt.Node.Publish(props.Of(f.ModelRate.Seconds(c.state.PauseAt)))
	resumeAt := ""
	if c.state.ResumeAt != 0 {
		resumeAt = c.grid().Instant(c.state.ResumeAt - c.group.View().Shift).Time().UTC().Format(clockLayout)
	}
	c.resumeAt.Node.Publish(props.Of(resumeAt))
}

// A poller shows what changes slowly, and logs holds.
type poller struct {
	*Conductor
	// These are from the last poll.
	frame  timemanager.Frame
	holder string
	step   int64
	// said is the holder that the log last named.
	said string
}

func (p *poller) poll() {
	f, ran := p.env.Frames.Newest()
	p.mu.Lock()
	p.started = true
	view := p.group.View()
	holder, lost, step, fast := view.Waiting, cmp.Or(view.Lost...), p.state.At.Steps, p.outlook.Fast
	// What a user has just written stays until it has taken effect.
	pending := p.commanded || view.Timeline.Last().Commanded > p.state.Tick ||
		slices.ContainsFunc(p.orders, func(o *order) bool { return o.tick() == 0 })
	if ran && !pending {
		p.showPlans(&f)
	}
	p.mu.Unlock()
	p.waiting.Publish(holder)
	p.lost.Publish(lost)
	p.showFlatOut(&f, fast)
	p.logHold(holder, step)
}

func (p *poller) showFlatOut(f *timemanager.Frame, fast bool) {
	before := p.frame
	p.frame = *f
	if passed := time.Duration(f.GUI - before.GUI); !fast {
		p.flatOut.Publish(-1)
	} else if passed > 0 {
		p.flatOut.Publish(max(0, float64(f.Sim-before.Sim)) / passed.Seconds())
	}
}

// logHold logs a hold once it has lasted from one poll to the next, and then logs its end.
func (p *poller) logHold(holder string, step int64) {
	lasting := holder == p.holder && step == p.step
	p.holder, p.step = holder, step
	switch {
	case holder == p.said:
	case holder == "":
		p.env.Log.Info().Int64("step", step).Msg("sim time goes on")
		p.said = ""
	case lasting:
		p.env.Log.Info().Str("for", holder).Int64("step", step).Msg("sim time is waiting")
		p.said = holder
	}
}

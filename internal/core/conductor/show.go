package conductor

import (
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

func (c *Conductor) showPaused(paused bool) { c.freeze.Publish(props.Of(paused)) }

// showSpeed leaves a speed-up as its user wrote it, if that rounds to speed.
func (c *Conductor) showSpeed(speed timemanager.Speed) {
	if timemanager.SpeedOf(c.speedUp.Value().Float()) != speed {
		c.speedUp.Publish(props.Of(speed.Float()))
	}
}

// showSettings shows a group's pause and speed in the session's own settings.
func (c *Conductor) showSettings(state simtime.State) {
	// A planned pause or resume is shown when it happens, and a command at once.
	if view := c.view(); len(c.orders) == 0 && view.Timeline.Last().Commanded <= c.state.Tick {
		state = view.Timeline.At(max(c.state.Tick, c.tickAt(c.env.Clock.Now())+view.Shift))
	}
	if paused, speed := c.settings(); paused != state.Paused || speed != state.Speed {
		c.showPaused(state.Paused)
		c.showSpeed(state.Speed)
		c.env.TakeSettings()
	}
}

// showPlans publishes the date of a frame, and what is planned after it.
func (c *Conductor) showPlans(f *timemanager.Frame) {
	c.gmt.Node.Publish(props.Of(f.Date().UTC().Format(gmtLayout)))
	c.warp.Node.Publish(props.Of(int64(f.Date().Sub(f.Instant.Time()).Round(time.Second) / time.Second)))
	c.pauseAt.Node.Publish(props.Of(f.ModelRate.Seconds(c.state.PauseAt)))
	resumeAt := c.state.ResumeAt
	if resumeAt == 0 {
		c.resumeAt.Node.Publish(props.Of(""))
		return
	}
	if view := c.view(); view != nil {
		resumeAt -= view.Shift
	}
	c.resumeAt.Node.Publish(props.Of(c.grid().Instant(resumeAt).Time().UTC().Format(clockLayout)))
}

func (c *Conductor) poll(log *waitLog) {
	f, ran := c.env.Frames.Newest()
	c.mu.Lock()
	c.started = true
	waiting, step, view := c.limit.Waiting, c.state.At.Steps, c.view()
	// What a user has just written stays until it has taken effect.
	pending := view != nil && view.Timeline.Last().Commanded > c.state.Tick
	for _, o := range c.orders {
		pending = pending || o.tick == 0
	}
	if ran && !pending {
		c.showPlans(&f)
	}
	c.mu.Unlock()
	if view != nil {
		waiting = view.Waiting
	}
	c.waiting.Publish(waiting)
	log.note(c.env.Log, waiting, step)
}

// A waitLog logs a hold once it has lasted from one poll to the next, and then logs its end.
type waitLog struct {
	waiting, said string
	step          int64
}

func (w *waitLog) note(log zerolog.Logger, waiting string, step int64) {
	lasting := waiting == w.waiting && step == w.step
	w.waiting, w.step = waiting, step
	switch {
	case waiting == w.said:
	case waiting == "":
		log.Info().Int64("step", step).Msg("sim time goes on")
		w.said = ""
	case lasting:
		log.Info().Str("for", waiting).Int64("step", step).Msg("sim time is waiting")
		w.said = waiting
	}
}

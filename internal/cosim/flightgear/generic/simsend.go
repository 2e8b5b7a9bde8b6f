package generic

import (
	"fmt"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A stepCadence picks the steps of a run that have one of a channel's beats.
type stepCadence struct {
	rate, model steadyclock.Rate
	// origin is the run's first step, which has beat 0.
	origin int64
}

func (c *stepCadence) hasBeat(step int64) bool {
	steps := step - c.origin
	return steps == 0 || beatsBySteps(c.rate, c.model, steps) > beatsBySteps(c.rate, c.model, steps-1)
}

// A stepOutput is an outgoing --sim-generic. It sends the signals as a step opens.
type stepOutput struct {
	stepCadence
	link
	outlet  outlet.Outlet
	sources []func(stepper.Moment) props.Value
	// sequence counts this run's records, the last of which was for lastStep.
	sequence, lastStep int64
	begun              bool
	values             []props.Value
	buffer             []byte
}

func sendOnSteps(env *feature.Env, st *stepper.Stepper, c link) (err error) {
	o := &stepOutput{
		stepCadence: stepCadence{rate: c.rate, model: st.Rate()}, link: c, values: make([]props.Value, len(c.chunks)),
	}
	for i := range c.chunks {
		source, err := o.sourceOf(env, st, &c.chunks[i])
		if err != nil {
			return fmt.Errorf("%s: %w", c.name(), err)
		}
		o.sources = append(o.sources, source)
	}
	if o.outlet, err = openOutlet(env, c); err != nil {
		return err
	}
	st.AfterEnd(func() error { return closeOutlet(o.outlet, c, o.begun) })
	// With no frame rate, the caveat leaves frames out: every step has its own sim time.
	if caveat := channel.Caveat(c.rate, timemanager.Config{ModelRate: st.Rate()}); caveat != "" {
		env.Log.Warn().Str("link", c.name()).Msg(caveat)
	}
	st.Tap(stepper.Tap{Name: "the channel " + c.name(), Opened: o.send})
	return nil
}

// sourceOf takes sim time from the step. The tree has a frame's, which may be many steps ahead.
func (o *stepOutput) sourceOf(
	env *feature.Env, st *stepper.Stepper, c *chunk,
) (func(stepper.Moment) props.Value, error) {
	switch c.path {
	case "":
		constant := props.Untyped(c.constant)
		return func(stepper.Moment) props.Value { return constant }, nil
	case "/sim/time/elapsed-sec":
		return func(m stepper.Moment) props.Value { return props.Of(m.Sim) }, nil
	case "/sim/time/channel/sequence":
		return func(stepper.Moment) props.Value { return props.Of(o.sequence) }, nil
	case "/sim/time/channel/dt-sec", "/sim/time/channel/sim-dt-sec":
		return func(m stepper.Moment) props.Value { return props.Of(o.model.Seconds(m.Step - o.lastStep)) }, nil
	}
	b, err := bind(env, c.path)
	if err != nil {
		return nil, err
	}
	n := b.node.Load()
	if n == nil {
		// It is in one of the session's own tables, whose rows appear later.
		return func(stepper.Moment) (v props.Value) {
			if n := b.node.Load(); n != nil {
				v = n.Value()
			}
			return v
		}, nil
	}
	signal, err := st.Signal(n)
	return func(stepper.Moment) props.Value { return signal.Value() }, err
}

// send makes the step wait for a file that cannot keep up.
func (o *stepOutput) send(m stepper.Moment) bool {
	if m.Starting {
		o.origin, o.lastStep, o.sequence = m.Step, m.Step, 0
		return true
	}
	if !o.hasBeat(m.Step) {
		return true
	}
	if outlet.Crowded(o.outlet) {
		return false
	}
	if !o.begun && o.preamble != "" {
		o.outlet.Send([]byte(o.preamble))
	}
	for i, get := range o.sources {
		o.values[i] = get(m)
	}
	o.buffer = o.appendRecord(o.buffer[:0], o.values)
	o.outlet.Send(o.buffer)
	o.begun, o.lastStep = true, m.Step
	o.sequence++
	return true
}

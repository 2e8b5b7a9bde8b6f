package jsbsim

import (
	"context"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// probeEvery is how often an idle connection is checked.
	probeEvery = 200 * time.Millisecond

	silentAfter = 2 * time.Second
	silent      = "it has not answered a step for over 2 s"
)

// A flight is one JSBSim process as a [stepper.Prompt] model.
type flight struct {
	*driver
	m *model
	// probes has the idle connection checked. probed is JSBSim's frame at the last of them.
	probes <-chan time.Time
	probed int64
}

// Start needs a JSBSim that has had no step.
func (f *flight) Start(context.Context, *stepper.Grant) error {
	if f.steps.Load() > 0 {
		return errReset
	}
	return nil
}

func (f *flight) Initialize(context.Context, *stepper.Grant) ([]props.Value, error) {
	return f.m.outputs, nil
}

func (f *flight) Ask(g *stepper.Grant) {
	if f.steps.Load() == 0 {
		f.first.Store(g.Step)
	}
	f.health.Sent.Add(1)
	f.asking.Store(true)
	f.m.ask(g.Inputs)
}

func (f *flight) Answered() bool { return f.m.answered() }

func (f *flight) Step(_ context.Context, g *stepper.Grant) ([]props.Value, error) {
	err := f.m.step()
	f.asking.Store(false)
	for _, i := range f.m.refused {
		f.health.Dropped.Add(1)
		f.stepper.Refused(fmt.Errorf("--jsbsim-set %s=%s: refused %.80q: not a finite number",
			f.set[i], f.role.Inputs[i].Node.Path(), g.Inputs[i].String()))
	}
	if err != nil {
		return nil, err
	}
	f.steps.Add(1)
	f.health.Received.Add(1)
	return f.m.outputs, nil
}

// End holds JSBSim, and reads its last state.
func (f *flight) End(context.Context, *stepper.Grant) ([]props.Value, error) {
	if err := f.m.finish(); err != nil {
		return nil, err
	}
	f.held = true
	event := f.env.Log.Info().Int64("steps", f.steps.Load()).Int64("frame", f.m.frame)
	for i, port := range f.role.Outputs {
		event.Str(port.Node.Path(), f.m.outputs[i].String())
	}
	event.Msg("JSBSim is held")
	return f.m.outputs, nil
}

func (f *flight) Idle(ctx context.Context, wake <-chan struct{}) (err error) {
	select {
	case <-wake:
	case <-ctx.Done():
		err = ctx.Err()
	case <-f.probes:
		if f.probed == f.m.frame {
			err = f.m.probe()
		}
		f.probed = f.m.frame
	}
	return err
}

// silenceWatch returns a poll that shows the link as down while JSBSim hangs in a step.
func (d *driver) silenceWatch() func() {
	var sent int64
	var silence time.Duration
	return func() {
		silence += feature.PollPeriod
		if now := d.health.Sent.Load(); now != sent || !d.asking.Load() {
			sent, silence = now, 0
		}
		switch state, why := d.health.State(); {
		case silence >= silentAfter && state == outlet.Up:
			d.health.Set(outlet.Down, silent)
		case silence == 0 && why == silent:
			d.health.Set(outlet.Up, "")
		}
	}
}

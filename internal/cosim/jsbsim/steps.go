package jsbsim

import (
	"context"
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

// run steps JSBSim until a reset, or until the session ends and JSBSim is held.
func (d *driver) run(ending context.Context, m *model) error {
	var g stepper.Grant
	probes := time.NewTicker(probeEvery)
	defer probes.Stop()
	for probed := int64(-1); ending.Err() == nil; {
		var err error
		switch d.participant.Take(&g) {
		case stepper.Granted:
			err = d.step(m, &g)
		case stepper.Reset:
			d.stepped = false
			if d.steps.Load() > 0 {
				return errReset
			}
			d.arrive(m)
		case stepper.Ended:
			return d.finish(m)
		case stepper.Nothing:
			select {
			case <-d.participant.Bell():
			case <-ending.Done():
			case <-probes.C:
				if probed == m.frame {
					err = m.probe()
				}
				probed = m.frame
			}
		}
		if err != nil {
			return err
		}
	}
	return errGivenUp
}

func (d *driver) step(m *model, g *stepper.Grant) error {
	if d.steps.Load() == 0 {
		d.first.Store(g.Step)
	}
	d.stepped = true
	d.health.Sent.Add(1)
	d.asking.Store(true)
	refused, err := m.step(g.Inputs)
	d.asking.Store(false)
	d.health.Dropped.Add(refused)
	if err != nil {
		return err
	}
	d.steps.Add(1)
	d.health.Received.Add(1)
	if d.participant.Answer(g.Step, m.outputs) != nil {
		// The tree refused an output, but the step is done all the same.
		d.health.Malformed.Add(1)
		clear(m.outputs)
		return d.participant.Answer(g.Step, m.outputs)
	}
	return nil
}

func (d *driver) finish(m *model) error {
	if err := m.finish(); err != nil {
		return err
	}
	d.held = true
	d.show(m)
	event := d.env.Log.Info().Int64("steps", d.steps.Load()).Int64("frame", m.frame)
	for i, node := range d.role.Outputs {
		event.Str(node.Path(), m.outputs[i].String())
	}
	event.Msg("JSBSim is held")
	d.participant.Leave()
	return nil
}

// show writes the state of a held JSBSim to the tree.
func (d *driver) show(m *model) {
	for i, node := range d.role.Outputs {
		if m.outputs[i].Type() != props.None && node.Set(m.outputs[i]) != nil {
			d.health.Malformed.Add(1)
		}
	}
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

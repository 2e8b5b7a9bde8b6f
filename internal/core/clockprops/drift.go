package clockprops

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// drift publishes steady time minus wall time, on request and continuously.
type drift struct {
	compute           props.Handle[bool]
	reading, now, ppm props.Handle[float64]
	steps             props.Handle[int64]
}

func declareDrift(tree *props.Tree) *drift {
	return &drift{
		compute: props.Declare[bool](tree, props.Spec{
			Path: "/sim/time/compute-clock-drift", Access: props.Live,
			Meaning: "Write true for one reading of drift; resets itself",
		}),
		reading: props.Declare[float64](tree,
			props.Spec{Path: "/sim/time/steady-clock-drift-ms", Unit: "ms",
				Meaning: "That reading: steady time minus wall time"}),
		now: props.Declare[float64](tree,
			props.Spec{Path: "/sim/time/grid/drift-ms", Unit: "ms", Meaning: "Drift, renewed four times a second"}),
		ppm: props.Declare[float64](tree,
			props.Spec{Path: "/sim/time/grid/drift-ppm", Unit: "ppm",
				Meaning: "Its rate over the last 5 to 10 s, without steps"}),
		steps: props.Declare[int64](tree,
			props.Spec{Path: "/sim/time/grid/wall-steps",
				Meaning: "Steps of the wall clock, and suspends, seen so far"}),
	}
}

func (d *drift) start(env *feature.Env) {
	answer := func() {
		if d.compute.Get() {
			d.reading.Publish(units.Millis(env.Clock.ReadClosely().Drift()))
			d.compute.Node.Publish(props.Of(false))
		}
	}
	env.Tree.OnCommit(answer, d.compute.Node)
	answer()

	var meter steadyclock.DriftMeter
	meter.Observe(env.Clock.ReadClosely())
	env.OnPoll(func() {
		now := env.Clock.ReadClosely()
		ppm, step := meter.Observe(now)
		d.now.Publish(units.Millis(now.Drift()))
		d.ppm.Publish(ppm)
		if step != 0 {
			d.steps.Publish(d.steps.Get() + 1)
			env.Log.Warn().Float64("step_ms", units.Millis(step)).Float64("drift_ms", units.Millis(now.Drift())).
				Msg("the wall clock was stepped, or the machine was suspended; the steady clock did not follow")
		}
	})
}

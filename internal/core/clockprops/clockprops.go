// Package clockprops ties a TimeManager to a property tree: its settings follow the
// tree, and its frames appear there.
package clockprops

import (
	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// Clocks is the declarations that every session has.
type Clocks struct {
	tree               *props.Tree
	settings           *settings
	frames             *props.Stream[timemanager.Frame]
	drift              *drift
	tics               *tics
	links              *feature.Links
	warmUp             props.Handle[bool]
	errorMS, errorRate props.Handle[float64]
}

// Declare declares the clocks' settings and outputs.
func Declare(tree *props.Tree) *Clocks {
	c := &Clocks{tree: tree, settings: declareSettings(tree)}
	props.Declare[int](tree, props.Spec{
		Path: SingleStep, Access: props.Live, Max: 1_000_000, Unit: "steps",
		Meaning: "Write a number to run that many model steps while paused; resets itself",
	})
	c.warmUp = props.Declare[bool](tree, props.Spec{
		Path: "/sim/time/grid/warm-up", Access: props.Live, Default: "true",
		Meaning: "With a UDP output, sends itself a loopback datagram just before each deadline, " +
			"so that the real one leaves sooner",
	})
	c.frames = props.DeclareStream(tree, frameFields()...)
	c.tics = declareTics(tree)
	c.drift = declareDrift(tree)
	c.errorMS = props.Declare[float64](tree, props.Spec{
		Path: "/sim/time/rehearsal/clock-error-ms", Access: props.Startup, Unit: "ms", Min: -1e12, Max: 1e12,
		Flag: "clock-error-ms", Metavar: "MS",
		Meaning: "Put this session's host clock ahead on purpose, to rehearse a rig",
	})
	c.errorRate = props.Declare[float64](tree, props.Spec{
		Path: "/sim/time/rehearsal/clock-error-ppm", Access: props.Startup, Unit: "ppm", Min: -100_000, Max: 100_000,
		Flag: "clock-error-ppm", Metavar: "PPM", Meaning: "Make this session's host clock fast on purpose",
	})
	c.links = feature.DeclareLinks(tree)
	return c
}

// Start returns an Env with a TimeManager that follows the tree. A nil host is
// this machine. With idle set, a throttle of 0 gives a frame on every tick.
func (c *Clocks) Start(host steadyclock.Host, log zerolog.Logger, idle bool) (*feature.Env, error) {
	env := feature.NewEnv(c.links)
	env.Tree, env.Log, env.Frames, env.WarmUp = c.tree, log, c.frames, c.warmUp
	env.Writer = feature.NewWriter(c.tree)
	env.Clock = steadyclock.New(steadyclock.Config{
		Host: host, ErrorOffset: units.FromMillis(c.errorMS.Get()), ErrorPPM: c.errorRate.Get(),
	})
	var err error
	if env.TM, err = c.settings.start(env, idle); err != nil {
		return nil, feature.BadInput(err)
	}
	env.TM.Every(steadyclock.Rate{}, c.frames.Publish)

	c.drift.start(env)
	c.tics.start(env)
	return env, nil
}

package clockprops

import (
	"errors"
	"math"
	"strconv"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

// Settings that other features read, write or guard.
const (
	ModelHz      = "/sim/model-hz"
	ThrottleHz   = "/sim/frame-rate-throttle-hz"
	SpeedUp      = "/sim/speed-up"
	Freeze       = "/sim/freeze/clock"
	FreezeMaster = "/sim/freeze/master"
	SingleStep   = "/sim/time/single-step"
	FrameOffset  = "/sim/time/frame-time-offset-ms"
	MPOffset     = "/sim/time/mp-clock-offset-sec"
	Wait         = "/sim/time/grid/wait"
	Policy       = "/sim/time/policy/name"
	Timescale    = "/sim/time/game/timescale"
	StopTime     = "/sim/time/game/stop-time"
	Menu         = "/sim/time/game/menu"
)

// Node returns one of those settings, which must be declared already.
func Node(tree *props.Tree, path string) *props.Node {
	n, err := tree.Find(path)
	if err != nil {
		panic(err) // The path is a constant, so this is a mistake in the order of declarations.
	}
	return n
}

// configVersion is the newest form of config file that this build knows.
const configVersion = 1

type config = timemanager.Config

// settings maps properties to a Config.
type settings struct {
	tree  *props.Tree
	nodes []*props.Node
	apply []func(*config, props.Value)
}

func (s *settings) add(typ props.Type, spec props.Spec, apply func(*config, props.Value)) {
	spec.Type, spec.Access = typ, props.Live
	s.nodes = append(s.nodes, props.Declare[string](s.tree, spec).Node)
	s.apply = append(s.apply, apply)
}

// addRate takes fractions too. A rate is stored as a number, which identifies it.
func (s *settings) addRate(typ props.Type, spec props.Spec, field func(*config) *steadyclock.Rate) {
	spec.Unit = "Hz"
	bounds := spec
	spec.Parse = func(v props.Value) (props.Value, error) {
		rate, err := steadyclock.ParseRate(v.String())
		beyondAnyRate := errors.Is(err, strconv.ErrRange)
		if err != nil && !beyondAnyRate {
			// What telnet prints of a fraction must read back, and so must 100 * 1.1 in floats.
			hz, notNumber := strconv.ParseFloat(v.String(), 64)
			rate = steadyclock.NearestRate(hz)
			near := math.Abs(rate.Float()-hz) <= rate.Float()*1e-15
			if notNumber != nil || !near && props.Of(rate.Float()).Text() != v.String() {
				return v, err
			}
		}
		if beyondAnyRate || rate.Float() < bounds.Min || rate.Float() > bounds.Max {
			return v, errors.New("out of the range " + bounds.Range() + " Hz")
		}
		if hz, den := rate.Fraction(); den == 1 && typ == props.Int {
			return props.Of(int(hz)), nil
		}
		return props.Of(rate.Float()), nil
	}
	s.add(typ, spec, func(c *config, v props.Value) { *field(c) = steadyclock.NearestRate(v.Float()) })
}

func declareSettings(tree *props.Tree) *settings {
	s := &settings{tree: tree}
	s.declareGrid()
	s.declareSpeed()
	s.declarePolicy()
	tree.Guard(func(p props.Pending) error { return s.config(p).Validate() }, s.nodes...)

	props.Declare[int](tree, props.Spec{
		Path: "/sim/time/config-version", Access: props.Startup, Default: "1", Min: 1, Max: configVersion,
		Meaning: "The form of the config file; one from a newer fgtime is refused",
	})
	return s
}

func (s *settings) declareGrid() {
	s.addRate(props.Int, props.Spec{
		Path: ModelHz, Default: "120", Min: 1, Max: 10_000, Flag: "model-hz", Metavar: "RATE",
		Meaning: "Ticks a second: 120, 59.94 or 60000/1001; a double when not whole",
	}, func(c *config) *steadyclock.Rate { return &c.ModelRate })
	s.addRate(props.Double, props.Spec{
		Path: ThrottleHz, Default: "60", Max: 100_000, Flag: "throttle-hz", Metavar: "RATE",
		Meaning: "Frames a second, snapped to the grid; 0 is off",
	}, func(c *config) *steadyclock.Rate { return &c.FrameRate })
	s.add(props.Double, props.Spec{
		Path: FrameOffset, Unit: "ms", Min: -1000, Max: 1000, Flag: "offset-ms", Metavar: "MS",
		Meaning: "Moves this session's grid later",
	}, func(c *config, v props.Value) { c.Offset = units.FromMillis(v.Float()) })
	s.add(props.Double, props.Spec{
		Path: MPOffset, Aliases: []string{"/sim/time/mp-clock-offset_sec"}, Unit: "s", Min: -3e9, Max: 3e9,
		Meaning: "Added to the MP clock",
	}, func(c *config, v props.Value) { c.MPOffset = units.FromSeconds(v.Float()) })
	s.add(props.Double, props.Spec{
		Path: "/sim/max-simtime-per-frame", Default: "1", Unit: "s", Max: 86_400,
		Meaning: "Caps one frame's dt, at no less than a step; 0 is no cap",
	}, func(c *config, v props.Value) {
		if c.MaxDt = units.FromSeconds(v.Float()); c.MaxDt == 0 {
			c.MaxDt = timemanager.NoCap
		}
	})
	s.add(props.String, props.Spec{
		Path: Wait, Default: "balanced", Choices: []string{"eco", "balanced", "spin"}, Flag: "wait",
		Metavar: "MODE",
		Meaning: "How frames and steps wait: eco never spins or polls, spin never sleeps",
	}, func(c *config, v props.Value) { c.Wait, _ = throttle.ParseMode(v.String()) })
	s.add(props.Double, props.Spec{
		Path: "/sim/time/grid/late-window-ms", Unit: "ms", Max: 60_000, Flag: "late-window-ms", Metavar: "MS",
		Meaning: "Skips a frame that would start later than this; 0 is off",
	}, func(c *config, v props.Value) { c.LateWindow = units.FromMillis(v.Float()) })
	s.add(props.Int, props.Spec{
		Path: "/sim/time/grid/max-skips", Default: "3", Min: 1, Max: 1000,
		Meaning: "Frames in a row that the late window may skip",
	}, func(c *config, v props.Value) { c.MaxSkips = int(v.Int()) })
}

func (s *settings) declareSpeed() {
	s.add(props.Double, props.Spec{
		Path: SpeedUp, Default: "1", Max: 1000, Meaning: "Sim time per real time; 0 holds it",
	}, func(c *config, v props.Value) { c.SpeedUp, c.Paused = v.Float(), c.Paused || v.Float() == 0 })
	s.add(props.Bool, props.Spec{
		Path: Freeze, Meaning: "Pauses sim time",
	}, func(c *config, v props.Value) { c.Paused = c.Paused || v.Bool() })
	props.Declare[bool](s.tree, props.Spec{
		Path: FreezeMaster, Access: props.Live,
		Meaning: "Toggled with the clock by telnet's run pause; as in FlightGear, it holds no clock",
	})
	for _, name := range []string{"position", "fuel"} {
		props.Declare[bool](s.tree,
			props.Spec{Path: "/sim/freeze/" + name, Access: props.Live,
				Meaning: "For FlightGear's scripts and your model; it holds no clock"})
	}
	props.Declare[int](s.tree,
		props.Spec{Path: "/sim/freeze/replay-state", Access: props.Live,
			Meaning: "For FlightGear's scripts and your model; it holds no clock"})
	s.add(props.Double, props.Spec{
		Path: Timescale, Default: "1", Min: 0.01, Max: 100,
		Meaning: "More steps of the same length; multiplies speed-up",
	}, func(c *config, v props.Value) { c.Timescale = v.Float() })
	s.add(props.Double, props.Spec{
		Path: "/sim/time/game/time-modifier", Default: "1", Min: 0.01, Max: 100,
		Meaning: "As many steps, each longer; not for the grid policy",
	}, func(c *config, v props.Value) { c.TimeModifier = v.Float() })
	s.add(props.Bool, props.Spec{
		Path: StopTime, Meaning: "No steps, but the loop's Stopped callback runs in their place",
	}, func(c *config, v props.Value) { c.StopTime = v.Bool() })
	s.add(props.Bool, props.Spec{
		Path: Menu, Meaning: "Holds sim time and the play timer",
	}, func(c *config, v props.Value) { c.Menu = v.Bool() })
}

func (s *settings) declarePolicy() {
	const at = "/sim/time/policy/"
	s.add(props.String, props.Spec{
		Path: Policy, Default: "grid", Choices: []string{"grid", "capped", "uncapped", "fixed", "variable"},
		Flag: "policy", Metavar: "NAME",
		Meaning: "How elapsed time becomes model steps",
	}, func(c *config, v props.Value) { c.Policy.Kind, _ = timemanager.ParsePolicyKind(v.String()) })
	s.addRate(props.Double, props.Spec{
		Path: at + "rate-hz", Default: "60", Min: 1, Max: 10_000,
		Meaning: "Async tics a second, and the target of fixed and variable",
	}, func(c *config) *steadyclock.Rate { return &c.Policy.Rate })
	s.add(props.Int, props.Spec{
		Path: at + "step-ms", Default: "16", Unit: "ms", Min: 1, Max: 1000, Meaning: "A capped step",
	}, func(c *config, v props.Value) { c.Policy.Step = units.FromMillis(v.Float()) })
	s.add(props.Int, props.Spec{
		Path: at + "max-step-ms", Default: "17", Unit: "ms", Min: 1, Max: 1000, Meaning: "The longest uncapped step",
	}, func(c *config, v props.Value) { c.Policy.MaxStep = units.FromMillis(v.Float()) })
	s.add(props.Int, props.Spec{
		Path: at + "max-steps", Default: "10", Min: 1, Max: 1000,
		Meaning: "Steps in a capped, uncapped or fixed frame; the rest is dropped",
	}, func(c *config, v props.Value) { c.Policy.MaxSteps = int(v.Int()) })
	s.addRate(props.Double, props.Spec{
		Path: at + "max-frame-rate-hz", Default: "300", Min: 1, Max: 10_000, Meaning: "The highest uncapped frame rate",
	}, func(c *config) *steadyclock.Rate { return &c.Policy.MaxFrameRate })
	s.add(props.Double, props.Spec{
		Path: at + "slow-margin-ms", Default: "3", Unit: "ms", Min: 0.001, Max: 1000,
		Meaning: "How far over its target a fixed or variable frame must go to be slow",
	}, func(c *config, v props.Value) { c.Policy.SlowMargin = units.FromMillis(v.Float()) })
	s.add(props.Int, props.Spec{
		Path: at + "max-drops", Default: "5", Min: 1, Max: 1000,
		Meaning: "Renders in a row that fixed and variable may drop",
	}, func(c *config, v props.Value) { c.Policy.MaxDrops = int(v.Int()) })
}

func (s *settings) config(p props.Pending) config {
	var c config
	for i, n := range s.nodes {
		s.apply[i](&c, p.Value(n))
	}
	return c
}

// start returns a TimeManager that takes up every later write, except to the pause and the speed-up.
// Those are commands for the conductor.
func (s *settings) start(env *feature.Env, idle bool) (*timemanager.TimeManager, error) {
	var told [2]steadyclock.Rate
	current := func() config {
		c := s.config(props.Pending{})
		c.Clock = env.Clock
		if rates := [2]steadyclock.Rate{c.ModelRate, c.FrameRate}; rates != told {
			told = rates
			if got := throttle.Snap(c.ModelRate, c.FrameRate).Hz(c.ModelRate); got != c.FrameRate.Float() {
				env.Log.Warn().Stringer("requested_hz", c.FrameRate).Float64("effective_hz", got).
					Stringer("model_hz", c.ModelRate).Msg("frame rate snapped to the grid; see fgtime rates")
			}
		}
		pacesItself := c.Policy.Kind == timemanager.Capped || c.Policy.Kind == timemanager.Uncapped
		if idle && c.FrameRate.IsZero() && !pacesItself {
			c.FrameRate = c.ModelRate
		}
		return c
	}
	tm, err := timemanager.New(current())
	if err != nil {
		return nil, err
	}
	s.tree.OnCommit(func() {
		_ = tm.Update(func(c *config) { // The guard has validated it.
			paused, speedUp := c.Paused, c.SpeedUp
			*c = current()
			c.Paused, c.SpeedUp = paused, speedUp
		})
	}, s.nodes...)
	return tm, nil
}

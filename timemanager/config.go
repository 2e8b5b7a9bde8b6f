package timemanager

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

// NoCap as [Config.MaxDt] lets a frame's dt be as long as the frame was.
const NoCap time.Duration = -1

// Config holds a [TimeManager]'s settings. Every zero value is a usable default.
// All but Clock can be changed by [TimeManager.Update], and take hold on the
// next frame.
type Config struct {
	// Clock is the steady clock; nil starts one on this machine's time.
	Clock *steadyclock.Clock
	// ModelRate is the number of ticks a second, from 1 to 10,000; 0 means 120.
	ModelRate steadyclock.Rate
	// FrameRate is snapped to the grid by [throttle.Snap]. With 0 frames do not
	// wait, and the caller paces them.
	FrameRate steadyclock.Rate
	// Offset moves the grid later, by up to a second either way.
	Offset time.Duration
	// MPOffset is added to the MP clock.
	MPOffset time.Duration
	// MaxDt caps one frame's dt, at no less than one step. 0 means a second.
	MaxDt time.Duration
	// Wait is how the throttle waits.
	Wait throttle.Mode
	// LateWindow, if positive, skips a frame that would start later than that.
	LateWindow time.Duration
	// MaxSkips is how many frames in a row LateWindow may skip; 0 means 3.
	MaxSkips int

	// SpeedUp is sim time per real time, up to 1000. 0 means 1, in Update too, although
	// the property /sim/speed-up holds sim time at 0. To hold it here, set Paused.
	SpeedUp float64
	// Paused freezes sim time. The steady and MP clocks go on.
	Paused bool

	// Policy turns elapsed time into model steps.
	Policy Policy
	// Timescale gives more steps of the same length, from 0.01 to 100; 0 means 1.
	// It multiplies SpeedUp.
	Timescale float64
	// TimeModifier gives as many steps, each longer, from 0.01 to 100; 0 means 1.
	// The Grid policy refuses it, since its step is the grid's.
	TimeModifier float64
	// StopTime freezes sim time, but counts the steps in [Frame.StoppedSteps].
	StopTime bool
	// Menu freezes sim time and the play timer.
	Menu bool
}

// withDefaults returns c with its zero values filled in.
func (c Config) withDefaults() Config {
	c.ModelRate = cmp.Or(c.ModelRate, steadyclock.Hz(120))
	c.MaxDt = cmp.Or(c.MaxDt, time.Second)
	c.MaxSkips = cmp.Or(c.MaxSkips, 3)
	c.SpeedUp = cmp.Or(c.SpeedUp, 1)
	c.Timescale = cmp.Or(c.Timescale, 1)
	c.TimeModifier = cmp.Or(c.TimeModifier, 1)
	c.Policy = c.Policy.withDefaults()
	return c
}

// MaxSteps returns the most ticks that count in one frame's dt.
func (c Config) MaxSteps() int64 {
	if c.ModelRate.IsZero() || c.MaxDt == 0 {
		c = c.withDefaults()
	}
	if c.MaxDt == NoCap {
		return 1 << 62
	}
	// One more nanosecond lets 1/30 s, which a Duration cuts short, hold 4 steps of 1/120 s.
	return max(1, int64(steadyclock.Grid{Rate: c.ModelRate}.TickAt(steadyclock.Instant(c.MaxDt+1))))
}

// Validate reports every setting that [New] or [TimeManager.Update] would refuse.
func (c Config) Validate() error {
	const year = 366 * 24 * time.Hour
	c = c.withDefaults()
	var modifier error
	if c.Policy.Kind == Grid && c.TimeModifier != 1 {
		modifier = errors.New(
			"the grid policy takes no time modifier, as its step is exactly one tick: choose another policy")
	}
	var standstill error
	if speed := c.SpeedUp * c.Timescale; speed > 0 && SpeedOf(speed) == 0 {
		standstill = fmt.Errorf("a speed-up of %g would round to 0 and stop sim time: the least is 1e-09", speed)
	}
	return errors.Join(
		within("ModelRate", c.ModelRate.Float(), 1, 10_000),
		within("Offset", c.Offset, -time.Second, time.Second),
		within("MPOffset", c.MPOffset, -100*year, 100*year),
		within("MaxDt", c.MaxDt, NoCap, year),
		within("Wait", c.Wait, throttle.Balanced, throttle.Spin),
		within("LateWindow", c.LateWindow, 0, time.Minute),
		within("MaxSkips", c.MaxSkips, 1, 1000),
		within("SpeedUp", c.SpeedUp, 0, 1000),
		within("Timescale", c.Timescale, 0.01, 100),
		within("TimeModifier", c.TimeModifier, 0.01, 100),
		c.Policy.validate(),
		modifier,
		standstill,
	)
}

func within[T cmp.Ordered](name string, v, low, high T) error {
	if v >= low && v <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be from %v to %v", name, v, low, high)
}

// settings is a valid Config with what follows from it worked out, so that the
// frame goroutine only swaps a pointer.
type settings struct {
	Config
	grid     steadyclock.Grid
	stride   throttle.Stride
	step     float64 // seconds
	maxSteps int64
	speed    Speed // SpeedUp times Timescale
	modifier Speed
	ticGrid  steadyclock.Grid
	// A frame longer than slowAfter is a slow one.
	slowAfter time.Duration
}

func newSettings(c Config) (*settings, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	c = c.withDefaults()
	s := &settings{
		Config:   c,
		grid:     steadyclock.Grid{Rate: c.ModelRate, Offset: c.Offset},
		stride:   throttle.Snap(c.ModelRate, c.FrameRate),
		step:     c.ModelRate.Seconds(1),
		maxSteps: c.MaxSteps(),
		speed:    SpeedOf(c.SpeedUp * c.Timescale),
		modifier: SpeedOf(c.TimeModifier),
		ticGrid:  steadyclock.Grid{Rate: c.Policy.Rate, Offset: c.Offset},
	}
	if s.speed != RealTime {
		s.ticGrid.Rate = steadyclock.NearestRate(c.Policy.Rate.Float() * max(s.speed, 1).Float())
	}
	target := max(c.Policy.Rate.Seconds(1), c.ModelRate.Seconds(int64(s.stride)))
	s.slowAfter = time.Duration(target*float64(time.Second)) + c.Policy.SlowMargin
	return s, nil
}

// frozen reports whether no steps are even planned.
func (s *settings) frozen() bool { return s.Paused || s.Menu }

package steadyclock

import (
	"math"
	"time"
)

// maxSteerPPM bounds each of the two corrections of [Clock.Steer], so that a
// steered clock always runs forwards and within 1 % of its host.
const maxSteerPPM = 5000

// A mapping turns one of the host's clocks into steady time. It has an anchor, a
// lasting frequency correction, and a slew that ends by itself.
type mapping struct {
	// Reading.Base is the host's raw or monotonic clock, plus baseOffset, plus any deliberate error.
	raw        bool
	baseOffset Mono

	base     Mono // the anchor, with steady
	steady   Instant
	freq     float64 // a ratio, as is slewRate
	slew     float64 // ns
	slewRate float64
	jumped   time.Duration
}

// source returns the host's clock that the mapping rests on.
func (c *mapping) source(host hostReading) Mono {
	if c.raw {
		return host.raw
	}
	return host.mono
}

func (c *mapping) at(base Mono) Instant {
	passed := base.Sub(c.base)
	if c.freq == 0 && c.slew == 0 {
		return c.steady.Add(passed)
	}
	// One rounding of the sum, so that two negative terms cannot step back.
	return c.steady.Add(passed + time.Duration(math.Round(float64(passed)*c.freq+c.slewed(passed))))
}

func (c *mapping) slewed(passed time.Duration) float64 {
	return math.Copysign(min(float64(max(passed, 0))*c.slewRate, math.Abs(c.slew)), c.slew)
}

// Steer makes the clock run freqPPM faster than [Reading.Base], and
// gain slew on top of that at slewPPM. It replaces any earlier steering and
// causes no jump. A slew that nobody renews ends by itself. Each of the two
// rates is limited to 5000 ppm either way.
func (c *Clock) Steer(freqPPM float64, slew time.Duration, slewPPM float64) {
	c.remap(func(next *mapping) {
		next.freq = steerRatio(freqPPM)
		next.slew = float64(slew)
		next.slewRate = math.Abs(steerRatio(slewPPM))
	})
}

// Jump moves the clock by d at once and drops any unfinished slew. It is the
// only call that can move steady time backwards; [Reading.Jumped] reveals it.
func (c *Clock) Jump(d time.Duration) {
	c.remap(func(next *mapping) {
		next.steady = next.steady.Add(d)
		next.jumped += d
		next.slew = 0
	})
}

// remap starts a new mapping from the present point of the old one.
func (c *Clock) remap(change func(*mapping)) {
	c.steering.Lock()
	defer c.steering.Unlock()
	next := *c.mapping.Load()
	now := c.Read()
	next.base, next.steady = now.Base, now.Steady
	change(&next)
	c.mapping.Store(&next)
}

func steerRatio(ppm float64) float64 {
	if math.IsNaN(ppm) {
		return 0
	}
	return max(-maxSteerPPM, min(ppm, maxSteerPPM)) / 1e6
}

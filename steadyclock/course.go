package steadyclock

import (
	"math"
	"time"
)

// A Course is how a [Clock] will run until it is next steered. Another process can
// compute steady time from it.
type Course struct {
	// Host is a reading of the [Host], with no deliberate error: of its raw clock if
	// Raw is set, and otherwise of its monotonic clock. Steady is the time then.
	Raw    bool
	Host   Mono
	Steady Instant
	// Steady time runs SlewRate times as fast as that clock for SlewFor, and then Rate times.
	SlewFor        time.Duration
	SlewRate, Rate float64
	// Jumped is as in [Reading].
	Jumped time.Duration
}

// Course returns the clock's course from now on.
func (c *Clock) Course() Course {
	m := c.mapping.Load()
	course := Course{Raw: m.raw, Jumped: m.jumped}
	if m.raw {
		course.Host = c.rawHost.Raw()
	} else {
		_, course.Host = c.cfg.Host.Now()
	}
	base := course.Host + m.baseOffset
	base += c.gained(base)
	course.Steady = m.at(base)

	baseRate := 1 + c.cfg.ErrorPPM/1e6
	course.Rate = baseRate * (1 + m.freq)
	course.SlewRate = course.Rate
	if left := m.slew - m.slewed(base.Sub(m.base)); left != 0 && m.slewRate > 0 {
		const longest = float64(365 * 24 * time.Hour)
		course.SlewRate += baseRate * math.Copysign(m.slewRate, left)
		course.SlewFor = time.Duration(min(math.Abs(left)/m.slewRate/baseRate, longest))
	}
	return course
}

package steadyclock

import "time"

const (
	// driftWindow is the least span over which the rate of drift is measured.
	driftWindow = 5 * time.Second
	// A time daemon slews by at most 500 ppm in normal running; a change beyond
	// twice that, plus stepFloor, is a step.
	stepFloor    = time.Millisecond
	stepFraction = 1000
)

// A DriftMeter follows steady time minus wall time over a series of readings.
// The zero DriftMeter is ready for use.
type DriftMeter struct {
	started    bool
	last       Reading
	steps      time.Duration // all wall-clock steps seen
	older, old driftPoint
}

// A driftPoint is drift with steps and jumps taken out.
type driftPoint struct {
	at     Mono
	smooth time.Duration
}

// Observe takes the next reading. It returns the
// rate of drift over the last 5 to 10 seconds, and how far the wall clock was
// stepped since the last reading, or 0. A suspend looks like a step forwards.
func (m *DriftMeter) Observe(r Reading) (ppm float64, step time.Duration) {
	passed := r.Mono.Sub(m.last.Mono)
	gap := time.Duration(r.Wall-m.last.Wall) - passed
	if m.started && gap.Abs() > stepFloor+passed/stepFraction {
		step = gap
		m.steps += step
	}
	now := driftPoint{r.Mono, r.Drift() + m.steps - r.Jumped}
	switch {
	case !m.started:
		m.older, m.old = now, now
	case now.at.Sub(m.old.at) >= driftWindow:
		m.older, m.old = m.old, now
	}
	m.started, m.last = true, r
	if span := now.at.Sub(m.older.at); span > 0 {
		ppm = float64(now.smooth-m.older.smooth) * 1e6 / float64(span)
	}
	return ppm, step
}

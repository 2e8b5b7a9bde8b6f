package servo

import (
	"math"
	"time"
)

const (
	ppm = 1e-6
	// resolution allows for the error of reading a clock.
	resolution = time.Microsecond
	// maxFrequency is the most by which a source may run fast or slow.
	maxFrequency = 2500 * ppm
	// usualFrequency is the spread of ordinary crystals.
	usualFrequency = 100 * ppm
)

// A point is a source's time minus the host's (y) at a host time (x), both in
// nanoseconds from the newest sample.
type point struct{ x, y float64 }

// An envelope bounds the line of a source's time. No packet arrives before it was
// sent, so each request gives an upper bound and each reply a lower one. Delay only
// loosens them: the quickest packets in each direction decide.
//
// Only the convex hulls are kept. The lower one is stored negated.
type envelope struct{ upper, lower []point }

// build fills the envelope from samples, oldest first. With distance set it bounds
// true time instead of the source's.
func (c *envelope) build(samples []Sample, distance bool) {
	c.upper, c.lower = c.upper[:0], c.lower[:0]
	newest := samples[len(samples)-1]
	for _, s := range samples {
		slack := s.slack()
		if distance {
			slack += s.Distance
		}
		// Both points are placed at the time of sending, so that they are in order. The
		// slack allows for the clocks drifting apart during the exchange.
		there, back := s.Sent.Sub(newest.Sent), s.Received.Sub(newest.Sent)
		x := float64(there)
		slack += time.Duration(float64(back-there) * usualFrequency)
		c.upper = extend(c.upper, point{x, float64(s.Arrived.Sub(newest.Arrived) - there + slack)})
		c.lower = extend(c.lower, point{x, -float64(s.Answered.Sub(newest.Arrived) - back - slack)})
	}
}

// extend adds p to the right of a lower convex hull.
func extend(hull []point, p point) []point {
	for n := len(hull); n >= 2; n-- {
		a, b := hull[n-2], hull[n-1]
		if (b.y-a.y)*(p.x-a.x) < (p.y-a.y)*(b.x-a.x) {
			break
		}
		hull = hull[:n-1]
	}
	return append(hull, p)
}

// support returns the highest line of that slope under a hull, at x = 0.
func support(hull []point, slope float64) float64 {
	least := math.Inf(1)
	for _, p := range hull {
		least = min(least, p.y-slope*p.x)
	}
	return least
}

func (c *envelope) top(slope float64) float64    { return support(c.upper, slope) }
func (c *envelope) bottom(slope float64) float64 { return -support(c.lower, -slope) }

// width is the room that lines of a slope have. It is concave in the slope, and
// negative where no such line fits.
func (c *envelope) width(slope float64) float64 { return c.top(slope) - c.bottom(slope) }

// A line is a fit of a source's time.
type line struct {
	offset, slope float64
	stdErr        float64 // the standard error of offset
	width         float64 // at the likeliest slope
	likeliest     float64
}

// fit averages the middle lines of all slopes. A slope is e times less likely for
// each multiple of noise by which it narrows the envelope, and unlikely if it is far
// from the expected slope.
func (c *envelope) fit(noise, expected float64) line {
	score := func(slope float64) float64 {
		deviation := (slope - expected) / usualFrequency
		// A slope that breaks the bounds must lose to any that keeps them.
		const impossible = 30
		width := c.width(slope)
		return min(width, impossible*width)/noise - math.Hypot(1, deviation)
	}
	best := peak(score, -maxFrequency, maxFrequency)
	const negligible, points = 7, 16
	most := score(best)
	from := edge(score, most-negligible, best, -maxFrequency)
	to := edge(score, most-negligible, best, maxFrequency)
	centre := (c.top(best) + c.bottom(best)) / 2
	var total, slopes, offsets, squares float64
	for i := range points {
		slope := from + (to-from)*(float64(i)+0.5)/points
		weight := math.Exp(score(slope) - most)
		offset := (c.top(slope)+c.bottom(slope))/2 - centre
		total += weight
		slopes += weight * slope
		offsets += weight * offset
		squares += weight * offset * offset
	}
	mean := offsets / total
	return line{
		offset: centre + mean, slope: slopes / total, width: c.width(best), likeliest: best,
		stdErr: math.Sqrt(max(0, squares/total-mean*mean) + noise*noise/2),
	}
}

// slopeStep is a frequency too small to matter: 0.1 µs in 1,000 s.
const slopeStep = 1e-10

// peak returns where a concave function is greatest.
func peak(f func(float64) float64, from, to float64) float64 {
	for to-from > 2*slopeStep {
		if mid := (from + to) / 2; f(mid) < f(mid+slopeStep) {
			from = mid
		} else {
			to = mid
		}
	}
	return (from + to) / 2
}

// edge returns where a concave function falls to level, between inside and
// outside. It errs outwards.
func edge(f func(float64) float64, level, inside, outside float64) float64 {
	for start := inside; math.Abs(outside-inside) > slopeStep+math.Abs(inside-start)/16; {
		if mid := (inside + outside) / 2; f(mid) >= level {
			inside = mid
		} else {
			outside = mid
		}
	}
	return outside
}

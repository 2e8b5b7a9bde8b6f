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

// A corridor holds the line of a source's time. A question cannot arrive before
// it was sent, which puts a ceiling over the line; an answer cannot either, which
// puts a floor under it. Delay only moves these away from the line, so the
// quickest packets in each direction decide, and slow ones do no harm.
//
// Only the convex hulls are kept. The floor is stored upside down.
type corridor struct{ ceiling, floor []point }

// fence rebuilds the corridor from samples, oldest first. With distance set it
// holds true time instead of the source's.
func (c *corridor) fence(samples []Sample, distance bool) {
	c.ceiling, c.floor = c.ceiling[:0], c.floor[:0]
	newest := samples[len(samples)-1]
	for _, s := range samples {
		slack := resolution
		if distance {
			slack += s.Distance
		}
		// Both fences stand at the time of sending, so that they are in order. The
		// slack allows for the clocks parting during the exchange.
		there, back := s.Sent.Sub(newest.Sent), s.Received.Sub(newest.Sent)
		x := float64(there)
		slack += time.Duration(float64(back-there) * usualFrequency)
		c.ceiling = extend(c.ceiling, point{x, float64(s.Arrived.Sub(newest.Arrived) - there + slack)})
		c.floor = extend(c.floor, point{x, -float64(s.Answered.Sub(newest.Arrived) - back - slack)})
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
		if y := p.y - slope*p.x; y < least {
			least = y
		}
	}
	return least
}

func (c *corridor) top(slope float64) float64    { return support(c.ceiling, slope) }
func (c *corridor) bottom(slope float64) float64 { return -support(c.floor, -slope) }

// width is the room that lines of a slope have. It is concave in the slope, and
// negative where no such line fits.
func (c *corridor) width(slope float64) float64 { return c.top(slope) - c.bottom(slope) }

// A line is the likely course of a source.
type line struct {
	offset, slope float64
	spread        float64 // the standard error of offset
	width         float64 // at the likeliest slope
	likeliest     float64
}

// fit averages the middle lines of all slopes. A slope is e times less likely for
// each grain of width that it gives up, and unlikely if far from the expected one.
func (c *corridor) fit(grain, expected float64) line {
	score := func(slope float64) float64 {
		surprise := (slope - expected) / usualFrequency
		// However surprising, a slope that fits beats one that cannot be.
		const impossible = 30
		width := c.width(slope)
		return min(width, impossible*width)/grain - math.Hypot(1, surprise)
	}
	best := peak(score, -maxFrequency, maxFrequency)
	const negligible, points = 7, 16
	most := score(best)
	from, to := edge(score, most-negligible, best, -maxFrequency), edge(score, most-negligible, best, maxFrequency)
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
		spread: math.Sqrt(max(0, squares/total-mean*mean) + grain*grain/2),
	}
}

// slopeGrain is a frequency too small to matter: 0.1 µs in 1,000 s.
const slopeGrain = 1e-10

// peak returns where a concave function is greatest.
func peak(f func(float64) float64, from, to float64) float64 {
	for to-from > 2*slopeGrain {
		if mid := (from + to) / 2; f(mid) < f(mid+slopeGrain) {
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
	for start := inside; math.Abs(outside-inside) > slopeGrain+math.Abs(inside-start)/16; {
		if mid := (inside + outside) / 2; f(mid) >= level {
			inside = mid
		} else {
			outside = mid
		}
	}
	return outside
}

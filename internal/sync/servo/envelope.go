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

// An envelope bounds the line of a source's time. No packet arrives before it was
// sent, so each request gives an upper bound and each reply a lower one. Delay only
// loosens them: the quickest packets in each direction decide.
//
// The replies are stored negated.
type envelope struct{ out, back direction }

// build fills the envelope from samples, oldest first. With distance set it bounds
// true time instead of the source's.
func (c *envelope) build(samples []Sample, distance bool) {
	c.out.clear()
	c.back.clear()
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
		c.out.add(point{x, float64(s.Arrived.Sub(newest.Arrived) - there + slack)})
		c.back.add(point{x, -float64(s.Answered.Sub(newest.Arrived) - back - slack)})
	}
}

func (c *envelope) top(slope float64) float64    { return c.out.support(slope) }
func (c *envelope) bottom(slope float64) float64 { return -c.back.support(-slope) }

// width is the room that lines of a slope have. It is concave in the slope, and
// negative where no such line fits.
func (c *envelope) width(slope float64) float64 { return c.top(slope) - c.bottom(slope) }

// outwardShare returns how much of the jitter is on the way out, between 0 and 1.
func (c *envelope) outwardShare() float64 {
	out, back := c.out.jitter(), c.back.jitter()
	// A few samples say little, so the share starts near a half.
	n := float64(len(c.out.points))
	unknown := 1 + (out+back)*64/(n*n)
	return (out + unknown) / (out + back + 2*unknown)
}

// A line is a fit of a source's time.
type line struct {
	offset, slope float64
	stdErr        float64 // the standard error of offset
	widest        float64 // the slope that has the most room
	width         float64 // at that slope
}

// fit averages the middle lines of all slopes, each by its likelihood. A slope far from
// the expected one is unlikely. Jitter is that of a round trip, and outward is the share of it
// on the way out. The steadier direction counts for more: most servers stamp a
// request in the kernel and a reply in user space, which is far noisier.
func (c *envelope) fit(jitter, outward, expected float64) line {
	n := float64(len(c.out.points))
	// The quickest of n packets is about this much slower than the quickest possible.
	// With few packets the jitter itself is unsure, so it is taken to be more.
	noise := jitter / n * (1 + 8/n)
	prior := func(slope float64) float64 {
		// A slope that breaks the bounds must lose to any that keeps them.
		const impossible = 30
		return impossible*min(0, c.width(slope))/noise - penalty((slope-expected)/usualFrequency)
	}
	widest := peak(func(slope float64) float64 { return c.width(slope)/noise + prior(slope) }, -maxFrequency, maxFrequency)
	out, back := c.out.likelihood(2*outward*noise), c.back.likelihood(2*(1-outward)*noise)
	score := func(slope float64) float64 { return prior(slope) + out(slope) + back(-slope) }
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
	// Real delays are rare near their least value, so the error falls more slowly than 1/n.
	floor := jitter / math.Pow(n, 0.8)
	return line{
		offset: centre + mean, slope: slopes / total, widest: widest, width: c.width(widest),
		stdErr: math.Sqrt(max(0, squares/total-mean*mean) + floor*floor/2),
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

package servo

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	maxSamples = 512
	// A source is believed to have been stepped after this many surprises in a row.
	surprisesToReset = 3
	// unknownFrequency is assumed to hold the error of a frequency not yet measured.
	unknownFrequency = 500 * ppm
)

// An estimate is what is known of a source's time, from a moment on.
type estimate struct {
	at        steadyclock.Mono
	time      steadyclock.Instant
	frequency float64
	spread    time.Duration // the likely error
	roundTrip time.Duration
	// The source's own time is surely within own, and true time within truth.
	own, truth cone
}

// A cone is a range around an estimate that widens with age.
type cone struct{ below, above, sinking, rising float64 }

// A span is a closed range of instants.
type span struct{ from, to steadyclock.Instant }

func (a span) overlaps(b span) bool { return a.from <= b.to && b.from <= a.to }
func (a span) join(b span) span     { return span{min(a.from, b.from), max(a.to, b.to)} }
func (a span) length() time.Duration {
	return a.to.Sub(a.from)
}

func (e *estimate) timeAt(now steadyclock.Mono) steadyclock.Instant {
	age := now.Sub(e.at)
	return e.time.Add(age + time.Duration(float64(age)*e.frequency))
}

func (e *estimate) spanAt(now steadyclock.Mono, c cone) span {
	t, age := e.timeAt(now), float64(now.Sub(e.at).Abs())
	return span{t.Add(-time.Duration(c.below + age*c.sinking)), t.Add(time.Duration(c.above + age*c.rising))}
}

// A filter turns one source's samples into an estimate.
type filter struct {
	wander    float64 // how far the frequency may stray from what was measured
	expected  float64 // the frequency before any sample
	samples   []Sample
	surprises []Sample
	estimate  estimate

	corridor corridor
	trips    []time.Duration
}

func (f *filter) ready() bool { return len(f.samples) > 0 }

// add takes a sample, in any order. One that contradicts the estimate is set
// aside until others bear it out.
func (f *filter) add(s Sample) {
	if len(f.samples) >= surprisesToReset && !f.estimate.spanAt(s.Sent, f.estimate.own).overlaps(s.spanAt(s.Sent, 0)) {
		if f.surprises = insert(f.surprises, s); len(f.surprises) < surprisesToReset {
			return
		}
		f.samples, f.expected = append(f.samples[:0], f.surprises...), f.estimate.frequency
	} else {
		if len(f.samples) == maxSamples {
			f.samples = slices.Delete(f.samples, 0, 1)
		}
		f.samples = insert(f.samples, s)
	}
	f.surprises = f.surprises[:0]
	f.refit()
}

func (f *filter) shift(d time.Duration) {
	f.estimate.time, f.surprises = f.estimate.time.Add(d), f.surprises[:0]
	for i := range f.samples {
		s := &f.samples[i]
		s.Arrived, s.Answered = s.Arrived.Add(d), s.Answered.Add(d)
	}
}

func insert(samples []Sample, s Sample) []Sample {
	i, _ := slices.BinarySearchFunc(samples, s, func(a, b Sample) int { return cmp.Compare(a.Sent, b.Sent) })
	return slices.Insert(samples, i, s)
}

// spanAt returns where this sample alone puts the source's time.
func (s Sample) spanAt(now steadyclock.Mono, slack time.Duration) span {
	slack += resolution + time.Duration(float64(now.Sub(s.Sent).Abs())*unknownFrequency)
	return span{s.Answered.Add(now.Sub(s.Received) - slack), s.Arrived.Add(now.Sub(s.Sent) + slack)}
}

// truthAt returns where true time must be, if the source is honest.
func (f *filter) truthAt(now steadyclock.Mono) span {
	truth := f.estimate.spanAt(now, f.estimate.truth)
	for _, s := range f.surprises {
		truth = truth.join(s.spanAt(now, s.Distance))
	}
	return truth
}

// refit fits the newest 1, 2, 4 ... samples, and keeps the longest run that agrees
// with all shorter ones. So noise lengthens the run and wander shortens it.
func (f *filter) refit() {
	quickest, jitter := f.delays()
	var best line
	var run []Sample
	from, to := math.Inf(-1), math.Inf(1)
	for n := 1; len(run) < len(f.samples); n *= 2 {
		longer := f.samples[max(0, len(f.samples)-n):]
		f.corridor.fence(longer, false)
		l := f.corridor.fit(jitter/math.Pow(float64(len(longer)), 0.8), f.expected)
		if run != nil && (l.width < 0 || l.offset < from || l.offset > to) {
			break
		}
		// A run of slow packets may be lopsided by all of its extra delay.
		l.spread += max(0, l.width-quickest) / 4
		const tolerance = 3
		from, to = max(from, l.offset-tolerance*l.spread), min(to, l.offset+tolerance*l.spread)
		best, run = l, longer
	}
	newest := run[len(run)-1]
	f.estimate = estimate{
		at: newest.Sent, time: newest.Arrived.Add(time.Duration(best.offset)), frequency: best.slope,
		spread: time.Duration(best.spread), roundTrip: max(0, newest.RoundTrip()),
		own: f.cone(run, best, false), truth: f.cone(run, best, true),
	}
}

// delays returns the least round trip and the usual excess over it, in nanoseconds.
func (f *filter) delays() (quickest, jitter float64) {
	const recent = 32
	f.trips = f.trips[:0]
	least := time.Duration(math.MaxInt64)
	for i, s := range f.samples {
		least = min(least, s.RoundTrip())
		if i >= len(f.samples)-recent {
			f.trips = append(f.trips, s.RoundTrip())
		}
	}
	slices.Sort(f.trips)
	quickest = float64(max(0, least) + resolution)
	// A few samples say little about the spread, so it starts as half the trip.
	return quickest, float64(f.trips[len(f.trips)/2]-least+resolution) + quickest/float64(2*len(f.trips))
}

// cone bounds the error of l by causality alone. It takes in every line that fits
// the corridor, so it holds however the delay is split between the directions.
func (f *filter) cone(run []Sample, l line, distance bool) cone {
	c := &f.corridor
	c.fence(run, distance)
	slowest := min(l.slope, edge(c.width, 0, l.likeliest, l.slope-unknownFrequency)) - f.wander
	fastest := max(l.slope, edge(c.width, 0, l.likeliest, l.slope+unknownFrequency)) + f.wander
	return cone{
		below: max(0, l.offset-c.bottom(slowest)), sinking: l.slope - slowest,
		above: max(0, c.top(fastest)-l.offset), rising: fastest - l.slope,
	}
}

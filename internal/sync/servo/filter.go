package servo

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/stats"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	maxSamples = 512
	// Jitter is measured over this many samples.
	recent = 32
	// A source is believed to have been stepped after this many outliers in a row.
	outliersToReset = 3
	// unknownFrequency is assumed to hold the error of a frequency not yet measured.
	unknownFrequency = 500 * ppm
	// fastestHostSlew is the most by which Linux lets a time daemon change its clock's rate.
	fastestHostSlew = 0.1
)

// An estimate is what is known of a source's time, from a moment on.
type estimate struct {
	at         steadyclock.Mono
	time       steadyclock.Instant
	frequency  float64
	stdErr     time.Duration // the likely error
	roundTrip  time.Duration
	leastDelay time.Duration // of a packet one way, if both ways are alike
	// The source's own time is surely within own, and true time within truth.
	own, truth errorBound
}

// An errorBound is a range around an estimate that widens with age.
type errorBound struct{ below, above, belowGrowth, aboveGrowth float64 }

func (b errorBound) growth() float64 { return max(b.belowGrowth, b.aboveGrowth) }

func (b *errorBound) widen(d time.Duration) {
	b.below += float64(d)
	b.above += float64(d)
}

// An interval is a closed range of instants.
type interval struct{ from, to steadyclock.Instant }

func (a interval) overlaps(b interval) bool { return a.from <= b.to && b.from <= a.to }

// distance returns the gap between two intervals, which is not positive if they overlap.
func (a interval) distance(b interval) time.Duration { return max(a.from.Sub(b.to), b.from.Sub(a.to)) }

func (a interval) join(b interval) interval            { return interval{min(a.from, b.from), max(a.to, b.to)} }
func (a interval) length() time.Duration               { return a.to.Sub(a.from) }
func (a interval) contains(t steadyclock.Instant) bool { return a.from <= t && t <= a.to }

func (e *estimate) timeAt(now steadyclock.Mono) steadyclock.Instant {
	age := now.Sub(e.at)
	return e.time.Add(age + time.Duration(float64(age)*e.frequency))
}

func (e *estimate) intervalAt(now steadyclock.Mono, c errorBound) interval {
	t, age := e.timeAt(now), float64(now.Sub(e.at).Abs())
	below, above := c.below+age*c.belowGrowth, c.above+age*c.aboveGrowth
	return interval{t.Add(-time.Duration(below)), t.Add(time.Duration(above))}
}

// A filter turns one source's samples into an estimate.
type filter struct {
	wander   float64 // how far the frequency may stray from what was measured
	expected float64 // the frequency where the samples leave it open
	samples  []Sample
	outliers []Sample
	estimate estimate
	// suspected is when the source last seemed to have stepped. Older samples may be
	// from before a step, so the bound on true time leaves them out.
	suspected steadyclock.Mono
	// runaway is how fast the source may be leaving the estimate, after a sample has
	// contradicted it. A source whose host is being slewed goes on leaving it between samples.
	runaway float64
	// doubted says that this machine may have been suspended since the last sample.
	doubted bool

	envelope envelope
	trips    []time.Duration
}

func (f *filter) ready() bool { return len(f.samples) > 0 }

// doubt widens the bound on true time until the next sample.
func (f *filter) doubt(d time.Duration) {
	f.estimate.truth.widen(d)
	f.doubted = f.ready()
}

// add takes a sample, in any order. One that contradicts the estimate is set
// aside until others confirm it, unless a suspend explains it.
func (f *filter) add(s Sample) {
	if f.ready() && f.suggestsStep(s) {
		f.suspected = max(f.suspected, s.Sent)
	}
	miss := f.estimate.intervalAt(s.Sent, f.estimate.own).distance(s.intervalAt(s.Sent, 0))
	if f.doubted && miss > 0 {
		f.samples, f.expected = f.samples[:0], f.estimate.frequency
	}
	f.doubted = false
	if f.ready() {
		f.trackRunaway(s, miss)
	}
	if len(f.samples) >= outliersToReset && miss > 0 {
		f.outliers = insert(f.outliers, s)
		if len(f.outliers) < outliersToReset {
			return
		}
		f.samples, f.expected = append(f.samples[:0], f.outliers...), f.estimate.frequency
	} else {
		if len(f.samples) == maxSamples {
			f.samples = slices.Delete(f.samples, 0, 1)
		}
		f.samples = insert(f.samples, s)
	}
	f.outliers = f.outliers[:0]
	f.refit()
}

// trackRunaway takes a sample, and by how much it missed the estimate.
func (f *filter) trackRunaway(s Sample, miss time.Duration) {
	switch {
	case miss > 0:
		most, age := miss+s.intervalAt(s.Sent, 0).length(), s.Sent.Sub(f.estimate.at).Abs()
		const margin = 2 // The source may have begun to leave only partway through that age.
		f.runaway = min(margin*float64(most)/float64(age), fastestHostSlew)
	case len(f.outliers) > 0:
		f.runaway = 0 // The outliers were wild replies.
	default:
		f.runaway /= 2
	}
}

// suggestsStep reports whether, by the estimate, a packet was clearly quicker than any
// before it. A small step of the source looks like that, though it breaks no bound.
func (f *filter) suggestsStep(s Sample) bool {
	e := &f.estimate
	out, back := s.Arrived.Sub(e.timeAt(s.Sent)), e.timeAt(s.Received).Sub(s.Answered)
	wandered := time.Duration(float64(s.Sent.Sub(e.at).Abs()) * f.wander)
	const tolerance = 3
	return min(out, back)+s.slack() < max(0, e.leastDelay-tolerance*e.stdErr)-wandered
}

func (f *filter) shift(d time.Duration) {
	f.estimate.time, f.outliers = f.estimate.time.Add(d), f.outliers[:0]
	for i := range f.samples {
		s := &f.samples[i]
		s.Arrived, s.Answered = s.Arrived.Add(d), s.Answered.Add(d)
	}
}

func insert(samples []Sample, s Sample) []Sample {
	i, _ := slices.BinarySearchFunc(samples, s, func(a, b Sample) int { return cmp.Compare(a.Sent, b.Sent) })
	return slices.Insert(samples, i, s)
}

// intervalAt returns where this sample alone puts the source's time.
func (s Sample) intervalAt(now steadyclock.Mono, slack time.Duration) interval {
	slack += s.slack() + time.Duration(float64(now.Sub(s.Sent).Abs())*unknownFrequency)
	return interval{s.Answered.Add(now.Sub(s.Received) - slack), s.Arrived.Add(now.Sub(s.Sent) + slack)}
}

// truthAt returns where true time must be, if the source is honest.
func (f *filter) truthAt(now steadyclock.Mono) interval {
	truth, newest := f.estimate.intervalAt(now, f.estimate.truth), f.estimate.at
	for _, s := range f.outliers {
		truth, newest = truth.join(s.intervalAt(now, s.Distance)), max(newest, s.Sent)
	}
	strayed := time.Duration(float64(now.Sub(newest).Abs()) * f.runaway)
	return interval{truth.from.Add(-strayed), truth.to.Add(strayed)}
}

// growth returns how fast either end of [filter.truthAt] may move away from the estimate.
func (f *filter) growth() float64 {
	growth := f.estimate.truth.growth()
	if len(f.outliers) > 0 {
		growth = max(growth, unknownFrequency+math.Abs(f.estimate.frequency))
	}
	return growth + f.runaway
}

// refit fits the newest 1, 2, 4 ... samples, and keeps the longest run that agrees
// with all shorter ones. So noise lengthens the run and wander shortens it.
func (f *filter) refit() {
	quickest, jitter := f.delays()
	var outward float64
	var best line
	var run []Sample
	from, to := math.Inf(-1), math.Inf(1)
	for n := 1; len(run) < len(f.samples); n *= 2 {
		longer := f.samples[max(0, len(f.samples)-n):]
		f.envelope.build(longer, false)
		if n <= recent {
			outward = f.envelope.outwardShare()
		}
		l := f.envelope.fit(jitter, outward, f.expected)
		if l.width < 0 && math.Abs(l.widest) > maxFrequency-ppm { // The source is too fast for any fit.
			f.runaway = max(f.runaway, unknownFrequency)
		}
		if run != nil && (l.width < 0 || l.offset < from || l.offset > to) {
			break
		}
		// A run of slow packets may be asymmetric by all of its extra delay.
		l.stdErr += max(0, l.width-quickest) / 4
		const tolerance = 3.5
		from, to = max(from, l.offset-tolerance*l.stdErr), min(to, l.offset+tolerance*l.stdErr)
		best, run = l, longer
	}
	newest := run[len(run)-1]
	trusted := run
	for len(trusted) > 1 && trusted[0].Sent < f.suspected {
		trusted = trusted[1:]
	}
	f.estimate = estimate{
		at: newest.Sent, time: newest.Arrived.Add(time.Duration(best.offset)), frequency: best.slope,
		stdErr: time.Duration(best.stdErr), roundTrip: max(0, newest.RoundTrip()),
		leastDelay: time.Duration(best.width / 2),
		own:        f.errorBound(run, best, false), truth: f.errorBound(trusted, best, true),
	}
	// An expectation that the samples rule out would mislead the fits of short runs.
	own := f.estimate.own
	f.expected = max(best.slope-own.belowGrowth, min(f.expected, best.slope+own.aboveGrowth))
}

// delays returns the least round trip and the usual excess over it, in nanoseconds.
func (f *filter) delays() (quickest, jitter float64) {
	f.trips = f.trips[:0]
	least := time.Duration(math.MaxInt64)
	for i, s := range f.samples {
		least = min(least, s.RoundTrip())
		if i >= len(f.samples)-recent {
			f.trips = append(f.trips, s.RoundTrip())
		}
	}
	slack := f.samples[len(f.samples)-1].slack()
	quickest = float64(max(0, least) + slack)
	// A few samples say little about the jitter, so it starts as half the trip.
	return quickest, float64(stats.Quantile(f.trips, 0.5)-least+slack) + quickest/float64(2*len(f.trips))
}

// errorBound bounds the error of l by causality alone. It takes in every line that fits
// the envelope, so it holds however the delay is split between the directions.
func (f *filter) errorBound(run []Sample, l line, distance bool) errorBound {
	c := &f.envelope
	c.build(run, distance)
	// A step of the source can pass for a steep slope, so the search does not rest on l alone.
	least, most := min(0, l.slope, f.expected)-unknownFrequency, max(0, l.slope, f.expected)+unknownFrequency
	slowest := min(l.slope, edge(c.width, 0, l.widest, least)) - f.wander
	fastest := max(l.slope, edge(c.width, 0, l.widest, most)) + f.wander
	return errorBound{
		below: max(0, l.offset-c.bottom(slowest)), belowGrowth: l.slope - slowest,
		above: max(0, c.top(fastest)-l.offset), aboveGrowth: fastest - l.slope,
	}
}

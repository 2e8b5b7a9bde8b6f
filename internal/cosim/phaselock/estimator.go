package phaselock

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/base/stats"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	window     = 4 * time.Second
	minPackets = 12
	maxPackets = 1024
	// maxDrift is the frequency error of a poor oscillator. It is half the difference between 59.94 Hz and 60 Hz.
	maxDrift = 500e-6
	// minJump is the least change of phase that counts as a restart of the source.
	minJump = 200e-6
)

// A state is the state of the lock, as published.
type state string

const (
	waiting   state = "waiting"   // No packet yet.
	measuring state = "measuring" // Too few packets to tell.
	locked    state = "locked"
	misfit    state = "misfit"    // The rate is neither a multiple nor a divisor of the frame rate.
	irregular state = "irregular" // The packets have no period.
	silent    state = "silent"    // The packets have stopped; the offset stays.
)

// A measurement describes the source. Its times are in seconds.
type measurement struct {
	state  state
	period float64
	// jitter is what 95 % of packets stay within, either way.
	jitter float64

	// The other fields are set only when locked. A packet was due at anchor, and the pattern of packets
	// and frames repeats every cycle. drift is the fraction by which the source's period is too long.
	anchor steadyclock.Instant
	cycle  float64
	drift  float64
}

// lead returns how long after a packet a frame would start, within half a cycle of the margin.
func (m measurement) lead(frameStart steadyclock.Instant, margin time.Duration) time.Duration {
	since := frameStart.Sub(m.anchor).Seconds() / (1 + m.drift)
	return margin + units.FromSeconds(math.Remainder(since-margin.Seconds(), m.cycle))
}

// An estimator finds the period and phase of a source from arrival times alone.
// It tolerates loss and late packets, since it uses medians.
type estimator struct {
	arrivals []steadyclock.Instant
	last     measurement
}

func (e *estimator) observe(arrival steadyclock.Instant) {
	if n := len(e.arrivals); n > 0 && (arrival < e.arrivals[n-1].Add(-time.Second) || e.silentAt(arrival)) {
		*e = estimator{arrivals: e.arrivals[:0]}
	}
	e.arrivals = append(e.arrivals, arrival)
	for len(e.arrivals) > maxPackets || len(e.arrivals) > minPackets && e.span() > window {
		e.arrivals = e.arrivals[1:]
	}
}

func (e *estimator) span() time.Duration { return e.arrivals[len(e.arrivals)-1].Sub(e.arrivals[0]) }

func (e *estimator) silentAt(now steadyclock.Instant) bool {
	n := len(e.arrivals)
	timeout := 10 * time.Second
	if n > 1 {
		timeout = max(time.Second, 5*e.span()/time.Duration(n-1))
	}
	return now.Sub(e.arrivals[n-1]) > timeout
}

// measure compares the source with frames that are that many seconds apart.
func (e *estimator) measure(now steadyclock.Instant, frame float64) measurement {
	switch {
	case len(e.arrivals) == 0:
		return measurement{state: waiting}
	case e.silentAt(now):
		return measurement{state: silent}
	case len(e.arrivals) < minPackets:
		return measurement{state: measuring}
	}
	if recent := e.arrivals[len(e.arrivals)-minPackets:]; e.jumped(recent) {
		e.arrivals, e.last = recent, measurement{}
	}
	m := fit(e.arrivals, frame)
	if m.state == locked {
		e.last = m
	} else if e.span() < time.Second && len(e.arrivals) < maxPackets {
		m.state = measuring // A sender's first packets are often irregular.
	}
	return m
}

// jumped reports whether packets agree on a phase other than the one last locked to.
func (e *estimator) jumped(recent []steadyclock.Instant) bool {
	if e.last.state != locked {
		return false
	}
	phase, deviations := phaseOf(secondsFrom(e.last.anchor, recent), e.last.period)
	return math.Abs(phase) > max(minJump, 4*stats.Quantile(deviations, 0.95))
}

func fit(arrivals []steadyclock.Instant, frame float64) measurement {
	newest := arrivals[len(arrivals)-1]
	times := secondsFrom(newest, arrivals)
	period := periodOf(times)
	if !(period > 1e-6) {
		return measurement{state: irregular}
	}
	_, deviations := phaseOf(times, period)
	m := measurement{state: irregular, period: period, jitter: stats.Quantile(deviations, 0.95)}
	sigma := 1.4826 * stats.Quantile(deviations, 0.5) // A standard deviation that ignores outliers.
	if sigma > period/5 {
		return m
	}

	// The standard error of the period as a fraction, as for a line fitted with medians.
	stdErr := 5 * sigma / (-times[0] * math.Sqrt(float64(len(times))))
	nominal := frame * math.Round(period/frame)
	if period < frame {
		nominal = frame / math.Round(frame/period)
	}
	drift := period/nominal - 1
	switch {
	case math.Abs(drift) > maxDrift+5*stdErr:
		m.state = misfit
		return m
	case stdErr > 2*maxDrift:
		m.state = measuring
		return m
	case math.Abs(drift) > 2*stdErr:
		// Shrink a drift that is close to the noise, because a false drift would bias the phase.
		m.drift = drift - 4*stdErr*stdErr/drift
	}
	m.state, m.period, m.cycle = locked, nominal*(1+m.drift), min(nominal, frame)
	phase, _ := phaseOf(times, m.period)
	m.anchor = newest.Add(units.FromSeconds(phase))
	return m
}

package phaselock

import (
	"math"

	"github.com/fgtime/fgtime/internal/base/stats"
	"github.com/fgtime/fgtime/steadyclock"
)

// periodOf takes the median gap, then sharpens it over ever longer spans. Each
// estimate is good enough to count the periods in a span twice as long, lost packets included.
func periodOf(times []float64) float64 {
	var period float64
	estimates := make([]float64, 0, len(times))
	for lag := 1; lag <= len(times)*3/4; lag *= 2 {
		estimates = estimates[:0]
		for i, t := range times[lag:] {
			span := t - times[i]
			if period > 0 {
				span /= max(1, math.Round(span/period))
			}
			estimates = append(estimates, span)
		}
		period = stats.Quantile(estimates, 0.5)
	}
	return period
}

// phaseOf returns the median of times modulo the period, within half a period
// of 0, and how far each time is from it.
func phaseOf(times []float64, period float64) (phase float64, deviations []float64) {
	// Phases wrap around, so find their circular mean first, and take the median of the offsets from it.
	var x, y float64
	for _, t := range times {
		sin, cos := math.Sincos(2 * math.Pi * t / period)
		x, y = x+cos, y+sin
	}
	rough := math.Atan2(y, x) / (2 * math.Pi) * period
	deviations = make([]float64, len(times))
	for i, t := range times {
		deviations[i] = math.Remainder(t-rough, period)
	}
	median := stats.Quantile(deviations, 0.5)
	for i, d := range deviations {
		deviations[i] = math.Abs(d - median)
	}
	return math.Remainder(rough+median, period), deviations
}

func secondsFrom(origin steadyclock.Instant, instants []steadyclock.Instant) []float64 {
	times := make([]float64, len(instants))
	for i, t := range instants {
		times[i] = t.Sub(origin).Seconds()
	}
	return times
}

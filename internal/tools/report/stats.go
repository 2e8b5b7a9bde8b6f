package report

import (
	"math"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
)

// Stats describe many durations. Percentiles are by nearest rank, to within 0.1 %.
type Stats struct {
	Min  time.Duration `json:"min_ns"`
	P50  time.Duration `json:"p50_ns"`
	P90  time.Duration `json:"p90_ns"`
	P99  time.Duration `json:"p99_ns"`
	P999 time.Duration `json:"p999_ns"`
	Max  time.Duration `json:"max_ns"`
	Mean time.Duration `json:"mean_ns"`
}

// A span is the count, the extremes and the sum of some values.
type span struct {
	count, min, max int64
	sum             float64
}

func (s *span) add(v int64) { s.join(span{1, v, v, float64(v)}) }

func (s *span) join(other span) {
	if other.count == 0 {
		return
	}
	if s.count == 0 {
		*s = other
		return
	}
	*s = span{s.count + other.count, min(s.min, other.min), max(s.max, other.max), s.sum + other.sum}
}

func (s *span) mean() time.Duration { return time.Duration(math.Round(s.sum / float64(s.count))) }

// A distribution gathers durations of either sign.
type distribution struct {
	span
	below, above *hdr.Histogram
}

func (s *distribution) add(v int64) {
	s.span.add(v)
	const highest = math.MaxInt64 / 2
	side := &s.above
	if v < 0 {
		side, v = &s.below, -max(v, -highest)
	}
	if *side == nil {
		*side = hdr.New(1, highest, 3)
	}
	_ = (*side).RecordValue(min(v, highest)) // It is in range.
}

func (s *distribution) stats() Stats {
	return Stats{
		Min: time.Duration(s.min), Max: time.Duration(s.max), Mean: s.mean(),
		P50: s.at(500), P90: s.at(900), P99: s.at(990), P999: s.at(999),
	}
}

func (s *distribution) at(perMille int64) time.Duration {
	rank, negatives := (s.count*perMille+999)/1000, int64(0)
	if s.below != nil {
		negatives = s.below.TotalCount()
	}
	var v int64
	if rank <= negatives {
		v = -atRank(s.below, negatives+1-rank)
	} else {
		v = atRank(s.above, rank-negatives)
	}
	return time.Duration(max(s.min, min(v, s.max)))
}

func atRank(h *hdr.Histogram, rank int64) int64 {
	// Aiming a quarter of a rank low gives this rank whether the library rounds up or to the nearest.
	return h.ValueAtPercentile(100 * (float64(rank) - 0.25) / float64(h.TotalCount()))
}

// A line is a least-squares fit, updated in a way that loses no precision to large sums.
type line struct{ n, meanX, meanY, xx, xy float64 }

func (l *line) add(x, y float64) {
	l.n++
	dx := x - l.meanX
	l.meanX += dx / l.n
	l.meanY += (y - l.meanY) / l.n
	l.xx += dx * (x - l.meanX)
	l.xy += dx * (y - l.meanY)
}

// significant rounds x to that many digits.
func significant(x float64, digits int) float64 {
	if x == 0 {
		return 0
	}
	scale := math.Pow10(digits - 1 - int(math.Floor(math.Log10(math.Abs(x)))))
	return math.Round(x*scale) / scale
}

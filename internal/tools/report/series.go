package report

import (
	"time"
)

// maxPoints bounds a series. It is even, so that points merge in pairs.
const maxPoints = 1024

// A series is values over time, thinned as it grows. Each point keeps its
// extremes, so that one bad frame in a week still shows.
type series struct {
	points []point
	halved int
}

type point struct {
	at time.Duration
	span
}

func (s *series) add(at time.Duration, v int64) {
	if n := len(s.points); n > 0 && s.points[n-1].count < 1<<s.halved {
		s.points[n-1].add(v)
		return
	}
	if len(s.points) == maxPoints {
		for i := range maxPoints / 2 {
			s.points[i] = s.points[2*i]
			s.points[i].join(s.points[2*i+1].span)
		}
		s.points = s.points[:maxPoints/2]
		s.halved++
	}
	s.points = append(s.points, point{at, span{1, v, v, float64(v)}})
}

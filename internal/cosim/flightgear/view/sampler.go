package view

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	maxDelay = time.Second
	// maxExtrapolation is how long, in real time, values go on without a new row.
	maxExtrapolation = 250 * time.Millisecond
)

// A Sample is what a view shows at one instant.
type Sample struct {
	// Paths and Values go together. The zero Value says that there is none yet.
	Paths  []string
	Values []props.Value
	// Sim is the sim time of the values, in seconds. If some stand still, it is theirs.
	Sim     float64
	Quality Quality
}

// Value returns the value of a path, or the zero Value.
func (s Sample) Value(path string) props.Value {
	if i := slices.Index(s.Paths, path); i >= 0 {
		return s.Values[i]
	}
	return props.Value{}
}

// A sampler gives the values for any instant, from the course of sim time and the rows so far.
// It reads no clock and takes no lock.
type sampler struct {
	grid      steadyclock.Grid
	delay     time.Duration
	course    course
	histories []*history

	// rewinding says that steps are being replayed, and rewound is 1 more than the last run in which they were.
	rewinding bool
	rewound   int64
}

// follow takes a frame's grid, and the plan of sim time from that frame's tick on.
func (s *sampler) follow(grid steadyclock.Grid, plan []simtime.Segment, jumped, rewinding bool) {
	before := s.grid.Rate
	s.grid, s.rewinding = grid, rewinding
	if grid.Rate != before {
		s.course = newCourse(int64(s.ticks(maxDelay+maxExtrapolation)) + 2)
	}
	if grid.Rate != before && !before.IsZero() {
		for _, h := range s.histories {
			h.count = 0 // Their steps were of another length.
		}
	}
	s.course.follow(plan, jumped)
	if rewinding {
		s.rewound = plan[0].Run + 1
	}
	for _, h := range s.histories {
		if h.grown {
			h.grown, h.fed = false, s.course.newest
		}
		h.forget(s.course.at(s.course.newest - s.ticks(s.delay) - 1))
	}
}

// ticks rounds a span up to whole ticks. A microsecond more does not count, so 33.3334 ms can be 4 of them.
func (s *sampler) ticks(d time.Duration) steadyclock.Tick {
	return steadyclock.Grid{Rate: s.grid.Rate}.TickAt(steadyclock.Instant(d-time.Microsecond)) + 1
}

func (s *sampler) started() bool { return len(s.course.plan) > 0 }

func (s *sampler) sample(at steadyclock.Instant, into *Sample) {
	into.Paths, into.Values, into.Quality = into.Paths[:0], into.Values[:0], Interpolated
	if !s.started() {
		return
	}
	tick := s.grid.TickAt(at)
	start := s.grid.Instant(tick)
	share := float64(at-start) / float64(s.grid.Instant(tick+1)-start)
	tick -= s.ticks(s.delay)
	p, patience := s.course.between(tick, share), s.course.at(tick-s.ticks(maxExtrapolation))
	step := p.step
	for _, h := range s.histories {
		if len(h.paths) == 0 {
			continue
		}
		stands := s.holds(h, p)
		if !stands {
			quality := h.sample(p, patience)
			stands = quality == Starved
			if !s.catchesUp(h, p) {
				into.Quality = max(into.Quality, quality)
			}
		}
		// Values that stand still are those of an earlier moment, which may be in the run before.
		if stands && h.count > 0 {
			step = h.shownStep
		}
		into.Paths, into.Values = append(into.Paths, h.paths...), append(into.Values, h.shown...)
	}
	into.Sim = step / s.grid.Rate.Float()
}

// catchesUp reports whether rows are still coming for a point at which sim time stands. Flat out and at
// single steps, sim time leaps ahead and waits for the models. The newest row is then the right one to show.
func (s *sampler) catchesUp(h *history, p point) bool {
	return !p.running && (h.grown || s.course.newest-h.fed <= s.ticks(maxExtrapolation))
}

// holds reports whether a history stays as it is through no fault of its source. That is so while a rewind
// has yet to reach the point, and while the models start a run, for as long as the course remembers the run before.
func (s *sampler) holds(h *history, p point) bool {
	if p.run+1 == s.rewound && !p.running {
		return s.rewinding || !h.has(p)
	}
	_, _, end := h.find(p)
	return end == 0 && (h.count == 0 || s.course.at(s.course.oldest()).run != p.run)
}

// needs returns the least delay with which the rows so far reach to a tick, or 0 if sim time stands.
func (s *sampler) needs(tick steadyclock.Tick) time.Duration {
	back, most := steadyclock.Tick(0), s.ticks(maxDelay)
	for _, h := range s.histories {
		for len(h.paths) > 0 && back < most && s.course.at(tick-back).running && !h.has(s.course.at(tick-back)) {
			back++
		}
	}
	return time.Duration(steadyclock.Grid{Rate: s.grid.Rate}.Instant(back))
}

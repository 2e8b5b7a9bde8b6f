package timemanager

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	longestTicWait = steadyclock.Instant(250 * time.Millisecond)

	never  steadyclock.Instant = math.MaxInt64
	always steadyclock.Instant = math.MinInt64
)

// A mark is the last frame's place on the grid.
type mark struct {
	grid    steadyclock.Grid
	tick    steadyclock.Tick
	instant steadyclock.Instant
	start   steadyclock.Instant
}

// shift follows a jump of the steady clock.
func (m *mark) shift(d time.Duration) {
	m.start = m.start.Add(d)
	m.tick = m.grid.TickAt(m.start)
	m.instant = m.grid.Instant(m.tick)
}

// on places the mark on a grid that may have changed. It returns last, the tick from which dt
// counts, and first, the earliest tick on which the next frame's clocks would not go back.
//
// A new offset keeps the tick numbers, so that sim time stays tied to them; a
// new rate takes the nearest tick.
func (m *mark) on(grid steadyclock.Grid) (last, first steadyclock.Tick) {
	if grid == m.grid {
		return m.tick, m.tick
	}
	last = m.tick
	if grid.Rate != m.grid.Rate {
		rated := steadyclock.Grid{Rate: grid.Rate, Offset: m.grid.Offset}
		last = rated.TickAt(m.instant)
		if rated.Instant(last+1).Sub(m.instant) < m.instant.Sub(rated.Instant(last)) {
			last++
		}
	}
	return last, max(last, grid.TickAt(m.instant-1)+1)
}

// A slot is when the next frame may start.
type slot struct {
	last     steadyclock.Tick // dt counts from here
	tick     steadyclock.Tick // the tick that is due, if throttled
	deadline steadyclock.Instant
	paced    bool // whether lateness is measured against the deadline
}

// firstSlot is for frame 0, or for a frame that starts afresh from now.
func firstSlot(s *settings, now steadyclock.Instant) slot {
	if s.stride == 0 {
		return slot{deadline: always}
	}
	tick := s.stride.After(s.grid.TickAt(now - 1))
	return slot{tick: tick, deadline: s.grid.Instant(tick), paced: true}
}

// nextSlot is for the frame after m. nextTic is when the next async tic is due.
func nextSlot(s *settings, m *mark, nextTic steadyclock.Instant) slot {
	last, first := m.on(s.grid)
	next := slot{last: last, deadline: always}
	switch {
	case s.stride > 0:
		next.tick = s.stride.After(max(last, first-1))
		next.deadline, next.paced = s.grid.Instant(next.tick), true
	case s.grid != m.grid:
		next.deadline = s.grid.Instant(first)
	}
	switch s.Policy.Kind {
	case Capped:
		// Limit the wait for a tic, so that in slow motion the GUI still moves and settings still take effect.
		unscaled := steadyclock.Grid{Rate: s.Policy.Rate}.Instant(1).Add(time.Millisecond)
		next.delay(s, min(nextTic, m.start+max(unscaled, longestTicWait)))
	case Uncapped:
		next.delay(s, m.start+steadyclock.Grid{Rate: s.Policy.MaxFrameRate}.Instant(1))
	}
	return next
}

// delay moves the slot to t or, if throttled, to the first due tick from t on.
func (next *slot) delay(s *settings, t steadyclock.Instant) {
	if s.stride == 0 {
		next.deadline, next.paced = max(next.deadline, t), true
	} else if t > next.deadline {
		later := firstSlot(s, t)
		next.tick, next.deadline = later.tick, later.deadline
	}
}

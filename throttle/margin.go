package throttle

import (
	"math/bits"
	"slices"
	"time"
)

const (
	// spinShare of the time between deadlines may go to spinning: 8 %.
	spinShareNum, spinShareDen = 2, 25
	widestMargin               = 2 * time.Millisecond
	firstMargin                = 300 * time.Microsecond
	marginPad                  = 20 * time.Microsecond

	wakeHistory = 128
	// The margin covers all of the history but its worst few.
	wakeOutliers = 3
	relearnEvery = 8

	// Being displaced in this many of the last 16 spins means that the cores are
	// wanted, and that spinning only uses up this thread's turn.
	displacedLimit = 4
	shortestRest   = 64
	longestRest    = 1024
)

// A margin decides how long before a deadline the balanced mode wakes up.
type margin struct {
	delays [wakeHistory]time.Duration
	seen   int
	wanted time.Duration // 0 until learned
	last   time.Duration
	stale  bool

	displaced uint16 // one bit a wait, the newest lowest
	calm      int    // waits since the last rest
	rest      int    // waits left without spinning
	nextRest  int
}

// plan returns the margin for a deadline that comes period after the last.
func (m *margin) plan(period time.Duration) time.Duration {
	if m.stale {
		// Sorting happens here, at the start of a wait, when there is time.
		m.stale = false
		sorted := m.delays
		n := min(m.seen, wakeHistory)
		slices.Sort(sorted[:n])
		high := sorted[n-1-n*wakeOutliers/wakeHistory]
		m.wanted = high + high/4 + marginPad
	}
	switch budget := min(period/spinShareDen*spinShareNum, widestMargin); {
	case m.rest > 0:
		m.last = 0
	case m.wanted == 0:
		m.last = min(firstMargin, budget)
	default:
		m.last = min(m.wanted, budget)
	}
	return m.last
}

// woke records how much longer a sleep took than was asked.
func (m *margin) woke(delay time.Duration) {
	m.delays[m.seen%wakeHistory] = delay
	m.seen++
	m.stale = m.seen%relearnEvery == 0
}

// finished records whether a wait lost its core while spinning.
func (m *margin) finished(displaced bool) {
	if m.rest > 0 {
		m.rest--
		return
	}
	m.calm++
	m.displaced <<= 1
	if displaced {
		m.displaced |= 1
	}
	if bits.OnesCount16(m.displaced) < displacedLimit {
		return
	}
	if m.calm > longestRest {
		m.nextRest = 0
	}
	m.rest = max(shortestRest, m.nextRest)
	m.nextRest = min(2*m.rest, longestRest)
	m.displaced, m.calm = 0, 0
}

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
	firstMargin                = 500 * time.Microsecond
	// marginPad leaves the caller time to prepare.
	marginPad = 150 * time.Microsecond

	wakeHistory = 256
	// The margin covers all of the history but its worst.
	wakeOutliers = 1
	relearnEvery = 8

	// longestFreeDelay bounds the usual delay that is added to the budget.
	longestFreeDelay = 200 * time.Microsecond

	// A spin that ends this late has lost its core for another thread's whole turn.
	// Shorter losses, as among sessions on one tick, still cost less than a wake-up.
	lostTurn = 500 * time.Microsecond
	// Losing this many of the last 32 means that spinning uses up this thread's share.
	// A noisy hypervisor alone can take half as many.
	lostLimit    = 8
	shortestRest = 64
	longestRest  = 1024
)

// A margin decides how long before a deadline the balanced mode wakes up.
type margin struct {
	delays      [wakeHistory]time.Duration
	seen        int
	usual, high time.Duration // of the delays, once there are a few
	stale       bool

	lost     uint32 // one bit a wait, the newest lowest
	calm     int    // waits since the last rest
	rest     int    // waits left without spinning
	nextRest int
}

// plan returns the margin for a deadline that comes period after the last.
func (m *margin) plan(period time.Duration) time.Duration {
	if m.stale {
		// Sorting happens here, at the start of a wait, when there is time.
		m.stale = false
		sorted := m.delays
		n := min(m.seen, wakeHistory)
		slices.Sort(sorted[:n])
		m.usual, m.high = sorted[n/4], sorted[n-1-n*wakeOutliers/wakeHistory]
	}
	// The usual delay is spent asleep, so it costs nothing.
	affordable := min(period/spinShareDen*spinShareNum+min(m.usual, longestFreeDelay), period/2, widestMargin)
	switch {
	case m.rest > 0:
		return 0
	case m.seen < relearnEvery:
		return min(firstMargin, affordable)
	}
	return min(m.high+m.high/4+marginPad, affordable)
}

// woke records how much longer a sleep took than was asked.
func (m *margin) woke(delay time.Duration) {
	m.delays[m.seen%wakeHistory] = delay
	m.seen++
	m.stale = m.stale || m.seen%relearnEvery == 0
}

// finished records how far a spin overran, or 0 for a wait that had none.
func (m *margin) finished(overrun time.Duration) {
	if m.rest > 0 {
		m.rest--
		return
	}
	m.calm++
	m.lost <<= 1
	if overrun > lostTurn {
		m.lost |= 1
	}
	if bits.OnesCount32(m.lost) < lostLimit {
		return
	}
	if m.calm > longestRest {
		m.nextRest = 0
	}
	m.rest = max(shortestRest, m.nextRest)
	m.nextRest = min(2*m.rest, longestRest)
	m.lost, m.calm = 0, 0
}

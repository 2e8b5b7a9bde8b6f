package throttle

import (
	"testing"
	"time"
)

const (
	us     = time.Microsecond
	period = 10 * time.Millisecond
)

func (m *margin) learn(n int, delay time.Duration) {
	for range n {
		m.woke(delay)
	}
}

func TestMarginFollowsWakeUpsWithinItsBudget(t *testing.T) {
	var m margin
	for _, c := range []struct {
		wakes       int
		delay, want time.Duration
	}{
		{0, 0, firstMargin},
		{wakeHistory - 1, 40 * us, 200 * us},
		{1, 5000 * us, 200 * us}, // one outlier is ignored
		{8, 400 * us, 650 * us},
		{8, 5000 * us, 840 * us}, // 8 % of the period, and the usual 40 µs
		{wakeHistory, 40 * us, 200 * us},
		{wakeHistory, 5000 * us, 1000 * us},
	} {
		m.learn(c.wakes, c.delay)
		if got := m.plan(period); got != c.want {
			t.Errorf("after %d wake-ups %v late: %v, want %v", c.wakes, c.delay, got, c.want)
		}
	}
	if fast, slow := m.plan(100*us), m.plan(time.Second); fast != 50*us || slow != widestMargin {
		t.Errorf("%v at 10 kHz and %v at 1 Hz", fast, slow)
	}
}

// resting counts the waits until m spins again.
func (m *margin) resting() (waits int) {
	for ; m.plan(period) == 0; waits++ {
		m.finished(0)
	}
	return waits
}

func TestSpinningBacksOffForLongerWhileItLosesTheCore(t *testing.T) {
	var m margin
	spin := func(n int, overrun time.Duration) {
		for range n {
			m.finished(overrun)
		}
	}
	if spin(100, lostTurn); m.resting() != 0 {
		t.Error("short losses caused a rest")
	}
	for _, want := range []int{64, 128, 256, 512, 1024, 1024} {
		spin(lostLimit, 3*time.Millisecond)
		if got := m.resting(); got != want {
			t.Errorf("rested for %d waits, want %d", got, want)
		}
	}
	spin(longestRest, 0)
	if spin(lostLimit, 3*time.Millisecond); m.resting() != shortestRest {
		t.Error("a long calm did not shorten the next rest")
	}
}

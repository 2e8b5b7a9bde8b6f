package units

import (
	"testing"
	"time"
)

func TestNumbersBecomeTheNearestDuration(t *testing.T) {
	for seconds, want := range map[float64]time.Duration{
		0: 0, 1e-12: 1, -1e-12: 0, 1.001: 1001 * time.Millisecond, -2.5: -2500 * time.Millisecond,
	} {
		if got := FromSeconds(seconds); got != want {
			t.Errorf("%v s gave %v", seconds, got)
		}
		if got := FromMillis(seconds * 1000); got != want {
			t.Errorf("%v ms gave %v", seconds*1000, got)
		}
	}
}

func TestDurationsBecomeNumbers(t *testing.T) {
	const d = 1001 * time.Millisecond
	if Seconds(d) != 1.001 || Millis(d) != 1001 || Micros(d) != 1_001_000 {
		t.Error(Seconds(d), Millis(d), Micros(d))
	}
}

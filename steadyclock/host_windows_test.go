package steadyclock

import (
	"testing"
	"time"
)

func TestTheCounterConvertsExactlyAfterYearsOfUptime(t *testing.T) {
	const uptime = 10 * 365 * 24 * time.Hour
	for _, hz := range []int64{3_579_544, 10_000_000, 24_000_000, 3_000_000_000} {
		host := systemHost{countsPerSecond: hz}
		if got, want := host.mono(hz*int64(uptime/time.Second)+hz/4), Mono(uptime+time.Second/4); got != want {
			t.Errorf("at %d Hz: %d, want %d", hz, got, want)
		}
	}
}

package ntp

import (
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A bridge is one moment on both the system's clock and a steady clock. It carries
// the kernel's packet stamps over by their age, so that neither the value of the
// wall clock nor a deliberate error in it matters.
type bridge struct {
	system  time.Time
	reading steadyclock.Reading
}

func newBridge(clock *steadyclock.Clock) bridge {
	// The thread may be interrupted between the readings; the tightest try wins.
	var best bridge
	var least time.Duration
	for try := range 3 {
		before, reading := time.Now(), clock.Read()
		after := time.Now()
		if gap := after.Sub(before); try == 0 || gap < least {
			best, least = bridge{before.Add(gap / 2), reading}, gap
		}
	}
	return best
}

// age uses the monotonic clock if the stamp has a reading of it.
func (b bridge) age(stamp time.Time) time.Duration { return b.system.Sub(stamp) }

func (b bridge) mono(stamp time.Time) steadyclock.Mono {
	return b.reading.Mono - steadyclock.Mono(b.age(stamp))
}

// steppedSince reports whether the wall clock was set after an earlier bridge,
// which spoils any stamp taken between the two.
func (b bridge) steppedSince(earlier bridge) bool {
	const noise = 10 * time.Microsecond
	wall, mono := b.system.Round(0).Sub(earlier.system.Round(0)), b.system.Sub(earlier.system)
	return (wall - mono).Abs() > noise+mono/1000
}

package ntp

import (
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// monoOf converts a packet's wall-clock stamp by its age at a reading near it, so
// that neither the value of the wall clock nor a deliberate error in it matters.
func monoOf(stamp time.Time, near steadyclock.Reading) steadyclock.Mono {
	return near.Base - steadyclock.Mono(near.Machine-steadyclock.Wall(stamp.UnixNano()))
}

// wallStepped reports whether the wall clock was set between two readings, which
// spoils any stamp taken between them.
func wallStepped(before, after steadyclock.Reading) bool {
	const noise = 10 * time.Microsecond
	passed := after.Mono.Sub(before.Mono)
	return (time.Duration(after.Wall-before.Wall) - passed).Abs() > noise+passed/1000
}

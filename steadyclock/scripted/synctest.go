package scripted

import (
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// Synctest returns a host for a bubble of [testing/synctest]; call it inside the bubble.
// The host reads and sleeps through package time alone, so frames share the bubble's clock
// with the test's own timers. The default host hangs there, because it waits in the kernel
// and spins, and neither lets a bubble's time pass.
func Synctest() steadyclock.Sleeper { return bubble{origin: time.Now()} }

type bubble struct{ origin time.Time }

func (b bubble) Now() (steadyclock.Wall, steadyclock.Mono) {
	now := time.Now()
	return steadyclock.Wall(now.UnixNano()), steadyclock.Mono(now.Sub(b.origin))
}

func (bubble) Sleep(d time.Duration) { time.Sleep(d) }

package throttle

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A core that sleeps for most of a period can take milliseconds to wake: a hypervisor gives it
// to someone else, or it goes into a deep idle state. Short naps keep it ready, but they cost
// power, and on an overloaded host each one is another chance to lose the core. So the balanced
// mode naps only while that has made fewer waits late than sleeping has.
const (
	// The timers of other systems are too coarse for naps, or have not been measured.
	canNap = runtime.GOOS == "linux"
	// napLength keeps each halt within the 200 µs for which KVM polls before it gives a core away.
	napLength = 200 * time.Microsecond
	// napMargin is how long before a deadline the last nap ends.
	napMargin = 180 * time.Microsecond

	// A wait that ends more than this after its deadline counts as late.
	punctual = 50 * time.Microsecond
	// The share of late waits is averaged over about this many.
	lateMemory = 256
	// The share of the way that is not in use fades over this many waits, so that it is tried again.
	idleMemory = 2048
	// Naps must save this share of late waits, which is more than one stray wake-up adds.
	leastGain = 0.005
	// If this share is late in spite of naps, the cores are overloaded and naps would add to the load.
	hopeless = 0.06
	// If this share is late without naps, other threads want the core at the same moment, and naps are not tried.
	crowded = 0.25
)

// A napChoice decides whether the balanced mode naps or sleeps.
type napChoice struct {
	sleeping, napping float64 // the recent share of late waits, each way
}

func (c *napChoice) naps() bool {
	return c.sleeping < crowded && c.napping < min(c.sleeping-leastGain, hopeless)
}

// record notes how long after its deadline a wait ended.
func (c *napChoice) record(napped bool, late time.Duration) {
	used, idle := &c.sleeping, &c.napping
	if napped {
		used, idle = idle, used
	}
	*idle -= *idle / idleMemory
	*used -= *used / lateMemory
	if late > punctual {
		*used += 1.0 / lateMemory
	}
}

// nappers counts the goroutines of this process that are in [nap].
var nappers atomic.Int32

// nap returns d after mark, and wakes every napLength on the way.
func nap(t *timer, mark, d time.Duration) {
	// The runtime lets a goroutine keep its processor through calls as short as naps.
	// One processor must stay free, or all other goroutines would wait for the next yield.
	count := nappers.Add(1)
	defer nappers.Add(-1)
	if int(count) >= runtime.GOMAXPROCS(0) {
		t.sleep(mark, d)
		return
	}
	for left := (d - 1) / napLength * napLength; left >= 0; left -= napLength {
		t.sleep(mark, d-left)
	}
}

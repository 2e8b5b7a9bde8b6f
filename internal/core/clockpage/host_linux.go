package clockpage

import "golang.org/x/sys/unix"

// steadyHost is the clock that steadyclock's monotonic time follows on this system.
const steadyHost = Monotonic

// Now reads the clock, in nanoseconds.
func (c HostClock) Now() int64 {
	id := int32(unix.CLOCK_MONOTONIC)
	if c == MonotonicRaw {
		id = unix.CLOCK_MONOTONIC_RAW
	}
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now) // Every kernel has both clocks.
	return now.Nano()
}

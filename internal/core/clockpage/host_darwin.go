package clockpage

import "golang.org/x/sys/unix"

// steadyHost is the clock that steadyclock's monotonic time follows on this system.
const steadyHost = UptimeRaw

// Now reads the clock, in nanoseconds.
func (HostClock) Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_UPTIME_RAW, &now) // macOS has had this clock since 10.12.
	return now.Nano()
}

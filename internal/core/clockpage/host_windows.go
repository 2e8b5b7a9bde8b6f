package clockpage

import "github.com/fgtime/fgtime/steadyclock"

// steadyHost is the clock that steadyclock's monotonic time follows on this system.
const steadyHost = PerformanceCounter

var machine = steadyclock.New(steadyclock.Config{}).Host()

// Now reads the clock, in nanoseconds.
func (HostClock) Now() int64 {
	_, counter := machine.Now()
	return int64(counter)
}

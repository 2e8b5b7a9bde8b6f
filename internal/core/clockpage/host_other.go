//go:build !linux && !darwin && !windows

package clockpage

// steadyHost is 0 where no client knows the system's clocks.
const steadyHost HostClock = 0

// Now returns 0.
func (HostClock) Now() int64 { return 0 }

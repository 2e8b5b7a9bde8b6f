package steadyclock

import "time"

// A Host supplies a machine's two clocks. It must be safe for concurrent use.
// Package scripted has one that moves only when told to.
type Host interface {
	Now() (Wall, Mono)
}

// A Sleeper is a [Host] that has its own way of letting time pass. Waiters call
// Sleep on it in place of the operating system's timers.
type Sleeper interface {
	Host
	Sleep(time.Duration)
}

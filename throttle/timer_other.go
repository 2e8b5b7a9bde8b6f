//go:build !linux && !darwin && !windows

package throttle

import "time"

// A timer sleeps on Go's own timers where no better one is known.
type timer struct{}

func (timer) mark() time.Duration { return 0 }

func (timer) sleep(_, d time.Duration) { time.Sleep(d) }

package throttle

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// A timer sleeps in clock_nanosleep, since Go's own timers count whole milliseconds.
type timer struct{}

// mark reads the clock that sleep counts from.
func (timer) mark() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // Every kernel has this clock.
	return time.Duration(now.Nano())
}

// sleep returns d after mark, or earlier on a signal.
func (timer) sleep(mark, d time.Duration) {
	// Slack belongs to a thread, and by default lets the kernel wake it 50 µs late.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, _, _ = unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, 1, 0)
	until := unix.NsecToTimespec(int64(mark + d))
	_ = unix.ClockNanosleep(unix.CLOCK_MONOTONIC, unix.TIMER_ABSTIME, &until, nil) // The caller checks the time.
}

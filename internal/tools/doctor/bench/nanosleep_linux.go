package bench

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/steadyclock"
)

const defaultSlack = 50 * time.Microsecond

// nanosleep is FlightGear's way: one absolute sleep, with the kernel's default slack.
func nanosleep(rate steadyclock.Rate) []Way {
	grid := steadyclock.Grid{Rate: rate}
	return []Way{{Nanosleep, func(ctx context.Context, n int, woke func(time.Duration)) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		// Our own waiter may have used this thread. The call cannot fail.
		_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(defaultSlack), 0, 0, 0)
		now := func() steadyclock.Instant { return steadyclock.Instant(time.Now().UnixNano()) }
		for ; n > 0 && ctx.Err() == nil; n-- {
			deadline := grid.Instant(grid.TickAt(now()) + 1)
			until := unix.NsecToTimespec(int64(deadline))
			for unix.ClockNanosleep(unix.CLOCK_REALTIME, unix.TIMER_ABSTIME, &until, nil) == unix.EINTR {
				continue
			}
			woke(now().Sub(deadline))
		}
	}}}
}

package throttle

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// A timer sleeps on a kqueue timer marked critical, which exempts it from the
// coalescing that macOS applies to other timers.
type timer struct {
	tried bool
	queue int // -1 if there is none
}

func (*timer) mark() time.Duration { return 0 }

func (t *timer) sleep(_, d time.Duration) {
	if !t.tried {
		t.open()
	}
	if t.queue >= 0 {
		arm := [1]unix.Kevent_t{{
			Ident: 1, Filter: unix.EVFILT_TIMER, Flags: unix.EV_ADD | unix.EV_ONESHOT,
			Fflags: unix.NOTE_NSECONDS | unix.NOTE_CRITICAL, Data: int64(d),
		}}
		var fired [1]unix.Kevent_t
		_, err := unix.Kevent(t.queue, arm[:], fired[:], nil)
		if err == unix.EINTR || err == nil && fired[0].Flags&unix.EV_ERROR == 0 {
			return
		}
	}
	time.Sleep(d)
}

func (t *timer) open() {
	t.tried, t.queue = true, -1
	if queue, err := unix.Kqueue(); err == nil {
		unix.CloseOnExec(queue)
		t.queue = queue
		runtime.AddCleanup(t, func(queue int) { _ = unix.Close(queue) }, queue)
	}
}

package poll

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const supported = true

// The call cannot fail, and returns soon, so Go's scheduler is not told of it.
func (system) yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

func readNow(fd uintptr, p []byte) int {
	n, _ := unix.Read(int(fd), p)
	return max(n, 0)
}

// setMuted sets how many bytes must have arrived for a sleeper to be woken. A read that cannot wait gets fewer too.
func setMuted(fd uintptr, on bool) {
	least := 1
	if on {
		least = 8192
	}
	_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, least) // It fails only on a closed socket.
}

// Readable waits up to longest for a pipe to have a byte or to end, and reports whether it has.
func Readable(pipe *os.File, longest time.Duration) bool {
	timeout := unix.NsecToTimespec(int64(longest))
	ready, _ := unix.Ppoll([]unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}, &timeout, nil)
	return ready > 0
}

package steadyclock

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Raw returns CLOCK_MONOTONIC_RAW. The call cannot fail or block, so the scheduler is not told of it.
func (*systemHost) Raw() Mono {
	var now unix.Timespec
	unix.RawSyscallNoError(unix.SYS_CLOCK_GETTIME, unix.CLOCK_MONOTONIC_RAW, uintptr(unsafe.Pointer(&now)), 0)
	return Mono(now.Nano())
}

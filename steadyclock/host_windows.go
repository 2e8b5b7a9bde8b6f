package steadyclock

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32       = windows.NewLazySystemDLL("kernel32.dll")
	queryCounter   = kernel32.NewProc("QueryPerformanceCounter")
	queryFrequency = kernel32.NewProc("QueryPerformanceFrequency")
)

// A systemHost reads Windows' precise clocks, because time.Now moves there in
// steps of 0.5 to 15.6 ms. Its monotonic clock is the performance counter.
type systemHost struct{ countsPerSecond int64 }

func newSystemHost() Host { return &systemHost{countsPerSecond: query(queryFrequency)} }

func (h *systemHost) Now() (Wall, Mono) {
	var wall windows.Filetime
	windows.GetSystemTimePreciseAsFileTime(&wall)
	return Wall(wall.Nanoseconds()), h.mono(query(queryCounter))
}

// mono converts whole seconds apart from the rest, since counts times 1e9 would overflow within minutes.
func (h *systemHost) mono(counts int64) Mono {
	seconds, rest := counts/h.countsPerSecond, counts%h.countsPerSecond
	return Mono(seconds*int64(time.Second) + rest*int64(time.Second)/h.countsPerSecond)
}

// query calls one of the two counter functions, which cannot fail. It avoids proc.Call, which allocates.
func query(proc *windows.LazyProc) int64 {
	var value int64
	_, _, _ = syscall.SyscallN(proc.Addr(), uintptr(unsafe.Pointer(&value)))
	return value
}

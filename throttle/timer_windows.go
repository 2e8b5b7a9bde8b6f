package throttle

import (
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A timer sleeps on a high-resolution waitable timer, which Windows has had
// since version 1803 and which does not wait for the next 15.6 ms system tick.
type timer struct {
	set    *windows.LazyProc
	handle windows.Handle // 0 if there is none
}

func (*timer) mark() time.Duration { return 0 }

func (t *timer) sleep(_, d time.Duration) {
	if t.set == nil {
		t.open()
	}
	if t.handle != 0 {
		due := -max(1, int64(d/100)) // Negative means relative, in units of 100 ns.
		if ok, _, _ := t.set.Call(uintptr(t.handle), uintptr(unsafe.Pointer(&due)), 0, 0, 0, 0); ok != 0 {
			if _, err := windows.WaitForSingleObject(t.handle, windows.INFINITE); err == nil {
				runtime.KeepAlive(t)
				return
			}
		}
	}
	time.Sleep(d)
}

func (t *timer) open() {
	const highResolution, modifyState = 0x2, 0x2
	kernel := windows.NewLazySystemDLL("kernel32.dll")
	t.set = kernel.NewProc("SetWaitableTimer")
	handle, _, _ := kernel.NewProc("CreateWaitableTimerExW").Call(0, 0, highResolution, windows.SYNCHRONIZE|modifyState)
	if t.handle = windows.Handle(handle); t.handle != 0 {
		runtime.AddCleanup(t, func(h windows.Handle) { _ = windows.CloseHandle(h) }, t.handle)
	}
}

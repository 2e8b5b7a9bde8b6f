package main

import (
	"os"

	"golang.org/x/sys/windows"
)

// adopt keeps a pipe from programs that the FMU starts, which would hold it open after a crash.
func adopt(handle uintptr) *os.File {
	// A bad handle fails at the first read too.
	_ = windows.SetHandleInformation(windows.Handle(handle), windows.HANDLE_FLAG_INHERIT, 0)
	return os.NewFile(handle, "pipe")
}

// openNative also finds the libraries that the FMU brings beside its own.
func openNative(path string) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(path, 0, windows.LOAD_WITH_ALTERED_SEARCH_PATH)
	return uintptr(handle), err
}

func findNative(library uintptr, name string) (uintptr, error) {
	return windows.GetProcAddress(windows.Handle(library), name)
}

// libc returns a function of standard C.
func libc(name string) uintptr { return windows.NewLazySystemDLL("msvcrt.dll").NewProc(name).Addr() }

// flushPrinted can do nothing here, since each FMU may have a C library of its own.
func flushPrinted() {}

// fmi2Logger stands in for a variadic function, by taking more arguments than a message is likely to have.
func fmi2Logger() uintptr {
	return windows.NewCallback(func(_, _, status, category, format, a, b, c, d, e, f, g, h, i, j, k uintptr) uintptr {
		if !wanted(status) {
			return 0
		}
		args := varargs{words: []uintptr{a, b, c, d, e, f, g, h, i, j, k}}
		log(status, category, sprintf(string(cText(format, maxLogText)), &args))
		return 0
	})
}

//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"

	"github.com/ebitengine/purego"
)

// adopt keeps a pipe from programs that the FMU starts, which would hold it open after a crash.
func adopt(descriptor uintptr) *os.File {
	syscall.CloseOnExec(int(descriptor))
	return os.NewFile(descriptor, "pipe")
}

func openNative(path string) (uintptr, error) {
	// Go's own handlers would report a crash of the FMU as one of Go, and hide the signal from fgtime.
	const defaultAction = 0
	for _, crash := range []syscall.Signal{
		syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT, syscall.SIGTRAP,
	} {
		purego.SyscallN(libc("signal"), uintptr(crash), defaultAction)
	}
	// Many FMUs call sqrt or pow, and leave it to the importer to have the maths library. macOS always has it.
	_, _ = purego.Dlopen("libm.so.6", purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	return purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
}

func findNative(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

// libc returns a function of standard C.
func libc(name string) uintptr {
	function, err := purego.Dlsym(purego.RTLD_DEFAULT, name)
	if err != nil {
		panic(err)
	}
	return function
}

var fflush = libc("fflush")

// flushPrinted sends on what the FMU has printed, which C holds back when the reader is a pipe.
func flushPrinted() { purego.SyscallN(fflush, 0) }

// fmi2Logger stands in for a variadic function, by taking more arguments than a message is likely to have.
func fmi2Logger() uintptr {
	return purego.NewCallback(func(_, _, status, category, format, a, b, c, d, e, f, g, h, i, j, k uintptr,
		s, t, u, v, w, x, y, z float64,
	) {
		if !wanted(status) {
			return
		}
		args := varargs{[]uintptr{a, b, c, d, e, f, g, h, i, j, k}, []float64{s, t, u, v, w, x, y, z}}
		if runtime.GOOS == "darwin" && runtime.GOARCH == "arm64" {
			// Apple puts all variadic arguments on the stack, so the last three registers hold none.
			args = varargs{words: args.words[3:]}
		}
		log(status, category, sprintf(string(cText(format, maxLogText)), &args))
	})
}

package files

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// claim locks the file, and reports false if another output has locked it. Windows keeps
// readers out of a locked range, so the lock covers one byte far beyond any file's end.
func claim(file *os.File) bool {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	at := windows.Overlapped{OffsetHigh: math.MaxInt32}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &at)
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

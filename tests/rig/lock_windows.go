package rig

import (
	"os"

	"golang.org/x/sys/windows"
)

// lock waits until no other process holds the file. Closing the file releases it.
func lock(file *os.File) error {
	return windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, new(windows.Overlapped))
}

//go:build unix

package rig

import (
	"os"
	"syscall"
)

// lock waits until no other process holds the file. Closing the file releases it.
func lock(file *os.File) error { return syscall.Flock(int(file.Fd()), syscall.LOCK_EX) }

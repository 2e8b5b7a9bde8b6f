//go:build unix

package files

import (
	"errors"
	"os"
	"syscall"
)

// claim locks the file, and reports false if another output has locked it. Without file locks it always succeeds.
func claim(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

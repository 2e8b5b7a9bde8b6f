//go:build unix

package files

import (
	"errors"
	"os"
	"syscall"
)

// claim reports false if another output holds the file. A file system without locks lets all through.
func claim(file *os.File) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

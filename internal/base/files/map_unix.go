//go:build unix

package files

import (
	"os"

	"golang.org/x/sys/unix"
)

// Map returns the first bytes of a file as memory, in which each write is also one to the file.
func Map(file *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// Unmap undoes [Map].
func Unmap(memory []byte) error { return unix.Munmap(memory) }

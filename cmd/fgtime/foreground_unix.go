//go:build unix

package main

import (
	"os"

	"golang.org/x/sys/unix"
)

func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	own, _ := unix.Getpgid(0) // It cannot fail for this process.
	return err != nil || group == own
}

//go:build unix

package process

import "golang.org/x/sys/unix"

// A terminal is this process's controlling terminal. A nil one is held by nobody.
type terminal struct {
	fd int
	// lent says that the program's group was put in the foreground.
	lent bool
}

func openTerminal() *terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return &terminal{fd: fd}
}

func ownGroup() int {
	group, _ := unix.Getpgid(0) // It cannot fail for this process.
	return group
}

// heldBy reports whether a process group is in the foreground.
func (t *terminal) heldBy(group int) bool {
	if t == nil {
		return false
	}
	foreground, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	return err == nil && foreground == group
}

func (t *terminal) lend(group int) {
	t.lent = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group) == nil
}

func (t *terminal) takeBack() {
	if t.lent {
		_ = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, ownGroup()) // The terminal may have hung up.
		t.lent = false
	}
}

func (t *terminal) close() {
	if t != nil {
		t.takeBack()
		unix.Close(t.fd)
	}
}

//go:build unix

package lockstep

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// newWritable returns a test of whether the next write would return at once. A socket's
// buffer fills when a peer's cable is pulled, and package net would then wait.
func newWritable(conn syscall.Conn) (func() bool, error) {
	raw, err := conn.SyscallConn()
	fds := []unix.PollFd{{Events: unix.POLLOUT}}
	poll := func(fd uintptr) {
		fds[0].Fd = int32(fd)
		for {
			if _, err := unix.Poll(fds, 0); err != unix.EINTR {
				return
			}
		}
	}
	return func() bool { return raw.Control(poll) == nil && fds[0].Revents&unix.POLLOUT != 0 }, err
}

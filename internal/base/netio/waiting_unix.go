//go:build unix

package netio

import (
	"errors"

	"golang.org/x/sys/unix"
)

func isReadable(socket uintptr) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

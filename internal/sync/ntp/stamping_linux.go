package ntp

import "golang.org/x/sys/unix"

// keepStamping holds an unbound socket that asks for receive stamps. The kernel
// stamps packets only while some socket does, and is slow to start, so a socket
// that lives for one query would get its stamp when it is read.
func keepStamping() (release func()) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) // Without it stamps are late, not wrong.
	return func() { _ = unix.Close(fd) }
}

//go:build unix

package netio

import (
	"errors"
	"net"
	"syscall"
)

// A Warmer sends datagrams to itself on loopback, and takes none from anyone else.
// That brings the kernel's send path into the caches.
type Warmer struct {
	fd     int
	packet [64]byte
}

// NewWarmer returns a Warmer for one goroutine. Its socket is hidden from Go's
// poller, which would wake a thread for each datagram.
func NewWarmer() (*Warmer, error) {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	var self syscall.Sockaddr = &syscall.SockaddrInet4{Addr: [4]byte(net.IPv4(127, 0, 0, 1).To4())}
	err = errors.Join(syscall.SetNonblock(fd, true), syscall.Bind(fd, self))
	if err == nil {
		self, err = syscall.Getsockname(fd)
		if err == nil {
			err = syscall.Connect(fd, self)
		}
	}
	if err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return &Warmer{fd: fd}, nil
}

// Warm never waits. If it fails, the next real datagram is only slower.
func (w *Warmer) Warm() {
	_, _ = syscall.Write(w.fd, w.packet[:])
	_, _ = syscall.Read(w.fd, w.packet[:])
}

// Close closes the socket.
func (w *Warmer) Close() error { return syscall.Close(w.fd) }

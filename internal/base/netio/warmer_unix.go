//go:build unix

package netio

import (
	"errors"
	"net"
	"syscall"
)

// A Warmer sends packets to itself on loopback, and takes none from anyone else.
// That brings the kernel's send path into the caches.
type Warmer struct {
	fd     int
	packet [64]byte
}

// NewWarmer returns a Warmer for one goroutine. Its socket is hidden from Go's
// poller, which would wake a thread for each packet.
func NewWarmer(tcp bool) (*Warmer, error) {
	kind := syscall.SOCK_DGRAM
	if tcp {
		kind = syscall.SOCK_STREAM
	}
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, kind, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	var self syscall.Sockaddr = &syscall.SockaddrInet4{Addr: [4]byte(net.IPv4(127, 0, 0, 1).To4())}
	err = syscall.Bind(fd, self)
	if err == nil {
		self, err = syscall.Getsockname(fd)
		if err == nil {
			err = syscall.Connect(fd, self)
		}
	}
	if err == nil && tcp {
		err = syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1)
	}
	if err := errors.Join(err, syscall.SetNonblock(fd, true)); err != nil {
		return nil, errors.Join(err, syscall.Close(fd))
	}
	return &Warmer{fd: fd}, nil
}

// Warm never waits. If it fails, the next real packet is only slower.
func (w *Warmer) Warm() {
	_, _ = syscall.Write(w.fd, w.packet[:])
	_, _ = syscall.Read(w.fd, w.packet[:])
}

// Close closes the socket.
func (w *Warmer) Close() error { return syscall.Close(w.fd) }

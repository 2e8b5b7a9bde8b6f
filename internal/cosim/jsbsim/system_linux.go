package jsbsim

import (
	"net"
	"syscall"
)

const hasQuickAck = true

// quickAcker returns a function that turns delayed ACKs off. The kernel turns
// them on again by itself, so it is needed before every read.
func quickAcker(conn net.Conn) func() {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return func() {}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return func() {}
	}
	// A failure here is one of the socket, which the read reports.
	set := func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) }
	return func() { _ = raw.Control(set) }
}

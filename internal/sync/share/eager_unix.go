//go:build unix

package share

import (
	"net"
	"syscall"
)

// tryWriter returns a function that writes without waiting, and says how much it wrote.
// It leaves errors to the ordinary Write that takes the rest.
func tryWriter(conn net.Conn) func([]byte) int {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return func([]byte) int { return 0 }
	}
	raw, _ := socket.SyscallConn() // It fails only for a nil connection.
	var data []byte
	var sent int
	once := func(fd uintptr) bool {
		sent, _ = syscall.Write(int(fd), data)
		return true
	}
	return func(p []byte) int {
		data, sent = p, 0
		_ = raw.Write(once)
		return max(sent, 0)
	}
}

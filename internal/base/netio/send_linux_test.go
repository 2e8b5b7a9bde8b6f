package lockstep

import (
	"net"
	"os"
	"syscall"
	"testing"
)

// UDP on loopback never fills its buffer, but a pair of local datagram sockets does.
func TestAFullSocketIsNotWrittenTo(t *testing.T) {
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fds[1])
	file := os.NewFile(uintptr(fds[0]), "pair")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	writable, err := newWritable(conn.(*net.UnixConn))
	if err != nil {
		t.Fatal(err)
	}
	sent := 0
	for ; writable(); sent++ {
		// The socket does not block, so this fails where package net would wait.
		if _, err := syscall.Write(fds[0], make([]byte, maxPacket)); err != nil {
			t.Fatalf("packet %d: %v", sent, err)
		}
	}
	if sent == 0 {
		t.Error("an empty socket should be writable")
	}
}

package netio

import (
	"errors"
	"net"
	"os"
	"syscall"
	"testing"
)

// UDP on loopback never fills its buffer, but a pair of local datagram sockets does.
func TestASendToAFullSocketFailsAtOnce(t *testing.T) {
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
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		t.Fatal(err)
	}
	sender, sent := newSender(raw), 0
	for ; err == nil; sent++ {
		err = sender.Send(make([]byte, 1000))
	}
	if sent < 2 || !errors.Is(err, syscall.EAGAIN) {
		t.Errorf("send %d: %v", sent, err)
	}
}

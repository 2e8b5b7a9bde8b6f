//go:build unix

package link

import (
	"errors"
	"net"
	"syscall"
)

// A sender writes to the socket itself, because net.Conn waits when the buffer is full.
type sender struct {
	raw    syscall.RawConn
	write  func(fd uintptr) bool // made once, so that a send allocates nothing
	record []byte
	err    error
}

func newSender(conn *net.UDPConn) (*sender, error) {
	raw, err := conn.SyscallConn()
	s := &sender{raw: raw}
	s.write = func(fd uintptr) bool {
		_, s.err = syscall.Write(int(fd), s.record)
		return true
	}
	return s, err
}

func (s *sender) send(record []byte) error {
	s.record = record
	if err := s.raw.Write(s.write); err != nil {
		return err
	}
	return s.err
}

func refused(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

//go:build unix

package netio

import (
	"errors"
	"net"
	"syscall"
)

// A Sender writes to the socket itself, because net.Conn waits when the buffer is full.
type Sender struct {
	raw    syscall.RawConn
	write  func(fd uintptr) bool // made once, so that a send allocates nothing
	record []byte
	err    error
}

// NewSender returns a Sender for a connected socket and one goroutine.
func NewSender(conn *net.UDPConn) (*Sender, error) {
	raw, err := conn.SyscallConn()
	s := &Sender{raw: raw}
	s.write = func(fd uintptr) bool {
		_, s.err = syscall.Write(int(fd), s.record)
		return true
	}
	return s, err
}

// Send sends one datagram.
func (s *Sender) Send(record []byte) error {
	s.record = record
	if err := s.raw.Write(s.write); err != nil {
		return err
	}
	return s.err
}

// Refused reports whether a send failed because nothing listens at the peer's port.
func Refused(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

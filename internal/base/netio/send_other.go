//go:build !unix

package netio

import (
	"net"
	"time"
)

// A Sender bounds the wait for a full buffer, where it cannot rule it out.
type Sender struct{ conn *net.UDPConn }

// NewSender returns a Sender for a connected socket and one goroutine.
func NewSender(conn *net.UDPConn) (*Sender, error) { return &Sender{conn}, nil }

// Send sends one datagram.
func (s *Sender) Send(record []byte) error {
	if err := s.conn.SetWriteDeadline(time.Now().Add(time.Millisecond)); err != nil {
		return err
	}
	_, err := s.conn.Write(record)
	return err
}

// Refused reports whether a send failed because nothing listens at the peer's port.
func Refused(error) bool { return false }

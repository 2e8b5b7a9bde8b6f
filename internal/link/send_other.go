//go:build !unix

package link

import (
	"net"
	"time"
)

// A sender bounds the wait for a full buffer, where it cannot rule it out.
type sender struct{ conn *net.UDPConn }

func newSender(conn *net.UDPConn) (*sender, error) { return &sender{conn}, nil }

func (s *sender) send(record []byte) error {
	if err := s.conn.SetWriteDeadline(time.Now().Add(time.Millisecond)); err != nil {
		return err
	}
	_, err := s.conn.Write(record)
	return err
}

func refused(error) bool { return false }

//go:build !unix

package netio

import (
	"net"
	"net/netip"
	"time"
)

// A Sender sends datagrams, and waits at most 1 ms for a full buffer. Only Unix can rule the wait out.
type Sender struct{ conn *net.UDPConn }

// NewSender returns a Sender for use by one goroutine.
func NewSender(conn *net.UDPConn) (*Sender, error) { return &Sender{conn}, nil }

// Send sends one datagram on a connected socket.
func (s *Sender) Send(packet []byte) error {
	s.limitWait()
	_, err := s.conn.Write(packet)
	return err
}

// SendTo sends one datagram on a socket that is not connected.
func (s *Sender) SendTo(packet []byte, to netip.AddrPort) error {
	s.limitWait()
	_, err := s.conn.WriteToUDPAddrPort(packet, to)
	return err
}

// limitWait can fail only on a closed socket, which the write then reports.
func (s *Sender) limitWait() { _ = s.conn.SetWriteDeadline(time.Now().Add(time.Millisecond)) }

// Refused reports whether a send failed because nothing listens at the peer's port.
func Refused(error) bool { return false }

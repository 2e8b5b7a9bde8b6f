//go:build unix

package netio

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"syscall"
)

// A Sender sends datagrams without waiting or allocating. It makes the system call itself, because
// package net waits while the socket's buffer is full, as it is when a peer's cable is pulled.
type Sender struct {
	raw   syscall.RawConn
	ipv6  bool
	zones map[string]uint32 // interface indexes by name

	// These pass arguments to write and its result back, so that no send needs a new closure.
	write  func(fd uintptr) bool
	packet []byte
	to     syscall.Sockaddr // nil for the connected peer
	to4    syscall.SockaddrInet4
	to6    syscall.SockaddrInet6
	err    error
}

// NewSender returns a Sender for use by one goroutine.
func NewSender(conn *net.UDPConn) (*Sender, error) {
	raw, err := conn.SyscallConn()
	s := newSender(raw)
	s.ipv6 = conn.LocalAddr().(*net.UDPAddr).IP.To4() == nil
	return s, err
}

func newSender(raw syscall.RawConn) *Sender {
	s := &Sender{raw: raw, zones: map[string]uint32{}}
	s.write = func(fd uintptr) bool {
		s.err = syscall.Sendto(int(fd), s.packet, 0, s.to)
		return true
	}
	return s
}

// Send sends one datagram on a connected socket.
func (s *Sender) Send(packet []byte) error { return s.send(packet, nil) }

// SendTo sends one datagram on a socket that is not connected.
func (s *Sender) SendTo(packet []byte, to netip.AddrPort) error {
	ip, port := to.Addr(), int(to.Port())
	if ip.Is4() && !s.ipv6 {
		s.to4 = syscall.SockaddrInet4{Addr: ip.As4(), Port: port}
		return s.send(packet, &s.to4)
	}
	s.to6 = syscall.SockaddrInet6{Addr: ip.As16(), Port: port, ZoneId: s.zoneIndex(ip.Zone())}
	return s.send(packet, &s.to6)
}

func (s *Sender) send(packet []byte, to syscall.Sockaddr) error {
	s.packet, s.to = packet, to
	if err := s.raw.Write(s.write); err != nil {
		return err
	}
	return s.err
}

// zoneIndex returns the interface that the zone of a link-local address names or numbers.
func (s *Sender) zoneIndex(zone string) uint32 {
	if _, known := s.zones[zone]; !known && zone != "" {
		index, _ := strconv.Atoi(zone)
		if named, err := net.InterfaceByName(zone); err == nil {
			index = named.Index
		}
		s.zones[zone] = uint32(index)
	}
	return s.zones[zone]
}

// Refused reports whether a send failed because nothing listens at the peer's port.
func Refused(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }

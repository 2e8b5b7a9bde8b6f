package netio

import (
	"net"
	"syscall"
)

// A Mailbox is a UDP socket that is read only when its owner asks, and never waits.
type Mailbox struct {
	conn   *net.UDPConn
	raw    syscall.RawConn
	buffer []byte
}

// NewMailbox takes a socket that nobody else reads.
func NewMailbox(conn *net.UDPConn) (*Mailbox, error) {
	raw, err := conn.SyscallConn()
	return &Mailbox{conn, raw, make([]byte, 1<<16)}, err
}

// Next returns the oldest datagram that has arrived, without its time, or reports that there is none.
func (m *Mailbox) Next() (d Datagram, ok bool) {
	if err := m.raw.Control(func(socket uintptr) { ok = isReadable(socket) }); err != nil || !ok {
		return d, false
	}
	size, from, err := m.conn.ReadFromUDPAddrPort(m.buffer)
	return Datagram{Bytes: m.buffer[:size], From: from}, err == nil
}

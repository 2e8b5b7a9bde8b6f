package outlet

import (
	"context"
	"fmt"
	"net"
	"net/netip"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// sendsUntilUp is how many sends in a row must go unrefused before a remote peer counts as up.
// It is large because another machine answers only a few sends a second with a refusal.
const sendsUntilUp = 200

type udpOutlet struct {
	conn     *net.UDPConn
	sender   *netio.Sender
	health   *Health
	accepted int // sends since the last refusal
	needed   int // such sends before the link is up
}

// UDP returns an Outlet that sends each record as one datagram, at once. A
// broadcast address works too. Only one goroutine may send.
//
// It sends from the first of listeners that can reach addr, for a peer that answers to the source port.
// Without one it has a socket of its own.
func UDP(addr string, health *Health, listeners ...*net.UDPConn) (Outlet, error) {
	to, err := netio.ResolveOne(context.Background(), addr)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", addr, err)
	}
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", addr, netio.Cause(err))
	}
	for _, listener := range listeners {
		if reaches(listener, conn) {
			conn.Close()
			sender, err := netio.NewSender(listener)
			return &sharedOutlet{sender: sender, to: to, health: health}, err
		}
	}
	o := &udpOutlet{conn: conn, health: health, needed: sendsUntilUp}
	if to.Addr().IsLoopback() {
		o.needed = 2
	}
	o.accepted = o.needed - 2
	o.sender, err = netio.NewSender(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return o, nil
}

func (o *udpOutlet) Send(record []byte) {
	err := o.sender.Send(record)
	if netio.Refused(err) {
		// The refusal was for an earlier datagram. This one was not sent, so send it again.
		o.accepted = 0
		o.health.Set(Waiting, "nothing listens there")
		err = o.sender.Send(record)
	}
	if err != nil {
		o.accepted = 0
		o.health.Dropped.Add(1)
		o.health.Set(Down, netio.Cause(err).Error())
		return
	}
	o.health.Sent.Add(1)
	o.accepted++
	if o.accepted == o.needed {
		o.health.Set(Up, "")
	}
}

func (o *udpOutlet) Close() error { return o.conn.Close() }

// sharedOutlet sends from a socket that also receives, and so is not connected and sees no refusals.
type sharedOutlet struct {
	sender *netio.Sender
	to     netip.AddrPort
	health *Health
	up     bool
}

func (o *sharedOutlet) Send(record []byte) {
	if err := o.sender.SendTo(record, o.to); err != nil {
		o.up = false
		o.health.Dropped.Add(1)
		o.health.Set(Down, netio.Cause(err).Error())
		return
	}
	o.health.Sent.Add(1)
	if !o.up {
		o.up = true
		o.health.Set(Up, "")
	}
}

// Close leaves the socket to its listener.
func (o *sharedOutlet) Close() error { return nil }

// reaches reports whether a listening socket can send where the connected socket does.
func reaches(listener, connected *net.UDPConn) bool {
	bound, source := listener.LocalAddr().(*net.UDPAddr).IP, connected.LocalAddr().(*net.UDPAddr).IP
	if bound.IsUnspecified() {
		return bound.To4() == nil || source.To4() != nil // An IPv6 socket takes both families.
	}
	return bound.Equal(source)
}

package outlet

import (
	"context"
	"fmt"
	"net"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// absentAfter is how many sends must pass unrefused before the peer counts as back.
// The kernel sends at most a few refusals a second to another machine.
const absentAfter = 200

type udpOutlet struct {
	conn   *net.UDPConn
	sender *netio.Sender
	health *Health
	calm   int // sends since the last refusal
	doubt  int // how many of those it takes
}

// UDP returns an Outlet that sends each record as one datagram, at once. A
// broadcast address works too. Only one goroutine may send.
func UDP(addr string, health *Health) (Outlet, error) {
	to, err := netio.ResolveOne(context.Background(), addr)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", addr, err)
	}
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", addr, netio.Cause(err))
	}
	o := &udpOutlet{conn: conn, health: health, doubt: absentAfter}
	if to.Addr().IsLoopback() {
		o.doubt = 2
	}
	o.calm = o.doubt - 2
	if o.sender, err = netio.NewSender(conn); err != nil {
		conn.Close()
		return nil, err
	}
	return o, nil
}

func (o *udpOutlet) Send(record []byte) {
	err := o.sender.Send(record)
	if netio.Refused(err) {
		// That was the answer to an earlier datagram, and this one has yet to go.
		o.calm = 0
		o.health.Set(Waiting, "nothing listens there")
		err = o.sender.Send(record)
	}
	if err != nil {
		o.calm = 0
		o.health.Dropped.Add(1)
		o.health.Set(Down, netio.Cause(err).Error())
		return
	}
	o.health.Sent.Add(1)
	if o.calm++; o.calm == o.doubt {
		o.health.Set(Up, "")
	}
}

func (o *udpOutlet) Close() error { return o.conn.Close() }

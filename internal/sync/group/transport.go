package group

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/sync/ntp"
)

const (
	maxStreams    = 256
	packetBacklog = 1024
	firstByteWait = 3 * time.Second
)

// A transport is memberlist's network. It shares its UDP port with the member's
// time server, so that a firewall needs one port number.
type transport struct {
	udp     *net.UDPConn
	tcp     net.Listener
	self    netip.AddrPort
	health  *outlet.Health
	packets chan *memberlist.Packet
	streams chan net.Conn
	answer  atomic.Pointer[func(net.Conn)]

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

func listen(a Addresses, health *outlet.Health) (*transport, error) {
	t := &transport{
		health: health, self: a.Advertise,
		packets: make(chan *memberlist.Packet, packetBacklog), streams: make(chan net.Conn),
	}
	err := t.bind(a.Bind)
	// A port that is free for TCP may be taken for UDP.
	for try := 0; err != nil && a.Bind.Port() == 0 && try < 16; try++ {
		err = t.bind(a.Bind)
	}
	if err != nil {
		return nil, fmt.Errorf("group cannot listen on %v: %w", a.Bind, netio.Cause(err))
	}
	if t.self.Port() == 0 {
		t.self = netip.AddrPortFrom(t.self.Addr(), t.udp.LocalAddr().(*net.UDPAddr).AddrPort().Port())
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t, nil
}

func (t *transport) bind(at netip.AddrPort) (err error) {
	if t.tcp, err = net.Listen("tcp", at.String()); err != nil {
		return err
	}
	port := t.tcp.Addr().(*net.TCPAddr).AddrPort().Port()
	t.udp, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(at.Addr(), port)))
	if err != nil {
		t.tcp.Close()
	}
	return err
}

// serve begins to take packets and connections. It tells called who each connection is from.
func (t *transport) serve(server *ntp.Server, called func(netip.AddrPort)) {
	t.running.Go(func() {
		netio.Receive(t.udp, server.Clock, func(d netio.Datagram) {
			t.health.Received.Add(1)
			// Gossip starts with memberlist's label byte, which no NTP request does.
			if ntp.IsRequest(d.Bytes) {
				if server.Answer(d) {
					t.health.Sent.Add(1)
				}
				return
			}
			from := net.UDPAddrFromAddrPort(d.From)
			select {
			case t.packets <- &memberlist.Packet{Buf: slices.Clone(d.Bytes), From: from, Timestamp: time.Now()}:
			default:
				t.health.Dropped.Add(1)
			}
		})
	})
	take := func(conn net.Conn) {
		from := conn.RemoteAddr().(*net.TCPAddr).AddrPort()
		called(netip.AddrPortFrom(from.Addr().Unmap(), from.Port()))
		t.route(conn)
	}
	t.running.Go(func() { netio.Serve(t.ctx, t.tcp, maxStreams, take, nil) })
}

// route gives a connection to memberlist or to whoever answers calls, as its first byte says.
func (t *transport) route(conn net.Conn) {
	first := make([]byte, 1)
	_ = conn.SetReadDeadline(time.Now().Add(firstByteWait)) // A broken connection fails the read too.
	if _, err := io.ReadFull(conn, first); err != nil {
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	if first[0] != callMark {
		t.lend(rewoundConn{conn, io.MultiReader(bytes.NewReader(first), conn)})
	} else if answer := t.answer.Load(); answer != nil {
		(*answer)(conn)
	}
}

type rewoundConn struct {
	net.Conn
	whole io.Reader
}

func (c rewoundConn) Read(p []byte) (int, error) { return c.whole.Read(p) }

// lend hands a connection to memberlist, and waits until that has done with it.
func (t *transport) lend(conn net.Conn) {
	lent, done := context.WithCancel(t.ctx)
	defer done()
	select {
	case t.streams <- watchedConn{conn, done}:
		<-lent.Done()
	case <-lent.Done():
	}
}

type watchedConn struct {
	net.Conn
	closed func()
}

func (c watchedConn) Close() error {
	defer c.closed()
	return c.Conn.Close()
}

func (t *transport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return t.self.Addr().AsSlice(), int(t.self.Port()), nil
}

// WriteTo reports no failure to send: to the protocol that is a lost packet.
func (t *transport) WriteTo(packet []byte, address string) (time.Time, error) {
	to, err := netip.ParseAddrPort(address)
	if err != nil {
		return time.Time{}, err
	}
	if _, err := t.udp.WriteToUDPAddrPort(packet, to); err != nil {
		t.health.Dropped.Add(1)
	} else {
		t.health.Sent.Add(1)
	}
	return time.Now(), nil
}

func (t *transport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(t.ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(t.ctx, func() { conn.Close() })
	return watchedConn{conn, func() { stop() }}, nil
}

func (t *transport) PacketCh() <-chan *memberlist.Packet { return t.packets }
func (t *transport) StreamCh() <-chan net.Conn           { return t.streams }

func (t *transport) Shutdown() error {
	t.cancel()
	t.udp.Close()
	t.tcp.Close()
	t.running.Wait()
	return nil
}

package lockstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// ErrNeedsKey is from [Open], for an address beyond loopback without [Config.Key].
var ErrNeedsKey = errors.New("a game beyond loopback needs a shared key")

// inboxSize holds several realtics of the busiest game.
const inboxSize = 512

// A socket reads datagrams into a bounded queue, for the frame goroutine to take.
type socket struct {
	conn   *net.UDPConn
	sender *netio.Sender
	// hasKey allows sending beyond loopback.
	hasKey  bool
	inbox   chan datagram
	taken   datagram // the frame goroutine's copy, kept here so that it needs no allocation
	dropped atomic.Int64
	reader  sync.WaitGroup
}

type datagram struct {
	from netip.AddrPort
	size int
	// The extra byte lets a packet that is too large be recognised.
	data [maxPacket + 1]byte
}

// resolve is [netio.ResolveOne] for the forms that [Config] adds: an empty host is
// every interface, an empty port is 0, and a port may be a service name.
func resolve(address string) (netip.AddrPort, error) {
	if host, service, err := net.SplitHostPort(address); err == nil {
		if port, err := net.LookupPort("udp", service); err == nil {
			address = net.JoinHostPort(cmp.Or(host, "0.0.0.0"), strconv.Itoa(port))
		}
	}
	return netio.ResolveOne(context.Background(), address)
}

func openSocket(cfg Config) (s *socket, host netip.AddrPort, err error) {
	var local netip.AddrPort
	if cfg.Connect != "" {
		host, err = resolve(cfg.Connect)
		if err != nil {
			return nil, host, fmt.Errorf("join %s: %w", cfg.Connect, err)
		}
		if host.Addr().IsUnspecified() || host.Port() == 0 {
			return nil, host, fmt.Errorf("join %s: give the host's own address and port", cfg.Connect)
		}
		if host.Addr().IsLoopback() {
			local = netip.AddrPortFrom(host.Addr(), 0)
		}
	}
	if cfg.Listen != "" {
		local, err = resolve(cfg.Listen)
		if err != nil {
			return nil, host, fmt.Errorf("listen on %s: %w", cfg.Listen, err)
		}
	}
	if len(cfg.Key) == 0 && (!local.Addr().IsLoopback() || host.IsValid() && !host.Addr().IsLoopback()) {
		return nil, host, ErrNeedsKey
	}
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(local))
	if err != nil {
		return nil, host, err
	}
	s = &socket{conn: conn, hasKey: len(cfg.Key) > 0, inbox: make(chan datagram, inboxSize)}
	s.sender, err = netio.NewSender(conn)
	if err != nil {
		return nil, host, errors.Join(err, conn.Close())
	}
	s.reader.Go(s.read)
	return s, host, nil
}

func (s *socket) addr() netip.AddrPort { return s.conn.LocalAddr().(*net.UDPAddr).AddrPort() }

func (s *socket) read() {
	var d datagram
	for {
		var err error
		d.size, d.from, err = s.conn.ReadFromUDPAddrPort(d.data[:])
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// Windows reports oversized packets and unreachable peers here. The sleep avoids a busy loop.
			time.Sleep(100 * time.Microsecond)
			continue
		}
		select {
		case s.inbox <- d:
		default:
			s.dropped.Add(1)
		}
	}
}

// drain takes only what is there now, so that a flood cannot hold up the frame.
func (s *socket) drain(n *node) {
	for range len(s.inbox) {
		s.taken = <-s.inbox
		d := &s.taken
		n.receive(netip.AddrPortFrom(d.from.Addr().Unmap(), d.from.Port()), d.data[:d.size])
	}
}

func (s *socket) send(to netip.AddrPort, packet []byte) {
	if !s.hasKey && !to.Addr().IsLoopback() {
		s.dropped.Add(1)
	} else if err := s.sender.SendTo(packet, to); err != nil {
		s.dropped.Add(1)
	}
}

func (s *socket) close() {
	s.conn.Close()
	s.reader.Wait()
}

// Package discovery finds the sessions of a rig on the local networks, by mDNS.
//
// Each session announces its group's port under a random name, with a proof: a keyed hash of
// that name and port. Only a holder of the rig's key can check it, or tell that two sessions
// belong to one rig.
//
// Every packet goes from port 5353 to the multicast group's port 5353. A stateful firewall would
// drop a direct answer to another port, because it comes from an address that was never asked.
package discovery

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/ipv4"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

const (
	// A session asks openingRounds times in quick succession. After that it only announces
	// itself, slowly, for rigs that were cut in two.
	openingRounds = 5
	openingRound  = 200 * time.Millisecond
	laterRound    = 2 * time.Second
	// Opening is how long a session should look before it starts a rig of its own.
	Opening = openingRounds * openingRound
	// answerGap is the least time between answers. Everyone hears each, so one serves all who asked.
	answerGap = openingRound / 2

	maxPacket = 9000
)

var mdnsGroup = &net.UDPAddr{IP: net.IPv4(224, 0, 0, 251), Port: 5353}

// Config describes a session.
type Config struct {
	Key sharedkey.Key
	// At is where its group listens. Unless the address is unspecified, only that network is searched.
	At netip.AddrPort
	// Roster, if not empty, names the only members to find, and Member is this one among them.
	// So two rigs that share a key stay apart, unless they share a member's name too.
	Roster []string
	Member string
	// Found is told of another session of the rig, again and again while that is there.
	Found  func(netip.AddrPort)
	Health *outlet.Health
}

func (c Config) ownSecret() secret {
	if len(c.Roster) == 0 {
		return secretOf(c.Key, "")
	}
	return secretOf(c.Key, c.Member)
}

func (c Config) wantedSecrets() []secret {
	secrets := []secret{c.ownSecret()}
	for _, member := range c.Roster {
		secrets = append(secrets, secretOf(c.Key, member))
	}
	return secrets
}

// Run announces the session and looks for others until ctx ends. It follows networks as they
// come and go, since a machine may boot before its switch.
func Run(ctx context.Context, cfg Config) {
	name := strings.ToLower(rand.Text())
	for ctx.Err() == nil {
		s := &search{Config: cfg, name: name, wanted: cfg.wantedSecrets(), networks: currentNetworks(cfg.At.Addr())}
		if err := s.run(ctx); err != nil && ctx.Err() == nil {
			cfg.Health.Set(outlet.Down, netio.Cause(err).Error())
			select {
			case <-ctx.Done():
			case <-time.After(laterRound):
			}
		}
	}
}

// A search lasts for as long as the machine's networks stay the same.
type search struct {
	Config
	name      string
	wanted    []secret
	networks  networks
	conn      *ipv4.PacketConn
	announced time.Time
}

func (s *search) run(ctx context.Context) error {
	// Go shares the port of a multicast address with other programs, such as Avahi.
	socket, err := net.ListenPacket("udp4", mdnsGroup.String())
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	s.conn = ipv4.NewPacketConn(socket)
	if err := s.join(); err != nil {
		return err
	}
	s.Health.Set(outlet.Up, "")
	for round := 0; s.networks.equal(currentNetworks(s.At.Addr())); round++ {
		length := laterRound
		s.announce()
		if round < openingRounds {
			length = openingRound
			s.send(func(network) []byte { return question() })
		}
		if err := s.listen(length); err != nil {
			return err
		}
	}
	return nil
}

// join enters the multicast group on each network. It fails only if none can be entered.
func (s *search) join() error {
	const mdnsTTL = 255
	if err := errors.Join(s.conn.SetMulticastTTL(mdnsTTL), s.conn.SetMulticastLoopback(true)); err != nil {
		return err
	}
	_ = s.conn.SetControlMessage(ipv4.FlagInterface, true) // Windows does not tell where a packet came in.
	failure, joined := errors.New("no network is up"), false
	for _, n := range s.networks {
		if err := s.conn.JoinGroup(&n.Interface, mdnsGroup); err != nil {
			failure = err
		} else {
			joined = true
		}
	}
	if !joined {
		return failure
	}
	return nil
}

func (s *search) announce() {
	s.announced = time.Now()
	s.send(func(n network) []byte { return announce(s.ownSecret(), s.name, s.At.Port(), n.addresses()).pack() })
}

// send sends a packet on every network, and from each of its addresses: a machine may drop
// a packet from a subnet to which it has no route.
func (s *search) send(packetFor func(network) []byte) {
	for _, n := range s.networks {
		if s.conn.SetMulticastInterface(&n.Interface) != nil {
			continue // The interface has just gone.
		}
		packet := packetFor(n)
		for _, from := range n.addresses() {
			via := &ipv4.ControlMessage{Src: from.AsSlice(), IfIndex: n.Index}
			if _, err := s.conn.WriteTo(packet, via, mdnsGroup); err == nil {
				s.Health.Sent.Add(1)
			} else {
				s.Health.Dropped.Add(1)
			}
		}
	}
}

// listen takes packets for a length of time.
func (s *search) listen(length time.Duration) error {
	if err := s.conn.SetReadDeadline(time.Now().Add(length)); err != nil {
		return err
	}
	packet := make([]byte, maxPacket)
	for {
		size, via, _, err := s.conn.ReadFrom(packet)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
		if err != nil {
			return err
		}
		// The socket also gets what other programs have asked for on other networks.
		if via == nil || slices.ContainsFunc(s.networks, func(n network) bool { return n.Index == via.IfIndex }) {
			s.take(packet[:size])
		}
	}
}

func (s *search) take(packet []byte) {
	asks, said := parse(packet)
	if asks && time.Since(s.announced) >= answerGap {
		s.announce()
	}
	if said.name != s.name && slices.ContainsFunc(s.wanted, said.isOfRig) {
		s.Health.Received.Add(1)
		s.Found(netip.AddrPortFrom(s.networks.nearest(said.addresses), said.port))
	}
}

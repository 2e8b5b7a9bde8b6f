// Package discovery finds the sessions of a rig on the local networks, by mDNS.
//
// Each session announces its group's port under a random name, with a proof: a keyed hash of
// that name and port. Only a holder of the rig's key can check it, or tell that two sessions
// belong to one rig.
package discovery

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pion/logging"
	"github.com/pion/mdns/v2"
	"golang.org/x/net/ipv4"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

const (
	service = "_fgtime._tcp"
	// proofKey names the proof in the TXT record, and is the format's version.
	proofKey = "proof1"

	// A session asks openingRounds times in quick succession, and then slowly, for rigs that were cut in two.
	openingRounds = 5
	openingRound  = 200 * time.Millisecond
	laterRound    = 2 * time.Second
	// Opening is how long a session should look before it starts a rig of its own.
	Opening = openingRounds * openingRound

	recordLifeSec = 5
)

// Config describes a session.
type Config struct {
	Key sharedkey.Key
	// At is where its group listens. Unless the address is unspecified, only that network is searched.
	At netip.AddrPort
	// Found is told of another session of the rig, again and again while that is there.
	Found  func(netip.AddrPort)
	Health *outlet.Health
}

// Run announces the session and looks for others until ctx ends. It follows networks as they
// come and go, since a machine may boot before its switch.
func Run(ctx context.Context, cfg Config) {
	name := strings.ToLower(rand.Text())
	for ctx.Err() == nil {
		networks := currentNetworks(cfg.At.Addr())
		conn, err := open(cfg, name, networks.interfaces)
		if err != nil {
			cfg.Health.Set(outlet.Down, err.Error())
			sleep(ctx, laterRound)
			continue
		}
		cfg.Health.Set(outlet.Up, "")
		for round := 0; ctx.Err() == nil && networks.equal(currentNetworks(cfg.At.Addr())); round++ {
			length := laterRound
			if round < openingRounds {
				length = openingRound
			}
			// One search reports each session only once.
			asking, done := context.WithCancel(ctx)
			if conn.Browse(asking, service) == nil {
				cfg.Health.Sent.Add(1)
			}
			sleep(ctx, length)
			done()
		}
		_ = conn.Close() // Nothing is waiting to be sent.
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func open(cfg Config, name string, interfaces []net.Interface) (*mdns.Conn, error) {
	socket, err := net.ListenPacket("udp4", mdns.DefaultAddressIPv4)
	if err != nil {
		return nil, err
	}
	conn, err := mdns.NewServer(ipv4.NewPacketConn(socket), nil,
		mdns.WithInterfaces(interfaces...), mdns.WithIncludeLoopback(true), mdns.WithLocalNames(name+".local"),
		mdns.WithQueryInterval(time.Hour), mdns.WithCacheRefresh(false), mdns.WithResponseTTL(recordLifeSec),
		mdns.WithLoggerFactory(&logging.DefaultLoggerFactory{DefaultLogLevel: logging.LogLevelDisabled}),
		mdns.WithService(announcement(cfg.Key, name, cfg.At.Port())))
	if err != nil {
		socket.Close()
		return nil, err
	}
	conn.OnServiceDiscovered(func(event mdns.ServiceEvent) {
		if event.Instance.Instance != name && isOfRig(cfg.Key, event.Instance) {
			cfg.Health.Received.Add(1)
			cfg.Found(netip.AddrPortFrom(event.Addr.Unmap(), event.Instance.Port))
		}
	})
	return conn, nil
}

func announcement(key sharedkey.Key, name string, port uint16) mdns.ServiceInstance {
	return mdns.ServiceInstance{
		Instance: name, Service: service, Port: port,
		Text: []mdns.TXTEntry{mdns.NewTXTString(proofKey, proof(key, name, port))},
	}
}

func proof(key sharedkey.Key, name string, port uint16) string {
	mac := hmac.New(sha256.New, key.Derive("discovery"))
	fmt.Fprintf(mac, "%s:%d", name, port)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

func isOfRig(key sharedkey.Key, s mdns.ServiceInstance) bool {
	want := []byte(proof(key, s.Instance, s.Port))
	return slices.ContainsFunc(s.Text,
		func(e mdns.TXTEntry) bool { return e.Key == proofKey && hmac.Equal(e.Value, want) })
}

// networks are the interfaces to search, and their IPv4 addresses.
type networks struct {
	interfaces []net.Interface
	addresses  []netip.Addr
}

func (n networks) equal(other networks) bool { return slices.Equal(n.addresses, other.addresses) }

// currentNetworks returns the interface that has the address only, or all if that is unspecified.
// Loopback counts only on a machine that has no other network.
func currentNetworks(only netip.Addr) networks {
	loopback, others := networks{interfaces: []net.Interface{}}, networks{}
	interfaces, _ := net.Interfaces() // With none, opening fails and says so.
	for _, i := range interfaces {
		addresses, _ := i.Addrs() // The interface has just gone.
		for _, a := range addresses {
			prefix, err := netip.ParsePrefix(a.String())
			ip := prefix.Addr()
			if err != nil || !ip.Is4() || i.Flags&net.FlagRunning == 0 || !only.IsUnspecified() && ip != only {
				continue
			}
			into := &others
			if ip.IsLoopback() {
				into = &loopback
			}
			into.interfaces, into.addresses = append(into.interfaces, i), append(into.addresses, ip)
			break
		}
	}
	if len(others.interfaces) == 0 {
		return loopback
	}
	return others
}

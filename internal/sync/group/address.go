package group

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// Addresses say where a member is, and where it looks for the others.
type Addresses struct {
	Bind netip.AddrPort
	// Advertise is where others reach it. A port of 0 means the one that is bound. An
	// unspecified address means the one on the way to the first session that it meets.
	Advertise netip.AddrPort
	Seeds     []netip.AddrPort
	// Skipped says why each seed that was left out could not be looked up.
	Skipped []error
}

// Resolve looks up addresses of the form HOST:PORT. An empty bind means any port
// on the way to the first seed, and an empty advertise means bind. A member that
// discovers others listens on every network, and picks its address later.
func Resolve(ctx context.Context, bind, advertise string, seeds []string, discovers bool) (a Addresses, err error) {
	if discovers && bind == "" {
		bind = "0.0.0.0:0"
	}
	for _, seed := range seeds {
		if at, err := netio.ResolveOne(ctx, seed); err != nil {
			a.Skipped = append(a.Skipped, fmt.Errorf("--join %s: %w", seed, err))
		} else if !slices.Contains(a.Seeds, at) {
			a.Seeds = append(a.Seeds, at)
		}
	}
	if len(a.Seeds) == 0 && len(seeds) > 0 {
		return a, errors.Join(a.Skipped...)
	}
	if bind != "" {
		if a.Bind, err = netio.ResolveOne(ctx, bind); err != nil {
			return a, fmt.Errorf("--group %s: %w", bind, err)
		}
	}
	for _, seed := range a.Seeds {
		if a.Bind.Addr().IsLoopback() && !seed.Addr().IsLoopback() {
			return a, fmt.Errorf("--group %s is on loopback, where %v cannot reach it: "+
				"give this machine's address, or leave --group out", bind, seed)
		}
	}
	ip := a.Bind.Addr()
	if bind == "" || ip.IsUnspecified() && advertise == "" && !discovers {
		if ip, err = ownAddress(a.Seeds); err != nil {
			return a, err
		}
	}
	a.Advertise = netip.AddrPortFrom(ip, 0)
	if bind == "" {
		a.Bind = a.Advertise
	}
	if advertise != "" {
		if a.Advertise, err = netio.ResolveOne(ctx, advertise); err != nil || a.Advertise.Addr().IsUnspecified() {
			return a, errors.Join(fmt.Errorf("nobody can reach the advertised address %s", advertise), err)
		}
	}
	return a, nil
}

// Loopback reports whether the member stays within this machine.
func (a Addresses) Loopback() bool {
	all := append([]netip.AddrPort{a.Bind, a.Advertise}, a.Seeds...)
	return !slices.ContainsFunc(all, func(at netip.AddrPort) bool { return !at.Addr().IsLoopback() })
}

// ownAddress returns this machine's address on the way to the first seed, a remote
// one if there is any, or else its only address.
func ownAddress(seeds []netip.AddrPort) (netip.Addr, error) {
	if len(seeds) > 0 {
		seed := seeds[max(0, slices.IndexFunc(seeds, func(at netip.AddrPort) bool { return !at.Addr().IsLoopback() }))]
		own, err := routeTo(seed)
		if err != nil {
			return own, fmt.Errorf("--join %v: %w", seed, netio.Cause(err))
		}
		return own, nil
	}
	own := networkAddresses()
	if len(own) > 1 {
		return netip.Addr{}, fmt.Errorf("this machine has the addresses %v: give --group the one that the others can reach",
			own)
	}
	return own[0], nil
}

// addressFor returns the address to advertise after meeting a session. One on this same machine
// says nothing of where the rig is, so the machine's first network is taken.
func addressFor(peer netip.AddrPort) (netip.Addr, error) {
	own, err := routeTo(peer)
	if err == nil && (own == peer.Addr() || own.IsLoopback()) {
		return networkAddresses()[0], nil
	}
	return own, err
}

func routeTo(peer netip.AddrPort) (netip.Addr, error) {
	// Connecting a UDP socket picks the route, and sends nothing.
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(peer))
	if err != nil {
		return netip.Addr{}, err
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), nil
}

// networkAddresses returns this machine's IPv4 addresses, or loopback if it has none.
func networkAddresses() (own []netip.Addr) {
	all, _ := net.InterfaceAddrs() // Loopback is left.
	for _, a := range all {
		if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().Is4() && p.Addr().IsGlobalUnicast() {
			own = append(own, p.Addr())
		}
	}
	if len(own) == 0 {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	}
	return own
}

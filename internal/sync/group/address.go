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
	// Advertise is where others reach it. A port of 0 means the one that is bound.
	Advertise netip.AddrPort
	Seeds     []netip.AddrPort
	// Skipped says why each seed that was left out could not be looked up.
	Skipped []error
}

// Resolve looks up addresses of the form HOST:PORT. An empty bind means any port
// on the way to the first seed, and an empty advertise means bind.
func Resolve(ctx context.Context, bind, advertise string, seeds []string) (a Addresses, err error) {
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
			return a, fmt.Errorf("--group %s is on loopback, where %v cannot reach it: give this machine's address, or leave --group out", bind, seed)
		}
	}
	ip := a.Bind.Addr()
	if bind == "" || ip.IsUnspecified() && advertise == "" {
		if ip, err = ownAddress(a.Seeds); err != nil {
			return a, err
		}
	}
	if a.Advertise = netip.AddrPortFrom(ip, 0); bind == "" {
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
	return !slices.ContainsFunc(append([]netip.AddrPort{a.Bind, a.Advertise}, a.Seeds...), func(at netip.AddrPort) bool { return !at.Addr().IsLoopback() })
}

// ownAddress returns this machine's address on the way to the first seed, a remote
// one if there is any, or else its only address.
func ownAddress(seeds []netip.AddrPort) (netip.Addr, error) {
	if len(seeds) > 0 {
		seed := seeds[max(0, slices.IndexFunc(seeds, func(at netip.AddrPort) bool { return !at.Addr().IsLoopback() }))]
		// Connecting a UDP socket picks the route, and sends nothing.
		conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(seed))
		if err != nil {
			return netip.Addr{}, fmt.Errorf("--join %v: %w", seed, netio.Cause(err))
		}
		defer conn.Close()
		return conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap(), nil
	}
	all, err := net.InterfaceAddrs()
	if err != nil {
		return netip.Addr{}, err
	}
	var own []netip.Addr
	for _, a := range all {
		if p, err := netip.ParsePrefix(a.String()); err == nil && p.Addr().Is4() && p.Addr().IsGlobalUnicast() {
			own = append(own, p.Addr())
		}
	}
	switch len(own) {
	case 0:
		return netip.AddrFrom4([4]byte{127, 0, 0, 1}), nil
	case 1:
		return own[0], nil
	}
	return netip.Addr{}, fmt.Errorf("this machine has the addresses %v: give --group the one that the others can reach", own)
}

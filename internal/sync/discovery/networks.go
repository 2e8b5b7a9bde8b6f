package discovery

import (
	"net"
	"net/netip"
	"slices"
)

// A network is an interface to search, and its IPv4 addresses with their subnets.
type network struct {
	net.Interface
	prefixes []netip.Prefix
}

func (n network) addresses() (all []netip.Addr) {
	for _, prefix := range n.prefixes {
		all = append(all, prefix.Addr())
	}
	return all
}

type networks []network

func (ns networks) equal(other networks) bool {
	return slices.EqualFunc(ns, other,
		func(a, b network) bool { return a.Index == b.Index && slices.Equal(a.prefixes, b.prefixes) })
}

// nearest returns the one of a session's addresses that this machine can best reach. Of equals it takes the first.
func (ns networks) nearest(addresses []netip.Addr) netip.Addr {
	return slices.MaxFunc(addresses, func(a, b netip.Addr) int { return ns.rank(a) - ns.rank(b) })
}

func (ns networks) rank(address netip.Addr) int {
	const (
		own = iota // Two machines may have the same address, as when one was cloned from the other.
		elsewhere
		selfAssigned // 169.254.0.0/16, which a machine drops once it has a better address
		onSubnet
	)
	rank := elsewhere
	for _, n := range ns {
		for _, prefix := range n.prefixes {
			switch {
			case prefix.Addr() == address:
				return own
			case !prefix.Contains(address):
			case address.IsLinkLocalUnicast():
				rank = selfAssigned
			default:
				rank = onSubnet
			}
		}
	}
	return rank
}

// currentNetworks returns the network that has the address only, or all if that is unspecified.
// Loopback counts only on a machine that has no other network.
func currentNetworks(only netip.Addr) networks {
	var loopback, others networks
	interfaces, _ := net.Interfaces() // With none, the search fails and says so.
	for _, i := range interfaces {
		n := network{Interface: i}
		addresses, _ := i.Addrs() // The interface has just gone.
		for _, a := range addresses {
			prefix, err := netip.ParsePrefix(a.String())
			if err == nil && prefix.Addr().Is4() && (only.IsUnspecified() || prefix.Addr() == only) {
				n.prefixes = append(n.prefixes, prefix)
			}
		}
		switch {
		case len(n.prefixes) == 0 || i.Flags&net.FlagRunning == 0:
		case n.prefixes[0].Addr().IsLoopback():
			loopback = append(loopback, n)
		default:
			others = append(others, n)
		}
	}
	if len(others) == 0 {
		return loopback
	}
	return others
}

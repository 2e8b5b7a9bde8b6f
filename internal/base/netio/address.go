// Package netio has the socket code that all connections share: addresses,
// datagrams with their arrival times, sends that never block, and TCP servers.
package netio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// lookupTimeout limits one look-up of a name.
const lookupTimeout = 3 * time.Second

// split reads PORT, HOST:PORT, or a bare HOST if usualPort is not 0. Without a
// host the address is on loopback.
func split(text string, usualPort uint16) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(text)
	_, notIP := netip.ParseAddr(strings.Trim(text, "[]"))
	switch {
	case text != "" && strings.Trim(text, "-0123456789") == "":
		host, digits, err = "", text, nil
	case err != nil && notIP == nil || text != "" && !strings.Contains(text, ":"):
		host, digits, err = strings.Trim(text, "[]"), "", nil
		if usualPort != 0 {
			digits = strconv.Itoa(int(usualPort))
		}
	}
	if err != nil || strings.ContainsAny(host, " /,@\t\n") {
		return "", 0, fmt.Errorf("%.80q is not PORT or HOST:PORT", text)
	}
	if digits == "" {
		return "", 0, fmt.Errorf("%.80q is missing a port: give PORT or HOST:PORT", text)
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return "", 0, fmt.Errorf("%.80q is not PORT or HOST:PORT, with a port up to 65535", text)
	}
	return cmp.Or(host, "127.0.0.1"), uint16(number), nil
}

func join(host string, port uint16) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

// Address checks an address to listen on, PORT or HOST:PORT, and returns the second
// form. Without a host it means loopback; 0.0.0.0 is every interface.
func Address(text string) (string, error) {
	host, port, err := split(text, 0)
	if err != nil {
		return "", err
	}
	return join(host, port), nil
}

// Destination is [Address] for a peer, which cannot be at port 0.
func Destination(text string) (string, error) { return Server(text, 0) }

// Server is [Destination] for a service with a usual port, which text may leave out.
func Server(text string, usualPort uint16) (string, error) {
	host, port, err := split(text, usualPort)
	if err != nil {
		return "", err
	}
	if port == 0 {
		return "", errors.New("nothing can be sent to port 0")
	}
	return join(host, port), nil
}

// Resolve looks up an [Address], and returns at least one result. IPv4 comes first,
// so that a name means the same address on every machine.
func Resolve(ctx context.Context, text string) ([]netip.AddrPort, error) {
	host, port, err := split(text, 0)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupIPAddr(ctx, host) // LookupNetIP would drop the zone of fe80::1%eth0.
	if err != nil {
		return nil, err
	}
	found := make([]netip.AddrPort, len(ips))
	for i, ip := range ips {
		addr, _ := netip.AddrFromSlice(ip.IP)
		if !zoneExists(ip.Zone) {
			// The interface may yet appear, as the network comes up.
			return nil, &net.DNSError{Name: host, Err: "no such network interface"}
		}
		found[i] = netip.AddrPortFrom(addr.Unmap().WithZone(ip.Zone), port)
	}
	slices.SortStableFunc(found, func(a, b netip.AddrPort) int { return a.Addr().BitLen() - b.Addr().BitLen() })
	return found, nil
}

// zoneExists reports whether an IPv6 zone is empty, an interface's number or the name of an interface that is there.
func zoneExists(zone string) bool {
	if strings.Trim(zone, "0123456789") == "" {
		return true
	}
	_, err := net.InterfaceByName(zone)
	return err == nil
}

// ResolveOne returns the first result of [Resolve].
func ResolveOne(ctx context.Context, text string) (netip.AddrPort, error) {
	found, err := Resolve(ctx, text)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return found[0], nil
}

// IsLoopback reports whether only this machine can reach addr.
func IsLoopback(addr net.Addr) bool {
	at, err := netip.ParseAddrPort(addr.String())
	return err == nil && at.Addr().Unmap().IsLoopback()
}

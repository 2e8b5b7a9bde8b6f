// Package netio has the socket code that all connections share: addresses,
// datagrams with their arrival times, sends that never block, and TCP servers.
package netio

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// Address checks PORT or HOST:PORT and returns the second form. Without a host
// it means loopback; 0.0.0.0 is every interface.
func Address(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if !strings.Contains(text, ":") {
		host, port, err = "", text, nil
	}
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", fmt.Errorf("%.80q is not PORT or HOST:PORT, with a port up to 65535", text)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// Destination is [Address] for a peer, which cannot be at port 0.
func Destination(text string) (string, error) {
	addr, err := Address(text)
	if err == nil && strings.HasSuffix(strings.TrimRight(addr, "0"), ":") {
		err = errors.New("nothing can be sent to port 0")
	}
	return addr, err
}

// IsLoopback reports whether only this machine can reach addr.
func IsLoopback(addr net.Addr) bool {
	at, err := netip.ParseAddrPort(addr.String())
	return err == nil && at.Addr().Unmap().IsLoopback()
}

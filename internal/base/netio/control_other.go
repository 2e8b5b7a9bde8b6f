//go:build !linux

package netio

import (
	"net"
	"net/netip"

	"github.com/fgtime/fgtime/steadyclock"
)

func askForControl(*net.UDPConn) {}

func readControl([]byte) (steadyclock.Wall, netip.Addr) { return 0, netip.Addr{} }

func sendFrom(netip.Addr) []byte { return nil }

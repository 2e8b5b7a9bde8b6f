//go:build !linux

package netio

import (
	"net"
	"net/netip"

	"github.com/fgtime/fgtime/steadyclock"
)

// StampsSends says whether this system's kernel can tell when a datagram left.
const StampsSends = false

// KeepStamping does nothing where the kernel gives no stamps.
func KeepStamping() (release func()) { return func() {} }

func askForSendStamp() []byte { return nil }

func readSendStamp(*net.UDPConn, steadyclock.Wall) steadyclock.Wall { return 0 }

func askForControl(*net.UDPConn) {}

func readControl([]byte) (steadyclock.Wall, netip.Addr) { return 0, netip.Addr{} }

func sendFrom(netip.Addr) []byte { return nil }

// RetrySoon does nothing on this system.
func RetrySoon(net.Conn) {}

package netio

import (
	"encoding/binary"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/steadyclock"
)

// askForControl asks the kernel for each datagram's arrival time and, if conn listens on several addresses,
// its destination. If that fails, arrival times are taken at the read, and routing picks a reply's source.
func askForControl(conn *net.UDPConn) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
		if conn.LocalAddr().(*net.UDPAddr).IP.IsUnspecified() {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IP, unix.IP_PKTINFO, 1)
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_IPV6, unix.IPV6_RECVPKTINFO, 1)
		}
	})
}

// readControl returns zeros for what the kernel did not say.
func readControl(control []byte) (stamp steadyclock.Wall, local netip.Addr) {
	for len(control) >= unix.SizeofCmsghdr {
		header, data, rest, err := unix.ParseOneSocketControlMessage(control)
		if err != nil {
			break
		}
		control = rest
		switch [2]int32{header.Level, header.Type} {
		case [2]int32{unix.SOL_SOCKET, unix.SCM_TIMESTAMPNS}:
			if at, ok := decode[unix.Timespec](data); ok {
				stamp = steadyclock.Wall(at.Nano())
			}
		case [2]int32{unix.IPPROTO_IP, unix.IP_PKTINFO}:
			// Spec_dst is a local address even for a broadcast.
			if info, ok := decode[unix.Inet4Pktinfo](data); ok {
				local = netip.AddrFrom4(info.Spec_dst)
			}
		case [2]int32{unix.IPPROTO_IPV6, unix.IPV6_PKTINFO}:
			info, ok := decode[unix.Inet6Pktinfo](data)
			if to := netip.AddrFrom16(info.Addr); ok && !to.Is4In6() && !to.IsMulticast() {
				local = to
			}
		}
	}
	return stamp, local
}

func decode[T any](data []byte) (v T, ok bool) {
	_, err := binary.Decode(data, binary.NativeEndian, &v)
	return v, err == nil
}

// sendFrom returns the control message that makes local a datagram's source.
func sendFrom(local netip.Addr) []byte {
	switch {
	case local.Is4():
		return unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: local.As4()})
	case local.Is6():
		return unix.PktInfo6(&unix.Inet6Pktinfo{Addr: local.As16()})
	}
	return nil
}

package netio

import (
	"encoding/binary"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/steadyclock"
)

// StampsSends says whether this system's kernel can tell when a datagram left.
const StampsSends = true

// KeepStamping holds an unbound socket that asks for receive stamps. The kernel
// stamps packets only while some socket does, and is slow to start, so a socket
// that lives for one exchange would get its stamp when it is read.
func KeepStamping() (release func()) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return func() {}
	}
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) // Without it stamps are late, not wrong.
	return func() { _ = unix.Close(fd) }
}

// askForControl asks the kernel for each datagram's arrival time and, if conn listens on several addresses,
// its destination. If that fails, arrival times are taken at the read, and routing picks a reply's source.
func askForControl(conn *net.UDPConn) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1)
		// Send stamps, where asked for, come without a copy of the packet, which would need a privilege.
		_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPING, unix.SOF_TIMESTAMPING_OPT_TSONLY)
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

// askForSendStamp returns the control message that has the kernel stamp a datagram as it leaves.
func askForSendStamp() []byte {
	const size = 4
	header := unix.Cmsghdr{Level: unix.SOL_SOCKET, Type: unix.SO_TIMESTAMPING}
	header.SetLen(unix.CmsgLen(size))
	control := make([]byte, unix.CmsgSpace(size))
	_, _ = binary.Encode(control, binary.NativeEndian, header) // It fits.
	binary.NativeEndian.PutUint32(control[unix.CmsgLen(0):], unix.SOF_TIMESTAMPING_TX_SOFTWARE)
	return control
}

// readSendStamp empties the socket's queue of send stamps, and returns the first that
// is not before since, or 0. Earlier ones belong to datagrams that were slow to leave.
func readSendStamp(conn *net.UDPConn, since steadyclock.Wall) (first steadyclock.Wall) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0
	}
	control := make([]byte, controlSize)
	_ = raw.Control(func(fd uintptr) { // It fails only on a closed socket.
		for {
			_, n, _, _, err := unix.Recvmsg(int(fd), nil, control, unix.MSG_ERRQUEUE|unix.MSG_DONTWAIT)
			if err != nil {
				return
			}
			if stamp, _ := readControl(control[:n]); first == 0 && stamp >= since {
				first = stamp
			}
		}
	})
	return first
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

// RetrySoon has TCP send a lost packet again after 15 ms on a quick network, and not after 200. Call it at both ends,
// since it also shortens the delay of acknowledgements. Before Linux 6.15 it does nothing.
func RetrySoon(conn net.Conn) {
	const leastTimeoutUs, longestDelayUs = 15_000, 10_000
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return
	}
	raw, _ := tcp.SyscallConn() // It fails only for a nil connection.
	_ = raw.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_RTO_MIN_US, leastTimeoutUs)
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DELACK_MAX_US, longestDelayUs)
	})
}

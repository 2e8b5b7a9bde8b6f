package link

import (
	"bytes"
	"encoding/binary"
	"net"

	"golang.org/x/sys/unix"

	"github.com/fgtime/fgtime/steadyclock"
)

// askForStamps may fail: without stamps, arrival times are late but not wrong.
func askForStamps(conn *net.UDPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_TIMESTAMPNS, 1) })
	}
}

func stampOf(control []byte) steadyclock.Wall {
	if len(control) < unix.SizeofCmsghdr {
		return 0
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(control)
	var stamp unix.Timespec
	if err != nil || header.Type != unix.SCM_TIMESTAMPNS || binary.Read(bytes.NewReader(data), binary.NativeEndian, &stamp) != nil {
		return 0
	}
	return steadyclock.Wall(stamp.Nano())
}

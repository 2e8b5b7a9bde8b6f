package netio

import (
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// controlSize holds the control messages of any one datagram.
const controlSize = 128

// A Datagram is one UDP packet as it came in.
type Datagram struct {
	// Bytes is only valid until the callback returns.
	Bytes []byte
	From  netip.AddrPort
	// Arrived is the kernel's receive time on Linux, and elsewhere when it was read.
	Arrived steadyclock.Instant

	conn  *net.UDPConn
	clock *steadyclock.Clock
	local netip.Addr
}

// Reply answers the sender. On Linux it does so from the address that was asked:
// routing may prefer another, whose replies an NTP client discards.
func (d Datagram) Reply(reply []byte) error {
	_, _, err := d.conn.WriteMsgUDPAddrPort(reply, sendFrom(d.local), d.From)
	return err
}

// ReplyStamped is Reply, and returns when the reply left: by the kernel's stamp if
// there is one, and else a moment before the send.
func (d Datagram) ReplyStamped(reply []byte) (left steadyclock.Instant, err error) {
	control := append(sendFrom(d.local), askForSendStamp()...)
	before := d.clock.Read()
	if _, _, err := d.conn.WriteMsgUDPAddrPort(reply, control, d.From); err != nil {
		return 0, err
	}
	after := d.clock.Read()
	share, _ := shareOf(readSendStamp(d.conn, before.Machine), before, after)
	return before.Steady.Add(time.Duration(share * float64(after.Base-before.Base))), nil
}

// Receive passes each datagram to use, until conn is closed.
func Receive(conn *net.UDPConn, clock *steadyclock.Clock, use func(Datagram)) {
	askForControl(conn)
	buffer, control := make([]byte, 1<<16), make([]byte, controlSize)
	for {
		n, controlLen, _, from, err := conn.ReadMsgUDPAddrPort(buffer, control)
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(time.Millisecond) // Avoid a busy loop on a lasting error.
			continue
		}
		now := clock.Read()
		arrived := now.Steady
		stamp, local := readControl(control[:controlLen])
		// The kernel stamps with the wall clock, which may be wrong, so use only the stamp's age.
		// An absurd age means that the wall clock was stepped meanwhile.
		if age := time.Duration(now.Machine - stamp); age >= 0 && age < 10*time.Second {
			arrived = arrived.Add(-age)
		}
		from = netip.AddrPortFrom(from.Addr().Unmap(), from.Port())
		use(Datagram{buffer[:n], from, arrived, conn, clock, local})
	}
}

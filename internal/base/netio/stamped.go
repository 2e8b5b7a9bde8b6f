package netio

import (
	"net"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A Stamped is a connected UDP socket for one request, which tells when that left
// and when each reply came. The times are those of [steadyclock.Reading.Base]. Without
// a usable stamp from the kernel, a send is timed early and an arrival late.
type Stamped struct {
	*net.UDPConn
	clock  *steadyclock.Clock
	before steadyclock.Reading // the send
}

// DialStamped opens a socket to a peer. See also [KeepStamping].
func DialStamped(to netip.AddrPort, clock *steadyclock.Clock) (*Stamped, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return nil, err
	}
	askForControl(conn)
	return &Stamped{UDPConn: conn, clock: clock}, nil
}

// Send sends the request.
func (s *Stamped) Send(packet []byte) error {
	control := askForSendStamp()
	s.before = s.clock.Read()
	_, _, err := s.WriteMsgUDP(packet, control, nil)
	return err
}

// Sent returns when the request left. Call it once, after a reply has come.
func (s *Stamped) Sent() steadyclock.Mono {
	stamp, after := readSendStamp(s.UDPConn, s.before.Machine), s.clock.Read()
	share, _ := shareOf(stamp, s.before, after)
	return s.between(share, after)
}

// Receive waits for a datagram, and returns its size and when it came.
func (s *Stamped) Receive(buffer []byte) (n int, arrived steadyclock.Mono, err error) {
	control := make([]byte, controlSize)
	n, controlLen, _, _, err := s.ReadMsgUDPAddrPort(buffer, control)
	after := s.clock.Read()
	if err != nil {
		return 0, 0, err
	}
	stamp, _ := readControl(control[:controlLen])
	if share, ok := shareOf(stamp, s.before, after); ok {
		return n, s.between(share, after), nil
	}
	return n, after.Base, nil
}

func (s *Stamped) between(share float64, after steadyclock.Reading) steadyclock.Mono {
	return s.before.Base + steadyclock.Mono(share*float64(after.Base-s.before.Base))
}

// shareOf places a kernel's stamp between two readings, from 0 to 1. The kernel stamps
// with the wall clock; this way neither its value nor its rate matters. The result is 0
// and false if the stamp is missing, or the wall clock was set meanwhile.
func shareOf(stamp steadyclock.Wall, before, after steadyclock.Reading) (share float64, ok bool) {
	const noise = 5 * time.Microsecond
	stepped := (time.Duration(after.Wall-before.Wall) - after.Mono.Sub(before.Mono)).Abs() > noise
	if stepped || stamp <= before.Machine || stamp > after.Machine {
		return 0, false
	}
	return float64(stamp-before.Machine) / float64(after.Machine-before.Machine), true
}

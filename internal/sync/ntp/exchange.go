package ntp

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// A server learns when its reply left only after sending it. Between members of a
// group it then sends a follow-up, as PTP's two-step clocks do: the same reply, with the
// kernel's stamp as its transmit time. A request asks for one, and a reply promises one,
// by this reference ID.
const twoStep = "2STP"

// followUpWait is how long after a reply its follow-up counts as lost.
const followUpWait = 20 * time.Millisecond

func isTwoStep(packet []byte) bool {
	return len(packet) == headerSize+sealSize && string(packet[atSource:atReference]) == twoStep
}

var errUnsealed = errors.New("it was not signed with the group's key")

// An exchange is the connection that the NTP library makes one query on. It adds what
// the library lacks: the kernel's send stamp, the seal, follow-ups, and kisses without stamps.
type exchange struct {
	*netio.Stamped
	seal *Seal // nil outside a group
	// kissed is called on a kiss-of-death that the rest of the exchange must still confirm.
	kissed func()

	origin         []byte // the request's random stamp, which a reply echoes
	sent, received steadyclock.Mono
}

func (x *exchange) Write(request []byte) (int, error) {
	packet := slices.Clone(request)
	x.origin = packet[atTransmit:headerSize]
	if x.seal != nil {
		x.prime(request)
		copy(packet[atSource:], twoStep)
		packet = x.seal.append(packet, packet)
	}
	err := x.Send(packet)
	if errors.Is(err, syscall.ECONNREFUSED) { // The primer has bounced already.
		return 0, unreachable(err)
	}
	if err != nil {
		return 0, notSent(err)
	}
	return len(request), nil
}

// prime sends an unsealed copy, which a member ignores, ahead of half of the requests.
// A request otherwise meets cold caches and sleeping cores that its reply finds warm, and
// the difference reads as an offset. The other half go alone, since a network card may
// hold back a packet that closely follows another. The servo uses whichever are quicker.
func (x *exchange) prime(request []byte) {
	if x.origin[0]&1 == 0 { // The origin is random.
		_, _ = x.Stamped.Write(request) // The request itself will report a failure.
	}
}

func notSent(err error) error { return fmt.Errorf("%w: %w", servo.ErrNotSent, netio.Cause(err)) }

// unreachable words a failed read, which is how the system reports an ICMP error.
func unreachable(err error) error {
	if errors.Is(err, syscall.ECONNREFUSED) {
		return fmt.Errorf("%w: nothing listens on that port", errUnreachable)
	}
	return fmt.Errorf("%w: %w", errUnreachable, netio.Cause(err))
}

func (x *exchange) Read(reply []byte) (n int, err error) {
	var unproven error
	for {
		n, x.received, err = x.Receive(reply)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return 0, cmp.Or(unproven, errSilent)
		}
		if err != nil {
			return 0, unreachable(err)
		}
		if x.seal != nil && !x.seal.verify(reply[:n]) {
			return 0, errUnsealed
		}
		refusal := refusalIn(reply[:n])
		if refusal == nil {
			break
		}
		if x.answers(reply) {
			return 0, refusal
		}
		// Some servers leave every stamp of a kiss at zero. But so could a forger who
		// has not seen the request, so such a kiss counts only if no real reply follows.
		if bytes.Equal(reply[atOrigin:atReceive], make([]byte, len(x.origin))) {
			unproven = refusal
			x.kissed()
		}
	}
	x.sent = x.Sent()
	if x.seal != nil && isTwoStep(reply[:n]) && x.answers(reply) {
		x.takeFollowUp(reply)
	}
	return n, nil
}

func (x *exchange) answers(reply []byte) bool {
	return bytes.Equal(reply[atOrigin:atReceive], x.origin)
}

// takeFollowUp gives a reply the transmit time of its follow-up, if that comes.
func (x *exchange) takeFollowUp(reply []byte) {
	_ = x.SetReadDeadline(time.Now().Add(followUpWait)) // On a closed socket the read fails too.
	followUp := make([]byte, headerSize+sealSize)
	n, _, err := x.Receive(followUp)
	// A request that the network doubled has two replies. The receive time tells them apart.
	matches := bytes.Equal(followUp[atOrigin:atTransmit], reply[atOrigin:atTransmit])
	if err == nil && matches && x.seal.verify(followUp[:n]) {
		copy(reply[atTransmit:], followUp[atTransmit:headerSize])
	}
}

// refusalIn returns what a reply of stratum 0 says, and nil for any other packet.
func refusalIn(reply []byte) error {
	if len(reply) < headerSize || reply[0]&7 != modeServer || reply[atStratum] != 0 {
		return nil
	}
	switch string(reply[atSource:atReference]) {
	case "RATE":
		return servo.ErrSlowDown
	case "DENY", "RSTR":
		return servo.ErrDenied
	}
	return errUnsynchronised
}

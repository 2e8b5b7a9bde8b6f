package ntp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"github.com/beevik/ntp"

	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

func query(
	ctx context.Context, clock *steadyclock.Clock, address netip.AddrPort, extensions []ntp.Extension,
) (servo.Sample, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(address))
	if err != nil {
		return servo.Sample{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	before := clock.Read()
	// The library takes kernel stamps only from a bare UDPConn and the system's clock.
	reply, err := ntp.QueryWithOptions(address.String(), ntp.QueryOptions{
		Timeout: replyTimeout, Extensions: extensions,
		Dialer: func(_, _ string) (net.Conn, error) { return conn, nil },
	})
	after := clock.Read()
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return servo.Sample{}, errSilent
	case errors.Is(err, syscall.ECONNREFUSED):
		return servo.Sample{}, errRefused
	case err != nil:
		return servo.Sample{}, fmt.Errorf("no valid reply: %w", err)
	case wallStepped(before, after):
		return servo.Sample{}, errWallStepped
	}
	if err := validate(reply); err != nil {
		return servo.Sample{}, err
	}
	stamps := reply.Timestamps
	sample := servo.Sample{
		Sent: monoOf(stamps.ClientXmit, before), Received: monoOf(stamps.ClientRecv, after),
		Arrived:  steadyclock.Instant(stamps.ServerRecv.UnixNano()),
		Answered: steadyclock.Instant(stamps.ServerXmit.UnixNano()),
		Distance: reply.RootDelay/2 + reply.RootDispersion, Stratum: int(reply.Stratum),
	}
	return sample, sample.Check()
}

// validate refuses a reply whose time must not be used.
func validate(reply *ntp.Response) error {
	switch distance := reply.RootDelay/2 + reply.RootDispersion; {
	case reply.KissCode == "RATE":
		return servo.ErrSlowDown
	case reply.KissCode == "DENY" || reply.KissCode == "RSTR":
		return servo.ErrDenied
	case reply.Leap == ntp.LeapNotInSync || reply.Stratum == 0 || reply.Stratum > maxStratum:
		return errUnsynchronised
	case distance > maxDistance:
		return fmt.Errorf("the server says that it may be %v wrong", distance.Round(time.Millisecond))
	case reply.Timestamps.ServerXmit.Sub(reply.Timestamps.ServerRecv) > replyTimeout:
		return errors.New("no valid reply: its time stamps are impossible")
	}
	if err := reply.Validate(); err != nil {
		return fmt.Errorf("no valid reply: %w", err)
	}
	return nil
}

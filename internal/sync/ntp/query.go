package ntp

import (
	"context"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/beevik/ntp"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// errHeld is the outcome of a request that was left out. It says nothing about the server.
var errHeld = errors.New("a kiss-of-death is being confirmed")

// A client holds the rules by which replies are accepted.
type client struct {
	maxDistance time.Duration
	seal        *Seal                 // nil outside a group
	served      func() netip.AddrPort // may be nil
	// kissing holds the addresses that are not asked while a kiss-of-death of theirs is being confirmed.
	kissing sync.Map
}

// query makes one exchange with a server.
func (c *client) query(ctx context.Context, clock *steadyclock.Clock, server netip.AddrPort) (servo.Sample, error) {
	if _, held := c.kissing.Load(server); held {
		return servo.Sample{}, errHeld
	}
	conn, err := netio.DialStamped(server, clock)
	if err != nil {
		return servo.Sample{}, notSent(err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	own := c.servedTo(conn.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap())
	if server == own { // One list of servers may be given to every machine.
		return servo.Sample{}, servo.ErrLoop
	}

	x := &exchange{Stamped: conn, seal: c.seal}
	x.kissed = func() { c.kissing.Store(server, x) }
	defer c.kissing.CompareAndDelete(server, x)
	reply, err := ntp.QueryWithOptions(server.String(), ntp.QueryOptions{
		Timeout: replyTimeout, Dialer: func(_, _ string) (net.Conn, error) { return x, nil },
	})
	if err != nil {
		return servo.Sample{}, explain(err)
	}
	if err := c.validate(reply); err != nil {
		return servo.Sample{}, err
	}
	// At stratum 1 the ID names a kind of clock, and otherwise the server's own source.
	if own.IsValid() && reply.Stratum > 1 && reply.ReferenceID == referenceID(own) {
		return servo.Sample{}, servo.ErrLoop
	}
	sample := servo.Sample{
		Sent: x.sent, Received: x.received,
		Arrived:  steadyclock.Instant(reply.Timestamps.ServerRecv.UnixNano()),
		Answered: steadyclock.Instant(reply.Timestamps.ServerXmit.UnixNano()),
		Distance: reply.RootDelay/2 + reply.RootDispersion, Precision: reply.Precision,
		Stratum: int(reply.Stratum), ID: referenceID(server),
	}
	switch reply.Leap {
	case ntp.LeapAddSecond:
		sample.Leap = time.Second
	case ntp.LeapDelSecond:
		sample.Leap = -time.Second
	}
	return sample, sample.Check()
}

// explain words the failure of an exchange for the user.
func explain(err error) error {
	if isAny(err, errSilent, errUnreachable, errUnsynchronised, servo.ErrSlowDown, servo.ErrDenied, servo.ErrNotSent) {
		return err
	}
	return fmt.Errorf("no valid reply: %w", netio.Cause(err))
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// validate refuses a reply whose time must not be used. It stands in for the library's Validate, which also
// judges the reference time. That says when a server was last set, and ntpd in orphan mode leaves it old or zero.
func (c *client) validate(reply *ntp.Response) error {
	switch distance := reply.RootDelay/2 + reply.RootDispersion + reply.Precision; {
	case reply.Leap == ntp.LeapNotInSync || reply.Stratum > maxStratum:
		return errUnsynchronised
	case reply.Precision < 0 || reply.Precision > GreatestMaxDistance:
		return errors.New("no valid reply: its precision is impossible")
	case distance > c.maxDistance:
		return fmt.Errorf("the server says that it may be %v wrong, over the limit of %v (--ntp-max-error-sec)",
			distance.Round(time.Millisecond), c.maxDistance)
	case reply.Timestamps.ServerXmit.Sub(reply.Timestamps.ServerRecv) > replyTimeout+reply.Precision:
		return errors.New("no valid reply: its time stamps are impossible")
	}
	return nil
}

// servedTo returns where a server can ask this session for the time, or the zero address.
// local is this host's address on the way to that server.
func (c *client) servedTo(local netip.Addr) netip.AddrPort {
	if c.served == nil {
		return netip.AddrPort{}
	}
	served := c.served()
	host := served.Addr().Unmap()
	switch {
	case host.IsUnspecified():
		host = local
	case host.IsLoopback() && !local.IsLoopback():
		return netip.AddrPort{}
	}
	return netip.AddrPortFrom(host, served.Port())
}

// referenceID names a server to those who follow its follower. On NTP's own port it is
// as in RFC 5905. Another port goes into the hash, since one host may run several servers.
func referenceID(server netip.AddrPort) uint32 {
	name := server.Addr().Unmap().AsSlice()
	if server.Port() != Port {
		name = binary.BigEndian.AppendUint16(name, server.Port())
	}
	if len(name) == net.IPv4len {
		return binary.BigEndian.Uint32(name)
	}
	sum := md5.Sum(name)
	return binary.BigEndian.Uint32(sum[:])
}

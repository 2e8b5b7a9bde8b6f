package ntp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// Port is the usual one of NTP.
	Port = 123
	// maxServers limits the servers of one clock.
	maxServers = 16
	// SlowestPoll is the longest poll interval that a user may choose.
	SlowestPoll = servo.SlowestPoll
	fastestPoll = time.Second / 16

	replyTimeout = time.Second
	// UsualMaxDistance is how unsure a server may be of its own time by default, as in chrony.
	UsualMaxDistance = 3 * time.Second
	// GreatestMaxDistance is where NTP calls a server unsynchronised.
	GreatestMaxDistance = 16 * time.Second
)

var (
	errSilent         = errors.New("no reply")
	errUnreachable    = errors.New("cannot reach it")
	errUnsynchronised = errors.New("the server is not synchronised")
)

// Config says what a clock follows: NTP servers, the system clock or nothing.
type Config struct {
	// Servers are each HOST or HOST:PORT.
	Servers []string
	// Poll is the time between requests; 0 gives the pace that public servers expect.
	Poll   time.Duration
	System bool
	// MaxDistance is the error that a server may admit to; 0 means UsualMaxDistance.
	MaxDistance time.Duration
	// Served, if set, returns where this clock is served by NTP, so that a server
	// which follows it can be refused. It may return the zero address.
	Served func() netip.AddrPort
}

// Sources checks the Config and returns its sources.
func (c Config) Sources() ([]Source, error) {
	switch {
	case len(c.Servers) > maxServers:
		return nil, fmt.Errorf("%d NTP servers, but the limit is %d", len(c.Servers), maxServers)
	case c.Poll != 0 && (c.Poll < fastestPoll || c.Poll > SlowestPoll):
		return nil, fmt.Errorf("a poll interval must be from %g to %g s", fastestPoll.Seconds(), SlowestPoll.Seconds())
	case c.MaxDistance < 0 || c.MaxDistance > GreatestMaxDistance:
		return nil, fmt.Errorf("a server's greatest error must be from 0 to %g s", GreatestMaxDistance.Seconds())
	case c.System && len(c.Servers) > 0:
		return nil, errors.New("the clock follows either NTP servers or the system clock, but both are set")
	case c.System:
		return []Source{system()}, nil
	}
	pace := servo.PublicPace()
	if c.Poll != 0 {
		pace = servo.FixedPace(c.Poll)
	}
	var sources []Source
	seen, book := map[string]bool{}, newAddressBook()
	asker := &client{maxDistance: cmp.Or(c.MaxDistance, UsualMaxDistance), served: c.Served}
	for _, address := range c.Servers {
		name, err := netio.Server(strings.ToLower(strings.TrimSpace(address)), Port)
		if err != nil {
			return nil, fmt.Errorf("NTP server %q: %w", address, err)
		}
		if seen[name] {
			return nil, fmt.Errorf("NTP server %s is given twice, which would give it two votes", name)
		}
		seen[name] = true
		server := &namedServer{name: name, book: book, lookUp: netio.Resolve, query: asker.query}
		sources = append(sources, Source{servo.Source{Name: name, Pace: pace}, server.ask})
	}
	return sources, nil
}

// Member returns a group's member as a source. Only replies with its MAC count.
func Member(source servo.Source, address netip.AddrPort, seal Seal) Source {
	source.Smeared = true
	asker := &client{maxDistance: UsualMaxDistance, seal: &seal}
	return Source{source, func(ctx context.Context, clock *steadyclock.Clock) (servo.Sample, error) {
		return asker.query(ctx, clock, address)
	}}
}

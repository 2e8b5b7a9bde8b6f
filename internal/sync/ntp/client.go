package ntp

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/beevik/ntp"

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
	SlowestPoll = 1024 * time.Second
	fastestPoll = time.Second / 16

	replyTimeout = time.Second
	// maxDistance is how unsure a server may be of its own time, as in chrony.
	maxDistance = 3 * time.Second
)

var (
	errSilent         = errors.New("no reply")
	errRefused        = errors.New("nothing listens on that port")
	errUnsynchronised = errors.New("the server is not synchronised")
	errWallStepped    = errors.New("the wall clock was set during the exchange")
)

// Servers returns NTP servers, each HOST or HOST:PORT, as sources. A poll of 0
// gives the pace that public servers expect.
func Servers(addresses []string, poll time.Duration) ([]Source, error) {
	if len(addresses) > maxServers {
		return nil, fmt.Errorf("%d NTP servers, but the limit is %d", len(addresses), maxServers)
	}
	pace := servo.PublicPace()
	if poll != 0 {
		if poll < fastestPoll || poll > SlowestPoll {
			return nil, fmt.Errorf("a poll interval must be from %g to %g seconds", fastestPoll.Seconds(), SlowestPoll.Seconds())
		}
		pace = servo.FixedPace(poll)
	}
	var sources []Source
	seen, taken := map[string]bool{}, &addressBook{byName: map[string]netip.AddrPort{}}
	for _, address := range addresses {
		name, err := netio.Server(strings.ToLower(strings.TrimSpace(address)), Port)
		if err != nil {
			return nil, fmt.Errorf("NTP server %q: %w", address, err)
		}
		if seen[name] {
			return nil, fmt.Errorf("NTP server %s is given twice, which would give it two votes", name)
		}
		seen[name] = true
		server := &namedServer{name: name, taken: taken}
		sources = append(sources, Source{servo.Source{Name: name, Pace: pace}, server.ask})
	}
	return sources, nil
}

// Member returns a group's member as a source. Only replies that bear its seal count.
func Member(source servo.Source, address netip.AddrPort, seal Seal) Source {
	return Source{source, func(ctx context.Context, clock *steadyclock.Clock) (servo.Sample, error) {
		return query(ctx, clock, address, []ntp.Extension{sealer{seal}})
	}}
}

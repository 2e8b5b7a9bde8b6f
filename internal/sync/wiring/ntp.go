package wiring

import (
	"context"
	"net"
	"net/netip"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

func (f *service) sources() ([]ntp.Source, error) {
	f.served.Store(&netip.AddrPort{})
	return ntp.Config{
		Servers: f.servers.Get(), Poll: units.FromSeconds(f.poll.Get()), System: f.system.Get(),
		MaxDistance: units.FromSeconds(f.maxError.Get()), Served: func() netip.AddrPort { return *f.served.Load() },
	}.Sources()
}

// settle steps the clock before frame 0. Silent servers do not keep a session from running.
func (f *service) settle(ctx context.Context, sources []ntp.Source) error {
	jump, err := f.engine.Acquire(ctx, sources, units.FromSeconds(f.wait.Get()))
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		f.env.Log.Warn().Err(err).Msg("starting on this host's own time; a later fix is slewed to")
	default:
		f.env.Log.Info().Float64("step_ms", units.Millis(jump)).Str("source", f.engine.Status().Source).Msg("clock set")
	}
	return nil
}

// A sourceReporter logs what puts a time from NTP servers in doubt, once each time that it begins.
type sourceReporter struct {
	minority, leapDisputed bool
	leap                   servo.Leap
}

func (r *sourceReporter) report(log *zerolog.Logger, s servo.Status) {
	if s.Minority() && !r.minority {
		log.Warn().Msg(s.MinorityWarning())
	}
	if s.LeapDisputed && !r.leapDisputed {
		log.Warn().Msg("only some servers warn of a leap second; do not mix servers that smear it with others")
	}
	if s.Leap != r.leap && s.Leap.By != 0 {
		log.Info().Time("at", s.Leap.At.Time()).Msg("a leap second is due; the clock spreads it over the hour before")
	}
	r.minority, r.leapDisputed, r.leap = s.Minority(), s.LeapDisputed, s.Leap
}

func (f *service) serveNTP() error {
	if f.serve.Get() == "" {
		return nil
	}
	conn, err := f.env.ListenUDP("ntp", f.serve.Get())
	if err != nil {
		return err
	}
	f.served.Store(new(conn.LocalAddr().(*net.UDPAddr).AddrPort()))
	health := f.env.Link("ntp-server", conn.LocalAddr().String())
	health.Set(outlet.Up, "")
	server := &ntp.Server{Clock: f.env.Clock, Quality: f.quality, Limit: ntp.NewLimiter(f.serveLimit.Get())}
	f.env.Go(func(context.Context) {
		netio.Receive(conn, f.env.Clock, func(d netio.Datagram) {
			if !ntp.IsRequest(d.Bytes) {
				health.Malformed.Add(1)
				return
			}
			health.Received.Add(1)
			if server.Answer(d) {
				health.Sent.Add(1)
			}
			health.Dropped.Store(server.Limit.Refused())
		})
	})
	return nil
}

func (f *service) quality() ntp.Quality {
	if !f.set.Load() {
		return ntp.Quality{}
	}
	q := ntp.QualityOf(f.engine.Status())
	q.Distance += time.Duration(f.inherited.Load())
	return q
}

// Package discipline keeps a steady clock on the time of NTP servers, or of the
// system clock. It needs no privileges and never touches the system clock.
//
// The clock jumps once, in [Start]. After that it only slews, by at most 1 ms a
// second, unless [Discipline.Resync] is called. When the sources vanish it runs on
// at the frequency that it has learned. A leap second is spread over the hour before it.
package discipline

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fgtime/fgtime/internal/sync/ntp"
	"github.com/fgtime/fgtime/steadyclock"
)

// Config says what to follow: either Servers or FollowSystem.
type Config struct {
	// Servers are up to 16 NTP servers, each HOST or HOST:PORT. Three outvote a false one.
	Servers []string
	// Poll is the time between requests, from 1/16 s to 1024 s. 0 gives an
	// opening burst and then 64 s, as public servers expect.
	Poll time.Duration
	// FollowSystem follows the host's wall clock, for a host under chrony or PTP.
	FollowSystem bool
	// MaxError is the error that a server may admit to, up to 16 s; 0 means 3 s.
	MaxError time.Duration
	// Wait bounds the wait for most of the servers to agree; 0 means 5 s.
	Wait time.Duration
}

// A State says how a clock stands with its sources.
type State string

// The states of a disciplined clock.
const (
	Acquiring State = "acquiring" // no source has given a usable time yet
	Locked    State = "locked"
	Slewing   State = "slewing"  // it is closing a gap of more than a millisecond
	TooFar    State = "too-far"  // the gap is over 2 s, and only a resync closes it
	Holdover  State = "holdover" // the sources are gone
)

// Status describes a clock at one moment. Its figures mean nothing while Acquiring.
type Status struct {
	State  State
	Source string
	// Offset is the source's time minus the clock's.
	Offset time.Duration
	// FrequencyPPM is the correction to the host's rate.
	FrequencyPPM float64
	RoundTrip    time.Duration
	// ErrorBound contains the clock's error however asymmetric the network is, if
	// most sources are honest and the host's rate strays by under 15 ppm.
	ErrorBound time.Duration
	// Agreeing is how many sources answer and back the time. Unless they are most,
	// a false one may have set it.
	Agreeing int
	// Problems says why each source that is of no use is so, by its name.
	Problems map[string]error
}

// A Discipline steers one clock. It is safe for concurrent use.
type Discipline struct {
	engine *ntp.Engine
	stop   func()
}

// Start steers clock until ctx ends or Stop is called. It first waits for a fix
// and jumps to it, so call it before frame 0. Silent servers are no error: the
// state is then Acquiring, and a later fix is slewed to.
func Start(ctx context.Context, clock *steadyclock.Clock, cfg Config) (*Discipline, error) {
	sources, err := ntp.Config{
		Servers: cfg.Servers, Poll: cfg.Poll, System: cfg.FollowSystem, MaxDistance: cfg.MaxError,
	}.Sources()
	if err != nil {
		return nil, err
	}
	if len(sources) == 0 {
		return nil, errors.New("a discipline needs either Servers or FollowSystem")
	}
	d := &Discipline{}
	d.engine, d.stop = ntp.Start(ctx, clock)
	_, _ = d.engine.Acquire(ctx, sources, cmp.Or(cfg.Wait, 5*time.Second)) // Status tells of a failure.
	if err := ctx.Err(); err != nil {
		d.Stop()
		return nil, err
	}
	return d, nil
}

// Status returns the present state.
func (d *Discipline) Status() Status {
	s := d.engine.Status()
	status := Status{
		State: State(s.State.String()), Source: s.Source, Offset: s.Offset, FrequencyPPM: s.FrequencyPPM,
		RoundTrip: s.RoundTrip, ErrorBound: s.ErrorBound, Agreeing: s.Agreeing, Problems: map[string]error{},
	}
	for _, source := range s.Sources {
		if source.Problem != nil {
			status.Problems[source.Name] = source.Problem
		}
	}
	return status
}

// Resync jumps the clock to its sources' time, backwards if need be, and returns
// by how much. It fails if there has been no fix.
func (d *Discipline) Resync() (time.Duration, error) { return d.engine.Resync() }

// Stop ends the polling and waits for that. The clock keeps its learned frequency.
func (d *Discipline) Stop() { d.stop() }

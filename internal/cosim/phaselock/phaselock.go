// Package phaselock moves a session's grid so that its frames start a margin
// after the packets of a periodic UDP source.
package phaselock

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

const (
	service = "phase-lock"
	// maxOffset is the range of frame-time-offset-ms.
	maxOffset = time.Second
	// deadband is the least error worth a change of the grid.
	deadband = 2 * time.Microsecond
)

// A Lock is the phase-lock feature of a session. It does nothing unless it is given an address.
type Lock struct {
	listen props.Handle[string]
	margin props.Handle[float64]
	report report
	shared bool

	mu        sync.Mutex
	estimator estimator
	health    *outlet.Health // nil until started
}

// Declare declares the lock's settings and outputs.
func Declare(tree *props.Tree) *Lock {
	return &Lock{
		listen: props.Declare[string](tree, props.Spec{
			Path: root + "listen", Access: props.Startup,
			Parse: feature.ParseAddress, Flag: "phase-lock", Metavar: "ADDR",
			Meaning: "Start frames just after the periodic UDP packets that arrive here",
		}),
		margin: props.Declare[float64](tree, props.Spec{
			Path: root + "margin-ms", Access: props.Live, Default: "1",
			Unit: "ms", Max: 1000, Flag: "phase-margin-ms", Metavar: "MS",
			Meaning: "How long after those packets frames start",
		}),
		report: declareReport(tree),
	}
}

// Reset is a [feature.Start] that forgets an earlier start, which failed. It comes before any Share.
func (l *Lock) Reset(context.Context, *feature.Env) error {
	l.shared = false
	return nil
}

// Share is for a link that binds a UDP address before the lock starts. If the
// lock wants the same port, it returns a function for that link to call with
// each arrival, and the lock binds nothing itself. Otherwise it returns nil.
func (l *Lock) Share(addr string) func(steadyclock.Instant) {
	_, theirs, _ := net.SplitHostPort(addr)
	_, ours, err := net.SplitHostPort(l.listen.Get())
	if err != nil || ours != theirs || l.shared {
		return nil
	}
	l.shared = true
	return l.observe
}

func (l *Lock) observe(arrival steadyclock.Instant) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.estimator.observe(arrival)
	if l.health != nil {
		l.health.Received.Add(1)
	}
}

// Start is the lock's [feature.Start].
func (l *Lock) Start(_ context.Context, env *feature.Env) error {
	addr := l.listen.Get()
	if addr == "" {
		return nil
	}
	health := env.Link(service, addr)
	l.mu.Lock()
	l.health = health
	l.mu.Unlock()
	if !l.shared {
		conn, err := env.ListenUDP(service, addr)
		if err != nil {
			return err
		}
		env.Go(func(context.Context) {
			netio.Receive(conn, env.Clock, func(d netio.Datagram) { l.observe(d.Arrived) })
		})
	}
	env.OnPoll(func() { l.steer(env) })
	return nil
}

// steer measures the source and, if it fits, moves the grid.
func (l *Lock) steer(env *feature.Env) {
	cfg, now := env.TM.Config(), env.Clock.Now()
	grid := steadyclock.Grid{Rate: cfg.ModelRate, Offset: cfg.Offset}
	stride := max(1, throttle.Snap(cfg.ModelRate, cfg.FrameRate))
	frame := cfg.ModelRate.Seconds(int64(stride))

	l.mu.Lock()
	m := l.estimator.measure(now, frame)
	l.mu.Unlock()

	l.report.show(m)
	if m.state != locked {
		l.health.Set(m.trouble(frame))
		return
	}
	// Aiming midway to the next correction halves the error that drift builds up.
	start := grid.Instant(stride.After(grid.TickAt(now.Add(feature.PollPeriod / 2))))
	margin := units.FromMillis(l.margin.Get())
	miss := m.lead(start, margin) - margin
	l.report.showLock(m, miss, cfg.Offset-miss-margin)

	offset := cfg.Offset - miss
	if offset.Abs() > maxOffset {
		offset -= units.FromSeconds(frame) * (offset / offset.Abs())
		l.report.slips.Publish(l.report.slips.Get() + 1)
	}
	if miss.Abs() >= deadband {
		if err := env.Tree.Set(clockprops.FrameOffset, props.Of(units.Millis(offset))); err != nil {
			l.health.Set(outlet.Down, err.Error())
			return
		}
	}
	l.health.Set(outlet.Up, fmt.Sprintf("locked to %.6g Hz", 1/m.period))
}

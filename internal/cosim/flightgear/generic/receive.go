package generic

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	serviceName = "generic"
	// maxSenders is the connections that a TCP input takes at once. It is more than
	// one so that a peer which vanished without closing cannot shut out its restart.
	maxSenders = 8
	// lineTimeout is how long part of a line waits for the datagram with its end.
	lineTimeout = time.Second
)

func (g *service) startInput(ctx context.Context, env *feature.Env, c link) error {
	in, err := newInput(env, c)
	if err != nil {
		return feature.BadInput(err)
	}
	if c.medium == file {
		p, err := openPlayback(ctx, env, c, in)
		if err == nil && c.onSimTime {
			return g.stepped.Need(func(st *stepper.Stepper) error { return feature.BadInput(p.playOnSteps(env, st)) })
		}
		g.stepped.OnSetUp(func(st *stepper.Stepper) error { return p.play(ctx, env, st) })
		return feature.BadInput(err)
	}
	if c.onSimTime {
		return g.stepped.Need(func(st *stepper.Stepper) error { return receiveOnSteps(env, st, c, in) })
	}
	g.stepped.OnSetUp(func(st *stepper.Stepper) error {
		if st != nil {
			in.warnOfRealTime(env, st, c)
		}
		return in.announce(st)
	})
	r := &receiver{env: env, in: in, timeout: silenceLimit(c.rate)}
	if c.medium == udp {
		err = r.listenUDP(c.target, g.tap(c.target))
	} else {
		err = r.listenTCP(c.target)
	}
	if err == nil {
		channel.Run(env.TM, c.rate, func(*timemanager.Frame, int64) { in.store() })
	}
	return err
}

// A receiver feeds an input from a socket.
type receiver struct {
	env     *feature.Env
	in      *input
	timeout time.Duration
	inlet   *outlet.Inlet
}

func (r *receiver) addLink(addr net.Addr) {
	r.inlet = outlet.NewInlet(r.env.Link("generic-in", addr.Network()+"://"+addr.String()), r.timeout)
	r.env.OnPoll(func() { r.inlet.Check(r.env.Clock.Now()) })
}

func (r *receiver) take(record []byte, err error) {
	if err == nil {
		err = r.in.take(record)
	}
	if err != nil {
		r.inlet.Malformed(r.env.Clock.Now(), err)
	} else {
		r.inlet.Received(r.env.Clock.Now())
	}
}

func (r *receiver) listenUDP(addr string, tap func(steadyclock.Instant)) error {
	conn, err := r.env.ListenUDP(serviceName, addr)
	if err != nil {
		return err
	}
	r.addLink(conn.LocalAddr())
	lines := &datagrams{splitter: newSplitter(r.in.layout, r.take)}
	r.env.Go(func(context.Context) {
		netio.Receive(conn, r.env.Clock, func(d netio.Datagram) {
			lines.take(d)
			if tap != nil {
				tap(d.Arrived)
			}
		})
	})
	return nil
}

func (r *receiver) listenTCP(addr string) error {
	listener, err := r.env.ListenTCP(serviceName, addr)
	if err != nil {
		return err
	}
	r.addLink(listener.Addr())
	read := func(conn net.Conn) {
		c := newSplitter(r.in.layout, r.take)
		_, _ = io.Copy(c, conn) // However it ends, the sender may connect again.
		c.abandon()
	}
	refuse := func(net.Conn) {
		r.inlet.Dropped(r.env.Clock.Now(), fmt.Errorf("a connection over the limit of %d", maxSenders))
	}
	r.env.Go(func(ctx context.Context) { netio.Serve(ctx, listener, maxSenders, read, refuse) })
	return nil
}

// datagrams splits records from UDP. A line may span datagrams, as in FlightGear,
// but only if they come from one sender in quick succession.
type datagrams struct {
	*splitter
	from  netip.AddrPort
	since steadyclock.Instant // when the unfinished line began
}

func (g *datagrams) take(d netio.Datagram) {
	if g.layout.binary {
		g.use(d.Bytes, nil)
		return
	}
	if d.From != g.from || d.Arrived.Sub(g.since) > lineTimeout {
		g.abandon()
	}
	lines, waiting := g.lines, len(g.pending) > 0 || g.skipping
	_, _ = g.Write(d.Bytes)
	if g.layout.lineEnd == "" {
		g.finish()
	}
	g.from = d.From
	if !waiting || g.lines > lines {
		g.since = d.Arrived
	}
}

package share

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/poll"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/sync/group"
	"github.com/fgtime/fgtime/props"
)

// redialPeriod is the time between two tries to call a member.
const redialPeriod = 50 * time.Millisecond

// errEnded says that the called member's session has ended.
var errEnded = errors.New("it has ended")

// A peer is another member, as this one calls it. One call brings its glances and takes writes to it.
// A second brings its rows, if steps or views here need them.
type peer struct {
	*source
	service *service
	info    group.Peer
	hangUp  context.CancelFunc
	outbox  outbox
	// listedAt is when the group last had the member. Only a survey uses it.
	listedAt time.Time
	// shown is the catalog that the tree has nodes for, or nil until the member has answered.
	shown atomic.Pointer[catalog]
	// connected says that the first call is open, and left that the member has said goodbye in it.
	connected, left atomic.Bool
	health          atomic.Pointer[outlet.Health]

	// showing is held while the tree takes a glance, and glanced is that glance's date.
	showing sync.Mutex
	glanced date
}

// roots returns what the member shares, if that is known.
func (p *peer) roots() []string {
	if c := p.shown.Load(); c != nil {
		return c.Roots
	}
	return nil
}

// call opens a connection, and greets the member.
func (p *peer) call(ctx context.Context, hello greeting, use func(io.Writer, *frameReader) error) error {
	s := p.service
	dialing, cancel := context.WithTimeout(ctx, greetingWait)
	conn, err := s.group.Call(dialing, p.info.Address)
	cancel()
	if err != nil {
		return err
	}
	netio.RetrySoon(conn)
	socket := poll.NewConn(conn)
	return netio.Hold(ctx, socket, func(stream net.Conn) error {
		if s.tls != nil {
			stream = tls.Client(stream, s.tls)
		}
		hello.From, hello.To, hello.Name, hello.Roots = s.id, p.id, s.name, s.roots
		if _, err := stream.Write(encode(message{Greeting: &hello})); err != nil {
			return err
		}
		frames := newFrameReader(stream)
		frames.poller = &socket.Poller
		return use(stream, frames)
	})
}

// keepCalling runs until ctx or the member's session ends.
func (p *peer) keepCalling(ctx context.Context) {
	for {
		err := p.call(ctx, greeting{}, func(out io.Writer, frames *frameReader) error { return p.converse(ctx, out, frames) })
		p.connected.Store(false)
		if errors.Is(err, errEnded) {
			p.left.Store(true)
			return
		}
		p.noteFault(err)
		if !netio.Sleep(ctx, redialPeriod) {
			return
		}
	}
}

func (p *peer) noteFault(err error) {
	if errors.Is(err, errMalformed) {
		p.health.Load().Malformed.Add(1)
	}
}

// converse shows the member's glances in the tree, and sends it the writes that were made here.
func (p *peer) converse(ctx context.Context, out io.Writer, frames *frameReader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.service.running.Go(func() { p.outbox.deliver(ctx, out) })
	var nodes []*props.Node
	var glance row
	for {
		frame, err := frames.next()
		if err != nil {
			return err
		}
		if isRow(frame) {
			if err := glance.decode(frame[frameHeader:], len(nodes)); err != nil {
				return err
			}
			p.show(nodes, &glance)
			continue
		}
		m, err := decode(frame[frameHeader:])
		switch {
		case err != nil:
		case m.Catalog != nil:
			nodes, err = p.mirror(nodes, m.Catalog)
		case m.Receipt != nil:
			p.settle(m.Receipt)
		case m.End:
			p.awaitLastRow(ctx)
			err = errEnded
		}
		if err != nil {
			return err
		}
	}
}

func (p *peer) show(nodes []*props.Node, glance *row) {
	p.health.Load().Received.Add(1)
	p.showing.Lock()
	defer p.showing.Unlock()
	p.glanced = date{glance.Run, glance.Step, glance.flags&undatedRow == 0}
	for _, c := range glance.changes {
		if n := nodes[c.index]; n != nil && n.Value() != c.value {
			n.Show(c.value)
		}
	}
}

// sample returns a value of the newest glance. It has no value if that has no date.
func (p *peer) sample(n *props.Node) signals.Sample {
	p.showing.Lock()
	defer p.showing.Unlock()
	if !p.glanced.known {
		return signals.Sample{}
	}
	return signals.Sample{Run: p.glanced.run, Step: p.glanced.step, Value: n.Value()}
}

// awaitLastRow keeps the member from going while its rows are still on their way.
func (p *peer) awaitLastRow(ctx context.Context) {
	for {
		p.mu.Lock()
		done := p.ended || !p.wanted
		p.mu.Unlock()
		if done || !netio.Sleep(ctx, time.Millisecond) {
			return
		}
	}
}

// keepReading calls for rows while steps or views need them.
func (p *peer) keepReading(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-p.asked:
		default:
		}
		since, request := p.need()
		r := &rowReader{peer: p, request: request, queues: since != nil, views: p.service.viewsOf(p.roots())}
		calling, hangUp := context.WithCancel(ctx)
		var watching sync.WaitGroup
		watching.Go(func() {
			select {
			case <-p.asked:
				hangUp()
			case <-calling.Done():
			}
		})
		err := errEnded
		if r.queues || len(r.views) > 0 {
			err = p.call(calling, greeting{Rows: true, Since: since},
				func(_ io.Writer, frames *frameReader) error { return r.read(calling, frames) })
		}
		if errors.Is(err, errEnded) {
			<-calling.Done()
		} else {
			p.noteFault(err)
			netio.Sleep(calling, redialPeriod)
		}
		hangUp()
		watching.Wait()
	}
}

// A rowReader takes the rows of one call.
type rowReader struct {
	*peer
	request int
	// queues says that steps need the rows.
	queues bool
	count  int
	row    row

	views []func(*signals.Row)
	// seen is what the views are given. They get nothing until the rows are live.
	seen         signals.Row
	live, hasRow bool
}

func (r *rowReader) read(ctx context.Context, frames *frameReader) error {
	steps := r.service.steps
	wake := func() {
		// One wake serves all the rows that came together.
		if frames.in.Buffered() == 0 || r.full() {
			steps.Hurry()
			frames.poller.On = steps.Races()
		}
	}
	for {
		frame, err := frames.next()
		if err != nil {
			return err
		}
		if !isRow(frame) {
			err = r.hear(frame[frameHeader:])
			steps.Wake()
		} else if err = r.row.decode(frame[frameHeader:], r.count); err == nil {
			r.view()
			if r.queues {
				r.push(ctx, frame, r.request, wake)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (r *rowReader) hear(content []byte) error {
	m, err := decode(content)
	switch {
	case err != nil:
		return err
	case m.Catalog != nil && len(m.Catalog.Entries) >= r.count:
		for _, e := range m.Catalog.Entries[r.count:] {
			if e.Drive {
				e.Path = ""
			}
			r.seen.Paths, r.seen.Values = append(r.seen.Paths, e.Path), append(r.seen.Values, props.Value{})
		}
		r.count = len(m.Catalog.Entries)
		return errors.Join(r.service.takeDrives(m.Catalog), r.learn(m.Catalog))
	case m.Live:
		r.live = true
		r.tellViews()
	case m.End:
		r.finished.Store(m.Planned)
		r.end(r.request)
		return errEnded
	}
	return nil
}

func (r *rowReader) view() {
	if len(r.views) == 0 {
		return
	}
	for _, c := range r.row.changes {
		r.seen.Values[c.index] = c.value
	}
	if (r.row.Phase == signals.Closed || r.row.Phase == signals.Final) && len(r.row.pending) == 0 {
		r.seen.Owner, r.seen.Run, r.seen.Step, r.hasRow = r.info.Name, r.row.Run, r.row.Step, true
		r.tellViews()
	}
}

func (r *rowReader) tellViews() {
	if r.live && r.hasRow {
		for _, fn := range r.views {
			fn(&r.seen)
		}
	}
}

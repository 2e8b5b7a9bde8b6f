package share

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/core/scenario"
	"github.com/fgtime/fgtime/props"
)

// This file answers other members' calls.

// greetingWait bounds a handshake.
const greetingWait = 10 * time.Second

// A guest is a member that has called this one.
type guest struct {
	// hangUp ends all its calls.
	ctx    context.Context
	hangUp context.CancelFunc
	// calls counts those that are open, and called is when the last began. The service's lock guards them.
	calls  int
	called time.Time

	// last answers the newest batch that was applied.
	applying sync.Mutex
	last     receipt
}

// answer serves one call, until it ends.
func (s *service) answer(conn net.Conn) {
	netio.RetrySoon(conn)
	socket := &eagerConn{Conn: conn}
	var stream net.Conn = socket
	if s.tls != nil {
		stream = tls.Server(socket, s.tls)
	}
	_ = conn.SetDeadline(time.Now().Add(greetingWait)) // A broken connection fails the read too.
	frames := newFrameReader(stream)
	m, err := frames.message()
	if err != nil || m.Greeting == nil {
		s.history.health.Malformed.Add(1)
		return
	}
	if m.Greeting.To != s.id {
		return // The call is for a former session at this address.
	}
	_ = conn.SetDeadline(time.Time{})
	g := s.welcome(m.Greeting)
	defer s.farewell(g)
	ctx, hangUp := context.WithCancel(g.ctx)
	defer hangUp()
	err = netio.Hold(ctx, conn, func(net.Conn) error {
		if !m.Greeting.Rows {
			return s.serveGlances(ctx, hangUp, g, stream, frames)
		}
		socket.makeEager()
		f := &feed{
			name: "the reader " + m.Greeting.Name, steps: m.Greeting.Since != nil,
			socket: socket, stream: stream, bell: make(chan struct{}, 1),
		}
		return s.serveRows(ctx, hangUp, f, m.Greeting, frames)
	})
	if errors.Is(err, errMalformed) {
		s.history.health.Malformed.Add(1)
	}
}

func (s *service) welcome(hello *greeting) *guest {
	if path := overlap(s.roots, hello.Roots); path != "" {
		s.report(bothOffer(path, s.name, hello.Name))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	g := s.guests[hello.From]
	if g == nil {
		g = &guest{}
		s.guests[hello.From] = g
	}
	if g.ctx == nil || g.ctx.Err() != nil {
		g.ctx, g.hangUp = context.WithCancel(s.life)
	}
	g.calls, g.called = g.calls+1, time.Now()
	return g
}

func (s *service) farewell(g *guest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g.calls--
}

// serveRows returns when the reader has hung up, which it does once it has the last row.
func (s *service) serveRows(ctx context.Context, hangUp func(), f *feed, hello *greeting, frames *frameReader) error {
	var listening sync.WaitGroup
	defer listening.Wait()
	listening.Go(func() {
		defer hangUp()
		_, _ = frames.next() // A reader of rows says nothing more.
	})
	err := s.history.serve(ctx, f, hello.Since)
	if err != nil {
		hangUp()
	}
	return err
}

// serveGlances sends the catalog and the values that the tree shows, and takes the caller's writes.
func (s *service) serveGlances(ctx context.Context, hangUp func(), g *guest, out io.Writer, frames *frameReader) error {
	gl := &glancer{service: s, out: out}
	var ticking sync.WaitGroup
	defer ticking.Wait()
	defer hangUp()
	ticking.Go(func() {
		for gl.send(nil, nil) == nil && netio.Sleep(ctx, glancePeriod) {
			if s.ending.Load() {
				_ = gl.send(nil, &message{End: true}) // The caller hangs up.
				return
			}
		}
		hangUp()
	})
	for {
		m, err := frames.message()
		if err != nil || m.Batch == nil {
			return err
		}
		answer := s.apply(g, m.Batch)
		if err := gl.send(m.Batch.Writes, &message{Receipt: &answer}); err != nil {
			return err
		}
	}
}

// apply makes a guest's writes, unless it has made them already.
func (s *service) apply(g *guest, b *batch) receipt {
	g.applying.Lock()
	defer g.applying.Unlock()
	if b.Number <= g.last.Number {
		return g.last
	}
	g.last = receipt{Number: b.Number, Refusals: map[string]string{}}
	for _, w := range b.Writes {
		err := s.applyOne(w)
		if refusal, ok := errors.AsType[*props.Error](err); ok {
			err = refusal.Err
		}
		if err != nil {
			g.last.Refusals[w.key()] = err.Error()
		}
	}
	s.history.health.Received.Add(int64(len(b.Writes)))
	return g.last
}

// applyOne lets a guest write only what this member shares, and so none of its settings.
func (s *service) applyOne(w write) error {
	shared := validPath(w.Path) && covers(s.roots, w.Path)
	if n, err := s.env.Tree.Find(w.Path); err == nil {
		_, declared := n.Spec()
		shared = shared && !declared
	}
	if !shared {
		return errors.New("it is not shared")
	}
	input := props.Write{Path: w.Path, Value: w.Value.Value}
	if w.At == "" {
		return s.env.Writer.Apply(input)
	}
	schedule, err := scenario.SetAt(w.At, input)
	if err != nil {
		return err
	}
	return s.env.Writer.Apply(schedule)
}

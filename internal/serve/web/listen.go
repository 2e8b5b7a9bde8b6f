package web

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
)

const (
	maxConnections = 512
	maxHeader      = 16 << 10
	// sendBuffer bounds what the kernel holds for a client that does not read.
	sendBuffer     = 128 << 10
	requestTimeout = 10 * time.Second
	replyTimeout   = 30 * time.Second
	idleTimeout    = time.Minute
	// farewell is how long streams get to send their last records.
	farewell = time.Second
)

// serve answers on listener until the session closes.
func (s *server) serve(listener net.Listener) {
	s.health.Set(outlet.Up, "")
	seats := &seating{Listener: listener, conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{
		Handler: s, MaxHeaderBytes: maxHeader, ReadTimeout: requestTimeout, WriteTimeout: replyTimeout, IdleTimeout: idleTimeout,
		ErrorLog: log.New(s.env.Log, "", 0),
	}
	s.env.Go(func(context.Context) { _ = server.Serve(seats) }) // It ends when seats is closed.
	s.env.Go(func(ctx context.Context) {
		netio.Serve(ctx, listener, maxConnections, func(conn net.Conn) {
			s.connections.Add(1)
			defer s.connections.Add(-1)
			seats.offer(conn)
		}, s.turnAway)
	})
	s.env.Defer(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		close(s.ending)
		server.SetKeepAlivesEnabled(false)
		// Shutdown would wait for spare connections that a browser never used, but not for WebSockets.
		for s.requests.Load() > 0 && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return server.Close()
	})
}

func (s *server) turnAway(conn net.Conn) {
	s.health.Dropped.Add(1)
	body := fmt.Sprintf(`{"error":"over the limit of %d connections","status":503}`, maxConnections)
	fmt.Fprintf(conn, "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", jsonType, len(body), body)
	// Closing with the request unread would reset the connection, and could lose the answer.
	_, _ = io.CopyN(io.Discard, conn, maxHeader)
}

// seating hands the connections that [netio.Serve] admits to an [http.Server].
type seating struct {
	net.Listener
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

// offer returns when the server, or a WebSocket's handler, has closed conn.
func (l *seating) offer(conn net.Conn) {
	tcp := conn.(*net.TCPConn)
	_ = tcp.SetWriteBuffer(sendBuffer) // The system's own limit will do.
	left := make(chan struct{})
	select {
	case l.conns <- &seated{tcp, sync.OnceFunc(func() { close(left) })}:
		<-left
	case <-l.closed:
	}
}

func (l *seating) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *seating) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

type seated struct {
	*net.TCPConn
	leave func()
}

func (c *seated) Close() error {
	defer c.leave()
	return c.TCPConn.Close()
}

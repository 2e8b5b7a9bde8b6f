package web

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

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
	refusalTimeout = 50 * time.Millisecond
	// drainTimeout is how long streams get to send their last records.
	drainTimeout = time.Second
)

// serve answers on listener until the session closes.
func (s *server) serve(listener net.Listener) {
	s.health.Set(outlet.Up, "")
	server := &http.Server{
		Handler: s, MaxHeaderBytes: maxHeader, ReadTimeout: requestTimeout,
		WriteTimeout: replyTimeout, IdleTimeout: idleTimeout,
		ErrorLog: log.New(s.env.Log, "", 0),
		// The server writes the end of a reply after its handler has returned, so a request is counted
		// until its connection is idle or closed.
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateActive || state == http.StateIdle {
				conn.(*countedConn).setBusy(state == http.StateActive)
			}
		},
	}
	s.env.Go(func(ctx context.Context) {
		limited := &limitedListener{Listener: listener, server: s, life: ctx}
		_ = server.Serve(limited) // It ends when the server is closed.
		limited.open.Wait()
	})
	s.env.Defer(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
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

func (s *server) refuseConnection(conn net.Conn) {
	defer conn.Close()
	s.health.Dropped.Add(1)
	_ = conn.SetDeadline(time.Now().Add(refusalTimeout)) // It fails only if conn is closed.
	body := fmt.Sprintf(`{"error":"over the limit of %d connections","status":503}`, maxConnections)
	fmt.Fprintf(conn, "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"+
		"Content-Type: %s\r\nContent-Length: %d\r\n\r\n%s", jsonType, len(body), body)
	// Closing with the request unread would reset the connection, and could lose the answer.
	_, _ = io.CopyN(io.Discard, conn, maxHeader)
}

// A limitedListener answers 503 to connections over the limit, and closes the others when life ends.
type limitedListener struct {
	net.Listener
	server *server
	life   context.Context
	open   sync.WaitGroup
}

func (l *limitedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	for err == nil && l.server.connections.Load() >= maxConnections {
		l.server.refuseConnection(conn)
		conn, err = l.Listener.Accept()
	}
	if err != nil {
		return nil, err
	}
	tcp := conn.(*net.TCPConn)
	_ = tcp.SetWriteBuffer(sendBuffer) // The system's own limit will do.
	l.server.connections.Add(1)
	l.open.Add(1)
	// The HTTP server does not close a connection that has become a WebSocket.
	stop := context.AfterFunc(l.life, func() { tcp.Close() })
	return &countedConn{TCPConn: tcp, requests: &l.server.requests, release: sync.OnceFunc(func() {
		stop()
		l.server.connections.Add(-1)
		l.open.Done()
	})}, nil
}

// A countedConn counts as one of requests while it is busy.
type countedConn struct {
	*net.TCPConn
	release  func()
	requests *atomic.Int64
	busy     atomic.Bool
}

func (c *countedConn) setBusy(busy bool) {
	switch was := c.busy.Swap(busy); {
	case busy && !was:
		c.requests.Add(1)
	case was && !busy:
		c.requests.Add(-1)
	}
}

func (c *countedConn) Close() error {
	defer c.release()
	defer c.setBusy(false)
	return c.TCPConn.Close()
}

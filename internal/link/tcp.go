package link

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

const (
	shortestRetry = 50 * time.Millisecond
	longestRetry  = time.Second
	dialTimeout   = 3 * time.Second
)

// Redial keeps a TCP connection to addr until ctx ends. It calls use for each
// connection, and closes it when use returns or ctx ends.
func Redial(ctx context.Context, addr string, health *Health, use func(net.Conn) error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	for retry := shortestRetry; ; retry = min(2*retry, longestRetry) {
		conn, err := dialer.DialContext(ctx, "tcp", addr)
		if err == nil {
			health.Set(Up, "")
			since := time.Now()
			state := Waiting
			if err = hold(ctx, conn, use); err == nil {
				err = errors.New("the connection ended")
			} else if _, network := errors.AsType[net.Error](err); !network && !errors.Is(err, io.EOF) {
				state = Down
			}
			if ctx.Err() == nil {
				health.Set(state, Cause(err).Error())
			}
			if time.Since(since) > longestRetry {
				retry = shortestRetry
			}
		} else if ctx.Err() == nil {
			health.Set(Waiting, Cause(err).Error())
		}
		if !pause(ctx, retry) {
			return
		}
	}
}

// Serve calls use on its own goroutine for each connection to listener, for at
// most limit at once; refuse, if not nil, gets the others. It closes them all,
// and returns when ctx has ended and every call has returned.
func Serve(ctx context.Context, listener net.Listener, limit int, use, refuse func(net.Conn)) {
	var running sync.WaitGroup
	defer running.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	seats := make(chan struct{}, limit)
	for {
		conn, err := listener.Accept()
		if err != nil {
			// Running out of descriptors passes.
			if errors.Is(err, net.ErrClosed) || !pause(ctx, shortestRetry) {
				return
			}
			continue
		}
		select {
		case seats <- struct{}{}:
			running.Go(func() {
				defer func() { <-seats }()
				_ = hold(ctx, conn, func(conn net.Conn) error { use(conn); return nil })
			})
		default:
			if refuse != nil && conn.SetDeadline(time.Now().Add(shortestRetry)) == nil {
				refuse(conn)
			}
			conn.Close()
		}
	}
}

// Linger ends our side of a TCP connection, and discards input until the peer ends
// its own or d has passed. Closing with input unread would reset the connection,
// which can lose our last words.
func Linger(conn net.Conn, d time.Duration) {
	if tcp, ok := conn.(*net.TCPConn); ok && tcp.CloseWrite() == nil && tcp.SetReadDeadline(time.Now().Add(d)) == nil {
		_, _ = io.Copy(io.Discard, tcp) // However it ends, the connection is done.
	}
}

func hold(ctx context.Context, conn net.Conn, use func(net.Conn) error) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return use(conn)
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

package netio

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// acceptRetry is the pause after a failed Accept, and the time to refuse a client.
const acceptRetry = 50 * time.Millisecond

// Serve calls use on its own goroutine for each connection to listener, for at
// most limit at once; refuse, if not nil, gets the others. It closes them all,
// and returns when ctx has ended and every call has returned.
func Serve(ctx context.Context, listener net.Listener, limit int, use, refuse func(net.Conn)) {
	var running sync.WaitGroup
	defer running.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	slots := make(chan struct{}, limit)
	for {
		conn, err := listener.Accept()
		if err != nil {
			// Other errors, such as running out of descriptors, are temporary.
			if errors.Is(err, net.ErrClosed) || !Sleep(ctx, acceptRetry) {
				return
			}
			continue
		}
		select {
		case slots <- struct{}{}:
			running.Go(func() {
				defer func() { <-slots }()
				_ = Hold(ctx, conn, func(conn net.Conn) error { use(conn); return nil })
			})
		default:
			if refuse != nil && conn.SetDeadline(time.Now().Add(acceptRetry)) == nil {
				refuse(conn)
			}
			conn.Close()
		}
	}
}

// Linger ends our side of a TCP connection, and discards input until the peer ends
// its own or d has passed. Closing with input unread would reset the connection,
// which can lose the last data that we sent.
func Linger(conn net.Conn, d time.Duration) {
	if tcp, ok := conn.(*net.TCPConn); ok && tcp.CloseWrite() == nil && tcp.SetReadDeadline(time.Now().Add(d)) == nil {
		_, _ = io.Copy(io.Discard, tcp) // However it ends, the connection is done.
	}
}

// Hold calls use, and closes conn when use returns or ctx ends.
func Hold(ctx context.Context, conn net.Conn, use func(net.Conn) error) error {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	return use(conn)
}

// Sleep reports whether d passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

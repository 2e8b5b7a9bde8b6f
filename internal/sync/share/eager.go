package share

import (
	"net"
	"sync"

	"github.com/fgtime/fgtime/internal/base/poll"
)

// An eagerConn lies below TLS, and lets a step write a row without waiting and without another goroutine.
// Once it is eager, a Write gives the socket what that takes at once, and keeps the rest for flush.
type eagerConn struct {
	net.Conn

	mu sync.Mutex
	// try is nil until the connection is eager.
	try            func([]byte) int
	backlog, spare []byte
	flushing       bool
}

func (c *eagerConn) makeEager() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.try = poll.NewConn(c.Conn).TryWrite
}

func (c *eagerConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	if c.try == nil {
		c.mu.Unlock()
		return c.Conn.Write(p)
	}
	defer c.mu.Unlock()
	var sent int
	if len(c.backlog) == 0 && !c.flushing {
		sent = c.try(p)
	}
	c.backlog = append(c.backlog, p[sent:]...)
	return len(p), nil
}

func (c *eagerConn) backedUp() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.backlog) > 0
}

// flush waits until the socket has taken the backlog.
func (c *eagerConn) flush() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.backlog) > 0 && err == nil {
		c.backlog, c.spare, c.flushing = c.spare[:0], c.backlog, true
		c.mu.Unlock()
		_, err = c.Conn.Write(c.spare)
		c.mu.Lock()
		c.flushing = false
	}
	return err
}

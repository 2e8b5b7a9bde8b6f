package poll

import (
	"net"
	"syscall"
)

// A Conn is a connection that can also be read and written without waiting.
// One goroutine at a time may read, and one may write.
type Conn struct {
	net.Conn
	// Poller, if it is on, has Read poll before it sleeps.
	Poller Poller

	// raw is nil if the connection is no socket.
	raw     syscall.RawConn
	in, out transfer
	muted   bool
	unsent  []byte
}

// A transfer passes bytes to a system call and their count back, so that no call needs a new closure.
type transfer struct {
	call  func(fd uintptr) bool
	bytes []byte
	count int
}

// NewConn wraps a connection. From then on, only the wrapper should be read.
func NewConn(conn net.Conn) *Conn {
	c := &Conn{Conn: conn}
	if socket, ok := conn.(syscall.Conn); ok {
		c.raw, _ = socket.SyscallConn() // It fails only for a nil connection.
	}
	c.in.call = func(fd uintptr) bool {
		c.mute(fd, true)
		c.in.count = readNow(fd, c.in.bytes)
		return true
	}
	c.out.call = func(fd uintptr) bool {
		c.out.count = writeNow(fd, c.out.bytes)
		return true
	}
	return c
}

// mute keeps each packet from waking Go's network thread, which would cost what polling saves.
func (c *Conn) mute(fd uintptr, on bool) {
	if c.muted != on {
		c.muted = on
		setMuted(fd, on)
	}
}

// TryRead reads what has arrived. It leaves an error, or the end, to the next Read.
func (c *Conn) TryRead(p []byte) int {
	c.in.bytes, c.in.count = p, 0
	if c.raw != nil && supported {
		_ = c.raw.Read(c.in.call)
	}
	return c.in.count
}

// TryWrite writes what the socket takes at once. It leaves an error to the next Write.
func (c *Conn) TryWrite(p []byte) int {
	c.out.bytes, c.out.count = p, 0
	if c.raw != nil {
		_ = c.raw.Write(c.out.call)
	}
	return c.out.count
}

func (c *Conn) Read(p []byte) (int, error) {
	if c.Poller.Until(func() bool { return c.TryRead(p) > 0 }) {
		return c.in.count, nil
	}
	if c.muted {
		_ = c.raw.Control(func(fd uintptr) { c.mute(fd, false) }) // On a closed socket the read fails too.
	}
	return c.Conn.Read(p)
}

// BeginWrite writes without waiting. p must stay as it is until [Conn.FinishWrite] has written the rest.
func (c *Conn) BeginWrite(p []byte) { c.unsent = p[c.TryWrite(p):] }

// Written reports whether nothing is left for [Conn.FinishWrite].
func (c *Conn) Written() bool { return len(c.unsent) == 0 }

// FinishWrite waits until the socket has taken all that [Conn.BeginWrite] was given.
func (c *Conn) FinishWrite() (err error) {
	if len(c.unsent) > 0 {
		_, err = c.Write(c.unsent)
	}
	c.unsent = nil
	return err
}

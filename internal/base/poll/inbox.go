package poll

import (
	"errors"
	"slices"
)

// ErrFull says that an inbox has reached its limit.
var ErrFull = errors.New("too many bytes are unread")

// An Inbox keeps what has been read from a connection, until its reader finds a whole message there.
type Inbox struct {
	conn  *Conn
	limit int
	buf   []byte
	used  int
}

// NewInbox returns an inbox that holds up to limit unread bytes.
func NewInbox(conn *Conn, limit int) *Inbox { return &Inbox{conn: conn, limit: limit} }

// Unread returns the bytes that have not been discarded. They are valid until the next fill.
func (in *Inbox) Unread() []byte { return in.buf[in.used:] }

// Discard drops the first n unread bytes.
func (in *Inbox) Discard(n int) { in.used += n }

// TryFill adds what has arrived, without waiting, and reports whether there was anything.
func (in *Inbox) TryFill() bool {
	n := in.conn.TryRead(in.room())
	in.buf = in.buf[:len(in.buf)+n]
	return n > 0
}

// Fill waits for more bytes.
func (in *Inbox) Fill() error {
	room := in.room()
	if len(room) == 0 {
		return ErrFull
	}
	n, err := in.conn.Read(room)
	in.buf = in.buf[:len(in.buf)+n]
	return err
}

// room returns the space for more bytes, which is empty at the limit.
func (in *Inbox) room() []byte {
	in.buf, in.used = in.buf[:copy(in.buf, in.Unread())], 0
	in.buf = slices.Grow(in.buf, 4096)
	return in.buf[len(in.buf):min(cap(in.buf), in.limit)]
}

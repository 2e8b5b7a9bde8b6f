package participants

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/poll"
)

// A lineReader gives a connection's lines that are not blank.
// A line that was cut short, by a crash say, never passes for a whole one.
type lineReader struct {
	conn *poll.Conn
	buf  []byte
	used int
}

// hasLine drops blank lines, and reports whether another is there.
func (r *lineReader) hasLine() bool {
	for {
		line, _, whole := bytes.Cut(r.buf[r.used:], []byte{'\n'})
		if !whole || len(bytes.TrimSpace(line)) > 0 {
			return whole
		}
		r.used += len(line) + 1
	}
}

// room returns the space for more bytes, which is empty if a line is too long.
func (r *lineReader) room() []byte {
	r.buf, r.used = r.buf[:copy(r.buf, r.buf[r.used:])], 0
	r.buf = slices.Grow(r.buf, 4096)
	return r.buf[len(r.buf):min(cap(r.buf), maxLine)]
}

// arrived reports, without waiting, whether a line is there.
func (r *lineReader) arrived() bool {
	if !r.hasLine() {
		n := r.conn.TryRead(r.room())
		r.buf = r.buf[:len(r.buf)+n]
	}
	return r.hasLine()
}

// await waits until a line is there.
func (r *lineReader) await() error {
	for !r.hasLine() {
		room := r.room()
		if len(room) == 0 {
			return breach{fmt.Errorf("a line is over the limit of %d bytes", maxLine)}
		}
		n, err := r.conn.Read(room)
		r.buf = r.buf[:len(r.buf)+n]
		if errors.Is(err, io.EOF) {
			return errors.New("it closed the connection")
		} else if err != nil {
			return netio.Cause(err)
		}
	}
	return nil
}

func (r *lineReader) next() (string, error) {
	if err := r.await(); err != nil {
		return "", err
	}
	line, _, _ := bytes.Cut(r.buf[r.used:], []byte{'\n'})
	r.used += len(line) + 1
	return string(bytes.TrimSpace(line)), nil
}

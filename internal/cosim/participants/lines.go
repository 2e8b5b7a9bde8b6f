package participants

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/poll"
)

// A lineReader gives a connection's lines that are not blank.
// A line that was cut short, by a crash say, never passes for a whole one.
type lineReader struct{ inbox *poll.Inbox }

// hasLine drops blank lines, and reports whether another is there.
func (r *lineReader) hasLine() bool {
	for {
		line, _, whole := bytes.Cut(r.inbox.Unread(), []byte{'\n'})
		if !whole || len(bytes.TrimSpace(line)) > 0 {
			return whole
		}
		r.inbox.Discard(len(line) + 1)
	}
}

// arrived reports, without waiting, whether a line is there.
func (r *lineReader) arrived() bool {
	if !r.hasLine() {
		r.inbox.TryFill()
	}
	return r.hasLine()
}

// await waits until a line is there.
func (r *lineReader) await() error {
	for !r.hasLine() {
		switch err := r.inbox.Fill(); {
		case errors.Is(err, poll.ErrFull):
			return breach{fmt.Errorf("a line is over the limit of %d bytes", maxLine)}
		case errors.Is(err, io.EOF):
			return errors.New("it closed the connection")
		case err != nil:
			return netio.Cause(err)
		}
	}
	return nil
}

func (r *lineReader) next() (string, error) {
	if err := r.await(); err != nil {
		return "", err
	}
	line, _, _ := bytes.Cut(r.inbox.Unread(), []byte{'\n'})
	r.inbox.Discard(len(line) + 1)
	return string(bytes.TrimSpace(line)), nil
}

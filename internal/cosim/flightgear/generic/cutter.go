package generic

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// A cutter cuts a stream of bytes into records.
type cutter struct {
	layout *layout
	// use gets each record, or why there is none where one should be.
	use func(record []byte, err error)

	end     []byte
	ends    int // how many of those make a record
	pending []byte
	// skipping is set within a record that was too long.
	skipping bool
	// lines counts those of the records so far, the one given to use included.
	lines int
}

func newCutter(l *layout, use func([]byte, error)) *cutter {
	c := &cutter{layout: l, use: use, end: []byte(cmp.Or(l.lineEnd, "\n")), ends: 1}
	if l.lineEnd == "\r\n" {
		c.end = []byte("\n")
	}
	if l.separator == string(c.end) {
		c.ends = len(l.chunks)
	}
	return c
}

// Write takes the next bytes. It never fails.
func (c *cutter) Write(p []byte) (int, error) {
	c.pending = append(c.pending, p...)
	rest := c.pending
	for size := c.size(rest); size > 0; size = c.size(rest) {
		c.emit(rest[:size])
		rest = rest[size:]
	}
	if len(rest) > c.limit() {
		if !c.skipping {
			c.lines += c.ends
			c.use(nil, errTooLong)
		}
		rest, c.skipping = nil, true
	}
	c.pending = append(c.pending[:0], rest...)
	return len(p), nil
}

var errTooLong = fmt.Errorf("over the limit of %d bytes", maxRecord)

func (c *cutter) limit() int {
	if c.layout.binary {
		return 2*maxRecord + 4 // Every byte escaped.
	}
	return maxRecord
}

// size returns that of the first record in b, or 0 if it is not all there.
func (c *cutter) size(b []byte) (size int) {
	switch l := c.layout; {
	case l.binary && l.wrapper != unwrapped:
		return l.wrapper.size(b)
	case l.binary && len(b) < l.length:
		return 0
	case l.binary:
		return l.length
	}
	for range c.ends {
		i := bytes.Index(b[size:], c.end)
		if i < 0 {
			return 0
		}
		size += i + len(c.end)
	}
	return size
}

func (c *cutter) emit(record []byte) {
	if c.skipping {
		c.skipping = false
		return
	}
	c.lines += c.ends
	switch l := c.layout; {
	case len(record) > c.limit():
		c.use(nil, errTooLong)
	case l.binary:
		c.use(record, nil)
	default:
		record = bytes.Trim(bytes.TrimSuffix(record, c.end), "\r\n")
		line := string(bytes.TrimSpace(record))
		blank := strings.TrimSpace(strings.ReplaceAll(line, l.separator, "")) == "" // A spreadsheet's empty row keeps its commas.
		if !blank && !isLineOf(l.preamble, line) && !isLineOf(l.postamble, line) {
			c.use(record, nil)
		}
	}
}

func isLineOf(text, line string) bool {
	for candidate := range strings.Lines(text) {
		if strings.TrimSpace(candidate) == line {
			return true
		}
	}
	return false
}

// finish takes what is left as the last record.
func (c *cutter) finish() {
	if len(c.pending) > 0 {
		c.emit(c.pending)
	}
	c.pending, c.skipping = c.pending[:0], false
}

// abandon counts what is left as a record that was cut short.
func (c *cutter) abandon() {
	rest := bytes.TrimSpace(c.pending)
	switch l := c.layout; {
	case c.skipping || len(c.pending) == 0:
	case l.binary:
		c.use(nil, errors.New("the last record was cut short"))
	case len(rest) > 0 && !isLineOf(l.postamble, string(rest)):
		c.use(nil, fmt.Errorf("%.40q never got its line end %q", rest, c.end))
	}
	c.pending, c.skipping = c.pending[:0], false
}

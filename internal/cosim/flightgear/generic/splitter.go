package generic

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// A splitter splits a stream of bytes into records.
type splitter struct {
	layout *layout
	// use is called with each record, or with the error that took its place.
	use func(record []byte, err error)

	end     []byte
	ends    int // line ends in one record
	pending []byte
	// skipping is set within a record that was too long.
	skipping bool
	// lines is the number of lines read, up to the end of the record that use is given.
	lines int

	// length is the size of an unwrapped binary record in this stream. It leaves out the footer unless
	// one has followed the first record.
	length       int
	footerTested bool
}

func newSplitter(l *layout, use func([]byte, error)) *splitter {
	c := &splitter{layout: l, use: use, end: []byte(cmp.Or(l.lineEnd, "\n")), ends: 1}
	c.length, c.footerTested = l.bareLength(), !l.binary || l.footer == noFooter || l.wrapper != unwrapped
	if l.lineEnd == "\r\n" {
		c.end = []byte("\n")
	}
	if !l.binary && l.separator == string(c.end) {
		c.ends = len(l.chunks)
	}
	return c
}

// Write takes the next bytes. It never fails.
func (c *splitter) Write(p []byte) (int, error) {
	c.pending = append(c.pending, p...)
	rest := c.testFooter(c.pending)
	for size := c.size(rest); size > 0; size = c.size(rest) {
		c.emit(rest[:size])
		rest = c.testFooter(rest[size:])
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

// testFooter learns from the bytes after the first record whether this sender writes footers.
// It returns b without that first footer.
func (c *splitter) testFooter(b []byte) []byte {
	if c.footerTested || c.lines == 0 || len(b) < footerSize {
		return b
	}
	c.footerTested = true
	if l := c.layout; l.order().Uint32(b) == l.footerFor(c.length) {
		c.length = l.length
		return b[footerSize:]
	}
	return b
}

var errTooLong = fmt.Errorf("over the limit of %d bytes", maxRecord)

func (c *splitter) limit() int {
	if c.layout.binary {
		return 2*maxRecord + 4 // Every byte escaped.
	}
	return maxRecord
}

// size returns the length of the first record in b, or 0 if that record is incomplete.
func (c *splitter) size(b []byte) (size int) {
	switch l := c.layout; {
	case l.binary && l.wrapper != unwrapped:
		return l.wrapper.size(b)
	case l.binary && (len(b) < c.length || c.lines > 0 && !c.footerTested):
		return 0
	case l.binary:
		return c.length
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

func (c *splitter) emit(record []byte) {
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
		// A spreadsheet's empty row keeps its commas.
		blank := strings.TrimSpace(strings.ReplaceAll(line, l.separator, "")) == ""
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
func (c *splitter) finish() {
	if len(c.pending) > 0 {
		c.emit(c.pending)
	}
	c.pending, c.skipping = c.pending[:0], false
}

// abandon counts what is left as a record that was cut short.
func (c *splitter) abandon() {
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

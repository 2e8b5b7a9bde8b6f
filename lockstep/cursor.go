package lockstep

import "encoding/binary"

// maxCount keeps sums of decoded numbers far from overflow.
const maxCount = 1 << 60

// A cursor reads fields in turn. A field that is missing or out of range reads as
// zero and sets bad, so a decoder checks once, at its end.
type cursor struct {
	rest []byte
	bad  bool
}

func (c *cursor) take(n int) []byte {
	if n > len(c.rest) {
		c.bad, c.rest = true, nil
		return nil
	}
	field := c.rest[:n]
	c.rest = c.rest[n:]
	return field
}

func (c *cursor) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (c *cursor) uint64() uint64 {
	if b := c.take(8); b != nil {
		return binary.BigEndian.Uint64(b)
	}
	return 0
}

func (c *cursor) count() int64 {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 || n > maxCount {
		c.bad = true
		return 0
	}
	c.rest = c.rest[size:]
	return int64(n)
}

// small is count for a number that must fit an int on any machine.
func (c *cursor) small() int { return int(min(c.count(), 1<<30)) }

func (c *cursor) signed() int64 {
	n, size := binary.Varint(c.rest)
	if size <= 0 || n > maxCount || n < -maxCount {
		c.bad = true
		return 0
	}
	c.rest = c.rest[size:]
	return n
}

// finished reports whether every field was good and nothing is left over.
func (c *cursor) finished() bool { return !c.bad && len(c.rest) == 0 }

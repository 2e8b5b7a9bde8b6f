package generic

import (
	"bytes"
	"errors"
	"slices"
)

// A wrapper marks the ends of a binary record, and escapes those marks within it.
type wrapper uint8

const (
	unwrapped wrapper = iota
	kiss
	stxetx
)

const (
	kissEnd, kissEscape               = 0xc0, 0xdb
	kissEscapedEnd, kissEscapedEscape = 0xdc, 0xdd
	kissData                          = 0x00 // the command that follows the first mark

	// These two marks follow an escape, and an escape in the data is doubled.
	stx, etx  = 0x02, 0x03
	stxEscape = 0x00 // FlightGear's choice; DLE would be usual.
)

// wrap wraps the record that begins at start, in place.
func (w wrapper) wrap(b []byte, start int) []byte {
	end := len(b)
	switch w {
	case unwrapped:
		return b
	case kiss:
		b = append(b, kissEnd, kissData)
		for _, c := range b[start:end] {
			switch c {
			case kissEnd:
				b = append(b, kissEscape, kissEscapedEnd)
			case kissEscape:
				b = append(b, kissEscape, kissEscapedEscape)
			default:
				b = append(b, c)
			}
		}
		b = append(b, kissEnd)
	case stxetx:
		b = append(b, stxEscape, stx)
		for _, c := range b[start:end] {
			if c == stxEscape {
				b = append(b, stxEscape)
			}
			b = append(b, c)
		}
		b = append(b, stxEscape, etx)
	}
	return slices.Delete(b, start, end)
}

// size returns the length of the first wrapped record in b, with any noise before it,
// or 0 if its end has yet to come.
func (w wrapper) size(b []byte) int {
	for i := 1; i < len(b); i++ {
		switch {
		case w == kiss && b[i] == kissEnd && b[i-1] != kissEnd:
			return i + 1
		case w == stxetx && b[i-1] == stxEscape:
			if b[i] == etx {
				return i + 1
			}
			i++
		}
	}
	return 0
}

var errWrapper = errors.New("not a wrapped record")

// unwrap undoes wrap.
func (w wrapper) unwrap(b []byte) (record []byte, err error) {
	if w == unwrapped {
		return b, nil
	}
	if w.size(b) != len(b) {
		return nil, errWrapper
	}
	head, tail, escape := []byte{stxEscape, stx}, 2, byte(stxEscape)
	if w == kiss {
		// Neighbouring records may share a mark, or have several between them.
		for len(b) > 0 && b[0] == kissEnd {
			b = b[1:]
		}
		head, tail, escape = []byte{kissData}, 1, kissEscape
	}
	b, ok := bytes.CutPrefix(b, head)
	if !ok {
		return nil, errWrapper
	}
	for i := 0; i < len(b)-tail; i++ {
		c := b[i]
		if c == escape {
			i++
			c = b[i]
			switch {
			case w == stxetx && c == stxEscape:
			case w == kiss && c == kissEscapedEnd:
				c = kissEnd
			case w == kiss && c == kissEscapedEscape:
				c = kissEscape
			default:
				return nil, errWrapper
			}
		}
		record = append(record, c)
	}
	return record, nil
}

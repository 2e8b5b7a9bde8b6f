package generic

import (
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
		b = append(b, stx)
		for _, c := range b[start:end] {
			if c == stx || c == etx || c == stxEscape {
				b = append(b, stxEscape)
			}
			b = append(b, c)
		}
		b = append(b, etx)
	}
	return slices.Delete(b, start, end)
}

// size returns that of the first wrapped record in b, with any noise before it,
// or 0 if its end has yet to come.
func (w wrapper) size(b []byte) int {
	begun := false
	for i := 0; i < len(b); i++ {
		switch c := b[i]; {
		case w == kiss && c == kissEnd && begun, w == stxetx && c == etx:
			return i + 1
		case w == stxetx && c == stxEscape:
			i++
		}
		begun = begun || i < len(b) && b[i] != kissEnd
	}
	return 0
}

var errWrapper = errors.New("not a wrapped record")

// unwrap undoes wrap.
func (w wrapper) unwrap(b []byte) (record []byte, err error) {
	if w == unwrapped {
		return b, nil
	}
	if len(b) == 0 || w.size(b) != len(b) {
		return nil, errWrapper
	}
	first, escape := byte(stx), byte(stxEscape)
	if w == kiss {
		// Neighbouring records may share a mark, or have several between them.
		for first, escape = kissData, kissEscape; b[0] == kissEnd; {
			b = b[1:]
		}
	}
	if b[0] != first {
		return nil, errWrapper
	}
	for i := 1; i < len(b)-1; i++ {
		c := b[i]
		if c == escape {
			i++
			switch c = b[i]; {
			case w == stxetx:
			case c == kissEscapedEnd:
				c = kissEnd
			case c == kissEscapedEscape:
				c = kissEscape
			default:
				return nil, errWrapper
			}
		}
		record = append(record, c)
	}
	return record, nil
}

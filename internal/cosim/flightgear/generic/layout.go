package generic

import (
	"encoding/binary"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/generic/printf"
)

// Limits of a definition and its records.
const (
	maxChunks = 1024
	// maxRecord is in bytes, and is the most that a UDP datagram holds.
	maxRecord = 65507
)

// A kind is a chunk's type.
type kind uint8

const (
	kindInt kind = iota
	kindLong
	kindWord
	kindByte
	kindBool
	kindFloat
	kindDouble
	kindFixed
	kindString
	kinds
)

func (k kind) String() string {
	return [kinds]string{"int", "long", "word", "byte", "bool", "float", "double", "fixed", "string"}[k]
}

// size returns the bytes that a value takes. For a string it counts only the length prefix.
func (k kind) size() int { return [kinds]int{4, 8, 2, 1, 1, 4, 8, 4, 4}[k] }

func (k kind) whole() bool { return k <= kindByte }

// fixedOne is 1 in the 16.16 form of a fixed chunk.
const fixedOne = 1 << 16

// A chunk is one value of a record.
type chunk struct {
	name string
	// path is empty for a constant on output, and for a field to skip on input.
	path     string
	constant string
	kind     kind
	format   printf.Format

	factor, offset float64
	min, max       float64
	wrap, relative bool
}

// scaled reports whether values must pass through a float64.
func (c *chunk) scaled() bool { return c.factor != 1 || c.offset != 0 }

type footer uint8

const (
	noFooter footer = iota
	lengthFooter
	magicFooter
)

const footerSize = 4

// A layout is one direction of a definition.
type layout struct {
	chunks []chunk

	// For text.
	separator, lineEnd  string
	preamble, postamble string

	// For binary records.
	binary    bool
	hostOrder bool
	footer    footer
	magic     uint32
	wrapper   wrapper
	// length is the size of an input record with its padding and footer, before wrapping.
	length int
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func (l *layout) order() byteOrder {
	if l.hostOrder {
		return binary.NativeEndian
	}
	return binary.BigEndian
}

// packedSize returns the size of a binary record whose strings are empty.
func (l *layout) packedSize() (size int) {
	for i := range l.chunks {
		size += l.chunks[i].kind.size()
	}
	if l.footer != noFooter {
		size += footerSize
	}
	return size
}

// bareLength is length without the footer, which FlightGear does not ask of its senders.
func (l *layout) bareLength() int {
	if l.footer == noFooter {
		return l.length
	}
	return l.length - footerSize
}

// footerFor returns the footer of a record whose values take size bytes.
func (l *layout) footerFor(size int) uint32 {
	if l.footer == magicFooter {
		return l.magic
	}
	return uint32(size)
}

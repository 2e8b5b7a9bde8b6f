package share

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/fgtime/fgtime/props"
)

// This file writes and reads the CBOR items that rows are made of.

// CBOR's major types, and its items of fixed form.
const (
	cborUint     = 0 << 5
	cborNegative = 1 << 5
	cborBytes    = 2 << 5
	cborText     = 3 << 5
	cborArray    = 4 << 5
	cborFalse    = 0xf4
	cborTrue     = 0xf5
	cborNull     = 0xf6
	cborFloat    = 0xfa
	cborDouble   = 0xfb
	cborOpenMap  = 0xbf
	cborBreak    = 0xff

	majorMask = 7 << 5
	// An argument of 1, 2, 4 or 8 bytes follows a head with these low bits.
	follows1, follows8 = 24, 27
)

var errMalformed = errors.New("malformed message")

func appendHead(b []byte, major byte, n uint64) []byte {
	switch {
	case n < follows1:
		return append(b, major|byte(n))
	case n <= math.MaxUint8:
		return append(b, major|follows1, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(b, major|(follows1+1)), uint16(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(b, major|(follows1+2)), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(b, major|follows8), n)
}

// appendValue keeps a value's type. A long always takes 8 bytes, and text of no type is a byte string.
func appendValue(b []byte, v props.Value) []byte {
	switch v.Type() {
	case props.Double:
		return binary.BigEndian.AppendUint64(append(b, cborDouble), math.Float64bits(v.Float()))
	case props.Float:
		return binary.BigEndian.AppendUint32(append(b, cborFloat), math.Float32bits(float32(v.Float())))
	case props.Bool:
		if v.Bool() {
			return append(b, cborTrue)
		}
		return append(b, cborFalse)
	case props.Int, props.Long:
		major, n := byte(cborUint), v.Int()
		if n < 0 {
			major, n = cborNegative, ^n
		}
		if v.Type() == props.Long {
			return binary.BigEndian.AppendUint64(append(b, major|follows8), uint64(n))
		}
		return appendHead(b, major, uint64(n))
	case props.String:
		return append(appendHead(b, cborText, uint64(len(v.String()))), v.String()...)
	case props.Unspecified:
		return append(appendHead(b, cborBytes, uint64(len(v.String()))), v.String()...)
	}
	return append(b, cborNull)
}

// A decoder reads CBOR items. After a fault it has nothing left, and gives zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) take(n int) []byte {
	if n > len(d.rest) {
		d.fail()
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

// unsigned reads a big-endian number of that many bytes.
func (d *decoder) unsigned(size int) (n uint64) {
	taken := d.take(size)
	if len(taken) == 8 {
		return binary.BigEndian.Uint64(taken)
	}
	for _, b := range taken {
		n = n<<8 | uint64(b)
	}
	return n
}

func (d *decoder) expect(head byte) {
	if byte(d.unsigned(1)) != head {
		d.fail()
	}
}

// argument reads the number that belongs to a head, which must not be above most.
func (d *decoder) argument(head byte, most uint64) uint64 {
	low := head &^ majorMask
	n := uint64(low)
	if low >= follows1 && low <= follows8 {
		n = d.unsigned(1 << (low - follows1))
	}
	if low > follows8 || n > most {
		d.fail()
		return 0
	}
	return n
}

func (d *decoder) number(major byte, most uint64) uint64 {
	head := byte(d.unsigned(1))
	if head&majorMask != major {
		d.fail()
		return 0
	}
	return d.argument(head, most)
}

func (d *decoder) index(count int) int { return int(d.number(cborUint, uint64(count-1))) }

func (d *decoder) value() props.Value {
	head := byte(d.unsigned(1))
	switch head {
	case cborDouble:
		return props.Of(math.Float64frombits(d.unsigned(8)))
	case cborFloat:
		return props.Of(math.Float32frombits(uint32(d.unsigned(4))))
	case cborTrue, cborFalse:
		return props.Of(head == cborTrue)
	case cborNull:
		return props.Value{}
	case cborUint | follows8:
		return props.Of(int64(d.argument(head, math.MaxInt64)))
	case cborNegative | follows8:
		return props.Of(^int64(d.argument(head, math.MaxInt64)))
	}
	switch head & majorMask {
	case cborUint:
		return props.Of(int32(d.argument(head, math.MaxInt32)))
	case cborNegative:
		return props.Of(^int32(d.argument(head, math.MaxInt32)))
	case cborText:
		return props.Of(string(d.take(int(d.argument(head, props.MaxText)))))
	case cborBytes:
		return props.Untyped(string(d.take(int(d.argument(head, props.MaxText)))))
	}
	d.fail()
	return props.Value{}
}

// A value is a [props.Value] in a message.
type value struct{ props.Value }

func (v value) MarshalBinary() ([]byte, error) { return appendValue(nil, v.Value), nil }

func (v *value) UnmarshalBinary(b []byte) error {
	d := decoder{rest: b}
	if v.Value = d.value(); d.failed || len(d.rest) > 0 {
		return errMalformed
	}
	return nil
}

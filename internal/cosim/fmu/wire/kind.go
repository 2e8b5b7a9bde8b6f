package wire

import (
	"errors"
	"math"

	"github.com/fgtime/fgtime/props"
)

// A Kind is the C type of a variable's values.
type Kind uint8

// The kinds have FMI 3's names. IntBoolean is FMI 2's boolean, which is a C int.
const (
	Float64 Kind = iota
	Float32
	Int8
	UInt8
	Int16
	UInt16
	Int32
	UInt32
	Int64
	UInt64
	Boolean
	IntBoolean
	String
)

var kinds = [...]struct {
	name     string
	width    int
	holder   props.Type
	min, max int64
}{
	Float64:    {"Float64", 8, props.Double, 0, 0},
	Float32:    {"Float32", 4, props.Float, 0, 0},
	Int8:       {"Int8", 1, props.Int, math.MinInt8, math.MaxInt8},
	UInt8:      {"UInt8", 1, props.Int, 0, math.MaxUint8},
	Int16:      {"Int16", 2, props.Int, math.MinInt16, math.MaxInt16},
	UInt16:     {"UInt16", 2, props.Int, 0, math.MaxUint16},
	Int32:      {"Int32", 4, props.Int, math.MinInt32, math.MaxInt32},
	UInt32:     {"UInt32", 4, props.Long, 0, math.MaxUint32},
	Int64:      {"Int64", 8, props.Long, math.MinInt64, math.MaxInt64},
	UInt64:     {"UInt64", 8, props.Long, 0, math.MaxInt64},
	Boolean:    {"Boolean", 1, props.Bool, 0, 0},
	IntBoolean: {"Boolean", 4, props.Bool, 0, 0},
	String:     {"String", 0, props.String, 0, 0},
}

// KindNamed returns the kind that FMI 3 has under that name.
func KindNamed(name string) (Kind, bool) {
	for k := range kinds {
		if kinds[k].name == name {
			return Kind(k), true
		}
	}
	return 0, false
}

// String returns FMI 3's name for the kind.
func (k Kind) String() string { return kinds[k].name }

// Width returns the bytes in one value. It is 0 for a String, whose length varies.
func (k Kind) Width() int { return kinds[k].width }

// Type returns the type of the property that holds such a value.
func (k Kind) Type() props.Type { return kinds[k].holder }

// Range returns the least and the greatest value of an integer kind, and zeros for any other.
func (k Kind) Range() (least, greatest int64) { return kinds[k].min, kinds[k].max }

// Append adds v to buf as a value of this kind. An integer must be within [Kind.Range].
func (k Kind) Append(buf []byte, v props.Value) []byte {
	bits := uint64(v.Int())
	switch k {
	case String:
		return AppendText(buf, []byte(v.String()))
	case Float64:
		bits = math.Float64bits(v.Float())
	case Float32:
		bits = uint64(math.Float32bits(float32(v.Float())))
	case Boolean, IntBoolean:
		bits = uint64(v.As(props.Bool).Int())
	}
	switch k.Width() {
	case 1:
		return append(buf, byte(bits))
	case 2:
		return order.AppendUint16(buf, uint16(bits))
	case 4:
		return order.AppendUint32(buf, uint32(bits))
	}
	return order.AppendUint64(buf, bits)
}

// ErrTooLarge says that no property can hold a value.
var ErrTooLarge = errors.New("a UInt64 of 2^63 or more does not fit a property")

// Cut takes one value of this kind from the front of buf. With [ErrTooLarge] it still returns the rest.
func (k Kind) Cut(buf []byte) (v props.Value, rest []byte, err error) {
	if len(buf) < k.Width() {
		return v, nil, ErrMalformed
	}
	switch k {
	case String:
		text, rest, err := CutText(buf)
		return props.Of(string(text)), rest, err
	case Float64:
		v = props.Of(math.Float64frombits(order.Uint64(buf)))
	case Float32:
		v = props.Of(math.Float32frombits(order.Uint32(buf)))
	case Int8:
		v = props.Of(int32(int8(buf[0])))
	case UInt8:
		v = props.Of(int32(buf[0]))
	case Int16:
		v = props.Of(int32(int16(order.Uint16(buf))))
	case UInt16:
		v = props.Of(int32(order.Uint16(buf)))
	case Int32:
		v = props.Of(int32(order.Uint32(buf)))
	case UInt32:
		v = props.Of(int64(order.Uint32(buf)))
	case Int64:
		v = props.Of(int64(order.Uint64(buf)))
	case UInt64:
		if order.Uint64(buf) > math.MaxInt64 {
			return v, buf[k.Width():], ErrTooLarge
		}
		v = props.Of(int64(order.Uint64(buf)))
	case Boolean:
		v = props.Of(buf[0] != 0)
	case IntBoolean:
		v = props.Of(order.Uint32(buf) != 0)
	}
	return v, buf[k.Width():], nil
}

package props

import (
	"math"
	"strconv"
	"strings"
)

// A Type is one of FlightGear's property types.
type Type uint8

// Int has 32 bits and Long 64, as have Float and Double. Unspecified is text
// that takes the type of the next write, as does None.
const (
	None Type = iota
	Bool
	Int
	Long
	Float
	Double
	String
	Unspecified
)

// ParseType reads FlightGear's name of a type.
func ParseType(name string) (Type, bool) {
	for t := range Unspecified + 1 {
		if strings.EqualFold(name, t.String()) {
			return t, true
		}
	}
	return None, false
}

// String returns FlightGear's name of the type.
func (t Type) String() string {
	return [...]string{"none", "bool", "int", "long", "float", "double", "string", "unspecified"}[min(t, Unspecified)]
}

func (t Type) textual() bool { return t >= String }
func (t Type) real() bool    { return t == Float || t == Double }

// A Value is what a node holds. The zero Value has the type [None].
// Values compare with ==.
type Value struct {
	typ  Type
	bits uint64
	text string
}

// A Scalar is a Go type that a [Value] can hold. int32 makes an [Int], and so does
// an int that fits in 32 bits; a larger one makes a [Long].
type Scalar interface {
	bool | int | int32 | int64 | float32 | float64 | string
}

// Of returns x as a Value.
func Of[T Scalar](x T) Value {
	switch p := any(&x).(type) {
	case *bool:
		if *p {
			return Value{typ: Bool, bits: 1}
		}
		return Value{typ: Bool}
	case *int:
		if *p < math.MinInt32 || *p > math.MaxInt32 {
			return Value{typ: Long, bits: uint64(*p)}
		}
		return Value{typ: Int, bits: uint64(*p)}
	case *int32:
		return Value{typ: Int, bits: uint64(*p)}
	case *int64:
		return Value{typ: Long, bits: uint64(*p)}
	case *float32:
		return Value{typ: Float, bits: math.Float64bits(float64(*p))}
	case *float64:
		return Value{typ: Double, bits: math.Float64bits(*p)}
	case *string:
		return Value{typ: String, text: *p}
	}
	return Value{}
}

// Untyped returns text as an [Unspecified] Value.
func Untyped(text string) Value { return Value{typ: Unspecified, text: text} }

// Type returns the value's type.
func (v Value) Type() Type { return v.typ }

// Bool is true for a number other than 0, and for text that is exactly "true" or
// starts with such a whole number.
func (v Value) Bool() bool {
	if v.typ.textual() {
		return v.text == "true" || leadingInt(v.text, false) != 0
	}
	return v.Float() != 0
}

// Int truncates a number, and reads the leading digits of text.
func (v Value) Int() int64 {
	switch {
	case v.typ.textual():
		return leadingInt(v.text, false)
	case !v.typ.real():
		return int64(v.bits)
	}
	switch f := v.Float(); {
	case math.IsNaN(f):
		return 0
	case f >= math.MaxInt64:
		return math.MaxInt64
	default:
		return int64(max(f, math.MinInt64))
	}
}

// Float reads the leading number of text, or gives 0.
func (v Value) Float() float64 {
	switch {
	case v.typ.textual():
		return leadingFloat(v.text)
	case v.typ.real():
		return math.Float64frombits(v.bits)
	}
	return float64(int64(v.bits))
}

// String returns the value in full precision.
func (v Value) String() string {
	if !v.typ.real() {
		return v.Text()
	}
	f, size, format := v.Float(), 64, byte('f')
	if v.typ == Float {
		size = 32
	}
	if a := math.Abs(f); a != 0 && (a < 1e-6 || a >= 1e21) {
		format = 'e'
	}
	return formatReal(f, format, -1, size)
}

// Text returns the value as FlightGear prints it, which rounds a double to 10
// significant digits and a float to 6.
func (v Value) Text() string {
	switch v.typ {
	case Bool:
		return strconv.FormatBool(v.bits != 0)
	case Int, Long:
		return strconv.FormatInt(int64(v.bits), 10)
	case Float:
		return formatReal(v.Float(), 'g', 6, 64)
	case Double:
		return formatReal(v.Float(), 'g', 10, 64)
	}
	return v.text
}

// As converts v as FlightGear does on writing it to a node of that type.
func (v Value) As(t Type) Value {
	switch {
	case t == v.typ || t == None:
		return v
	case t == Bool:
		return Of(v.Bool())
	case t == Int:
		return Of(int32(max(math.MinInt32, min(v.Int(), math.MaxInt32))))
	case t == Long && v.typ.textual():
		return Of(leadingInt(v.text, true))
	case t == Long:
		return Of(v.Int())
	case t == Float:
		return Of(float32(v.Float()))
	case t == Double:
		return Of(v.Float())
	case v.typ.real():
		return Value{typ: t, text: formatReal(v.Float(), 'f', 6, 64)}
	}
	return Value{typ: t, text: v.Text()}
}

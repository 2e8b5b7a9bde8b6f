package generic

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// appendRecord adds the record that has one value for each chunk. It allocates
// nothing once b is large enough, unless a string chunk shows a number.
func (l *layout) appendRecord(b []byte, values []props.Value) []byte {
	if !l.binary {
		for i := range l.chunks {
			if i > 0 {
				b = append(b, l.separator...)
			}
			b = l.chunks[i].appendText(b, values[i])
		}
		return append(b, l.lineEnd...)
	}
	start, order := len(b), l.order()
	for i := range l.chunks {
		b = l.chunks[i].appendBinary(b, values[i], order)
	}
	if l.footer != noFooter {
		b = order.AppendUint32(b, l.footerFor(len(b)-start))
	}
	return l.wrapper.wrap(b, start)
}

// real returns the value after factor and offset.
func (c *chunk) real(v props.Value) float64 {
	x := v.Float()
	if v.Type() >= props.String && v.String() == "true" {
		x = 1
	}
	if !c.scaled() {
		return x
	}
	return float64(x*c.factor) + c.offset // The conversion rules out a fused operation, which rounds differently.
}

// integer keeps all 64 bits of a value that needs no scaling.
func (c *chunk) integer(v props.Value) int64 {
	if c.kind == kindBool {
		if v.Bool() {
			return 1
		}
		return 0
	}
	x := c.real(v)
	if !c.scaled() && float64(v.Int()) == x {
		return v.Int()
	}
	return props.Of(x).Int()
}

func (c *chunk) appendText(b []byte, v props.Value) []byte {
	switch c.kind {
	case kindString:
		// A line end in the text would forge a record.
		text := v.String()
		if strings.ContainsAny(text, "\r\n") {
			text = strings.NewReplacer("\r", " ", "\n", " ").Replace(text)
		}
		return c.format.AppendString(b, text)
	case kindDouble:
		return c.format.AppendFloat(b, c.real(v), 64)
	case kindFloat, kindFixed:
		if c.format.Whole() {
			return c.format.AppendInt(b, c.integer(v))
		}
		return c.format.AppendFloat(b, float64(float32(c.real(v))), 32)
	}
	return c.format.AppendInt(b, c.integer(v))
}

// appendBinary keeps the low bytes of an integer that does not fit.
func (c *chunk) appendBinary(b []byte, v props.Value, order byteOrder) []byte {
	switch c.kind {
	case kindString:
		text := v.String()
		return append(order.AppendUint32(b, uint32(len(text))), text...)
	case kindDouble:
		return order.AppendUint64(b, math.Float64bits(c.real(v)))
	case kindFloat:
		return order.AppendUint32(b, math.Float32bits(float32(c.real(v))))
	case kindFixed:
		return order.AppendUint32(b, uint32(props.Of(c.real(v)*fixedOne).Int()))
	case kindLong:
		return order.AppendUint64(b, uint64(c.integer(v)))
	case kindInt:
		return order.AppendUint32(b, uint32(c.integer(v)))
	case kindWord:
		// FlightGear ignores the byte order here, and its receivers rely on that.
		return binary.NativeEndian.AppendUint16(b, uint16(c.integer(v)))
	}
	return append(b, byte(c.integer(v)))
}

package generic

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/props"
)

var errNotFinite = errors.New("not a finite number")

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// parseNumber also takes C's hexadecimal form (%a).
func parseNumber(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || !finite(x) || strings.Contains(text, "_") {
		return 0, errNotFinite
	}
	return x, nil
}

// decode returns a record's values as they were sent, one for each chunk. A text
// record comes without its line end.
func (l *layout) decode(record []byte) ([]props.Value, error) {
	if l.binary {
		return l.decodeBinary(record)
	}
	fields := l.fields(string(record))
	if len(fields) < len(l.chunks) {
		return nil, fmt.Errorf("%d fields where the definition has %d, in %.40q", len(fields), len(l.chunks), record)
	}
	values := make([]props.Value, len(l.chunks))
	for i, field := range fields[:len(values)] { // FlightGear ignores further fields too.
		var err error
		values[i], err = l.chunks[i].parse(field)
		if err != nil {
			return nil, fmt.Errorf("field %d is %.40q: %w", i+1, field, err)
		}
	}
	return values, nil
}

func (l *layout) fields(line string) []string {
	if l.separator == "" {
		return []string{line}
	}
	fields := strings.Split(line, l.separator)
	if l.separator == " " && len(fields) != len(l.chunks) {
		return strings.Fields(line) // Padded columns.
	}
	for len(fields) > len(l.chunks) && strings.TrimSpace(fields[len(fields)-1]) == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

func (c *chunk) parse(field string) (props.Value, error) {
	if c.path == "" {
		return props.Value{}, nil
	}
	if c.kind == kindString {
		if len(field) > props.MaxQuotaText {
			return props.Value{}, fmt.Errorf("over the limit of %d bytes", props.MaxQuotaText)
		}
		return props.Of(field), nil
	}
	field = strings.TrimSpace(field)
	if on := strings.EqualFold(field, "true"); c.kind == kindBool && (on || strings.EqualFold(field, "false")) {
		return props.Of(on), nil
	}
	if n, err := strconv.ParseInt(field, 10, 64); err == nil {
		return props.Of(n), nil
	}
	x, err := parseNumber(field)
	return props.Of(x), err
}

func (l *layout) decodeBinary(wrapped []byte) ([]props.Value, error) {
	b, err := l.wrapper.unwrap(wrapped)
	if err != nil {
		return nil, err
	}
	if len(b) != l.length && len(b) != l.bareLength() {
		return nil, fmt.Errorf("%d bytes where the definition has %d", len(b), l.length)
	}
	order := l.order()
	if len(b) > l.bareLength() {
		before := len(b) - footerSize
		if got, want := order.Uint32(b[before:]), l.footerFor(before); got != want {
			return nil, fmt.Errorf("the footer is %#x, not %#x", got, want)
		}
	}
	values := make([]props.Value, len(l.chunks))
	for i := range l.chunks {
		c := &l.chunks[i]
		switch c.kind {
		case kindDouble:
			values[i] = props.Of(math.Float64frombits(order.Uint64(b)))
		case kindFloat:
			values[i] = props.Of(math.Float32frombits(order.Uint32(b)))
		case kindFixed:
			values[i] = props.Of(float64(int32(order.Uint32(b))) / fixedOne)
		case kindLong:
			values[i] = props.Of(int64(order.Uint64(b)))
		case kindInt:
			values[i] = props.Of(int32(order.Uint32(b)))
		case kindWord:
			// As in FlightGear, a word is signed in host order and unsigned in network order.
			values[i] = props.Of(int(order.Uint16(b)))
			if l.hostOrder {
				values[i] = props.Of(int(int16(order.Uint16(b))))
			}
		default:
			values[i] = props.Of(int(int8(b[0])))
		}
		b = b[c.kind.size():]
	}
	return values, nil
}

// toStore applies the chunk's scaling and limits to a received value. now is the property's current value.
func (c *chunk) toStore(sent, now props.Value) (props.Value, error) {
	switch {
	case c.kind == kindString:
		return sent, nil
	case c.kind == kindBool && c.relative:
		return props.Of(now.Bool() != sent.Bool()), nil
	case c.kind == kindBool:
		return props.Of(sent.Bool()), nil
	}
	x, bounded := c.real(sent), c.max > c.min
	if c.relative {
		x += now.Float()
	}
	if !finite(x) || c.kind == kindFloat && !finite(float64(float32(x))) {
		return sent, errNotFinite
	}
	if span := c.max - c.min; bounded && c.wrap {
		x -= span * math.Floor((x-c.min)/span)
	} else if bounded {
		x = min(max(x, c.min), c.max)
	}
	if !finite(x) {
		return sent, errNotFinite
	}
	if !c.kind.whole() {
		return props.Of(x), nil
	}
	n := props.Of(x).Int()
	if !c.scaled() && !bounded && !c.relative {
		n = sent.Int() // It may have more digits than x.
	}
	switch {
	case c.kind == kindLong && math.Abs(x) <= math.MaxInt64:
		return props.Of(n), nil
	case n == int64(int32(n)):
		return props.Of(int32(n)), nil
	}
	return sent, fmt.Errorf("%v is too large for the type %v", props.Of(x), c.kind)
}

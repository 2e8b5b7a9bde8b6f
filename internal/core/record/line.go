package record

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/props"
)

// A line is a record that is being written, field by field.
type line struct {
	buf []byte
	// names need no escapes, in JSON or in CSV.
	names []string
	json  bool
	field int
}

func (format Format) line(buf []byte, names []string) line {
	return line{buf: buf, names: names, json: format != CSV}
}

func (l *line) next() []byte {
	buf := l.buf
	if l.field > 0 {
		buf = append(buf, ',')
	} else if l.json {
		buf = append(buf, '{')
	}
	if l.json {
		buf = append(append(append(buf, '"'), l.names[l.field]...), '"', ':')
	}
	l.field++
	return buf
}

func (l *line) end() []byte {
	if l.json {
		l.buf = append(l.buf, '}')
	}
	return append(l.buf, '\n')
}

func (l *line) whole(n int64)  { l.buf = strconv.AppendInt(l.next(), n, 10) }
func (l *line) real(x float64) { l.buf = strconv.AppendFloat(l.next(), x, 'f', -1, 64) }

// flag is 0 or 1 in CSV, so that it reads as a number.
func (l *line) flag(on bool) {
	switch {
	case l.json:
		l.buf = strconv.AppendBool(l.next(), on)
	case on:
		l.whole(1)
	default:
		l.whole(0)
	}
}

// text quotes a word in CSV only if it holds some reader's separator.
func (l *line) text(s string) { l.quote(s, strings.ContainsAny(s, `",;| `)) }

// quote writes any text. In CSV, an apostrophe keeps a spreadsheet from running it as a formula.
func (l *line) quote(s string, quoted bool) {
	const hex = "0123456789abcdef"
	buf := l.next()
	quoted = quoted || l.json
	if quoted {
		buf = append(buf, '"')
	}
	if !l.json && strings.IndexAny(s, "=+-@'\t\r") == 0 {
		buf = append(buf, '\'')
	}
	for _, c := range s {
		switch {
		case l.json && c < ' ':
			buf = append(buf, '\\', 'u', '0', '0', hex[c>>4])
			c = rune(hex[c&15])
		case l.json && (c == '"' || c == '\\'):
			buf = append(buf, '\\')
		case c == '"':
			buf = append(buf, '"')
		}
		buf = utf8.AppendRune(buf, c)
	}
	if quoted {
		buf = append(buf, '"')
	}
	l.buf = buf
}

// property writes a value as its type. Text without a type, as from --prop, is a number if it reads as one.
func (l *line) property(v props.Value) {
	switch v.Type() {
	case props.None:
		l.missing()
	case props.Bool:
		l.flag(v.Bool())
	case props.Int, props.Long:
		l.whole(v.Int())
	case props.Float:
		l.measured(v.Float(), 32)
	case props.Double:
		l.measured(v.Float(), 64)
	case props.Unspecified:
		if x, err := units.ParseDecimal(v.String()); err == nil {
			l.measured(x, 64)
			return
		}
		fallthrough
	case props.String:
		l.quote(v.String(), true)
	}
}

// measured writes a number of any size with every digit. JSON has no word for one that is not finite.
func (l *line) measured(x float64, bits int) {
	size, format := math.Abs(x), byte('f')
	if size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	switch {
	case l.json && !(size <= math.MaxFloat64):
		l.missing()
	case math.IsInf(x, 1):
		l.buf = append(l.next(), "Inf"...)
	default:
		l.buf = strconv.AppendFloat(l.next(), x, format, -1, bits)
	}
}

func (l *line) missing() {
	l.buf = l.next()
	if l.json {
		l.buf = append(l.buf, "null"...)
	}
}

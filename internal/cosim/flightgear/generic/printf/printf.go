// Package printf formats one value as C's printf does, without allocating.
// Unlike C it converts the value to whatever the format asks for.
package printf

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// maxDigits bounds a width or a precision.
const maxDigits = 255

var conversion = regexp.MustCompile(`%([-+ #0]*)(\d*)(\.\d*)?(hh|ll|[hlLqjzt])?((?s).?)`)

// A Format is literal text around at most one conversion.
type Format struct {
	before, after    string
	verb             byte // 0 for none.
	flags            string
	width, precision int // The precision is -1 if absent.
	long             bool
}

// Parse reads a format whose conversion is one of d i u o x X c f F e E g G s.
func Parse(text string) (Format, error) {
	var f Format
	literal := &f.before
	for {
		at := conversion.FindStringSubmatchIndex(text)
		if at == nil {
			*literal += text
			return f, nil
		}
		m := conversion.FindStringSubmatch(text[at[0]:at[1]])
		*literal += text[:at[0]]
		text = text[at[1]:]
		switch {
		case m[0] == "%%":
			*literal += "%"
			continue
		case len(m[5]) != 1 || !strings.ContainsAny(m[5], "diuoxXcfFeEgGs"):
			return f, fmt.Errorf("%q is not a conversion such as %%d, %%.3f or %%s; write %%%% for a percent sign",
				m[0])
		case f.verb != 0:
			return f, errors.New("more than one conversion for one value")
		}
		f.verb, f.flags, f.long = m[5][0], m[1], m[4] != "" && m[4][0] != 'h'
		// Too many digits read as the largest int.
		f.width, _ = strconv.Atoi("0" + m[2])
		f.precision = -1
		if m[3] != "" {
			f.precision, _ = strconv.Atoi("0" + m[3][1:])
		}
		if max(f.width, f.precision) > maxDigits {
			return f, fmt.Errorf("%s is over the limit of %d digits", m[0], maxDigits)
		}
		literal = &f.after
	}
}

// Literal reports whether the format has no conversion.
func (f *Format) Literal() bool { return f.verb == 0 }

// Numeric reports whether the conversion needs a number.
func (f *Format) Numeric() bool { return f.verb != 0 && f.verb != 's' }

// Whole reports whether the conversion needs an integer.
func (f *Format) Whole() bool { return strings.IndexByte("diuoxXc", f.verb) >= 0 }

func (f *Format) has(flag byte) bool { return strings.IndexByte(f.flags, flag) >= 0 }

// AppendString formats text. The format must not be [Format.Numeric].
func (f *Format) AppendString(b []byte, s string) []byte {
	b = append(b, f.before...)
	if f.Literal() {
		return b
	}
	if f.precision >= 0 {
		s = s[:min(len(s), f.precision)]
	}
	return f.finish(append(b, s...), len(b), -1)
}

// AppendInt formats an integer.
func (f *Format) AppendInt(b []byte, v int64) []byte {
	base, magnitude, prefix := 10, uint64(v), ""
	if v < 0 && v >= math.MinInt32 && !f.long {
		magnitude = uint64(uint32(v)) // What C shows of a negative int as unsigned.
	}
	switch f.verb {
	case 0:
		return append(b, f.before...)
	case 'f', 'F', 'e', 'E', 'g', 'G':
		return f.AppendFloat(b, float64(v), 64)
	case 'c':
		return f.finish(append(append(b, f.before...), byte(v)), len(b)+len(f.before), -1)
	case 'd', 'i', 's':
		magnitude, prefix = uint64(v), f.sign(v < 0)
		if v < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
		if f.has('#') && v != 0 {
			prefix = "0x"
		}
	}
	b = append(b, f.before...)
	start := len(b)
	b = append(b, prefix...)
	digits := len(b)
	if v != 0 || f.precision != 0 {
		b = strconv.AppendUint(b, magnitude, base)
	}
	b = insert(b, digits, '0', f.precision-(len(b)-digits))
	if f.verb == 'o' && f.has('#') && (len(b) == digits || b[digits] != '0') {
		b = insert(b, digits, '0', 1)
	}
	if f.precision >= 0 {
		digits = -1
	}
	return f.finish(b, start, digits)
}

// AppendFloat formats a number that has 32 or 64 bits. An integer conversion
// takes its whole part, and %s the fewest digits that read back the same.
func (f *Format) AppendFloat(b []byte, v float64, bits int) []byte {
	if strings.IndexByte("fFeEgGs", f.verb) < 0 {
		return f.AppendInt(b, props.Of(v).Int())
	}
	b = append(b, f.before...)
	start := len(b)
	b = append(b, f.sign(math.Signbit(v) && !math.IsNaN(v))...)
	digits, precision := len(b), f.precision
	if precision < 0 {
		precision = 6
	}
	v = math.Abs(v)
	switch {
	case math.IsNaN(v):
		return f.finish(append(b, "nan"...), start, -1)
	case math.IsInf(v, 0):
		return f.finish(append(b, "inf"...), start, -1)
	case f.verb == 's' && v != 0 && (v < 1e-6 || v >= 1e21):
		b = strconv.AppendFloat(b, v, 'e', -1, bits)
	case f.verb == 's':
		b = strconv.AppendFloat(b, v, 'f', -1, bits)
	case f.verb == 'g' || f.verb == 'G':
		b = appendGeneral(b, v, max(precision, 1), f.has('#'))
	default:
		b = strconv.AppendFloat(b, v, f.verb|0x20, precision, 64)
	}
	if f.has('#') && bytes.IndexByte(b[digits:], '.') < 0 {
		b = insert(b, mantissaEnd(b, digits), '.', 1)
	}
	return f.finish(b, start, digits)
}

// appendGeneral is %g. The one in strconv chooses exponents by another rule than C's.
func appendGeneral(b []byte, v float64, precision int, keepZeros bool) []byte {
	start := len(b)
	b = strconv.AppendFloat(b, v, 'e', precision-1, 64)
	if exponent, _ := strconv.Atoi(string(b[mantissaEnd(b, start)+1:])); exponent >= -4 && exponent < precision {
		b = strconv.AppendFloat(b[:start], v, 'f', precision-1-exponent, 64)
	}
	if keepZeros || bytes.IndexByte(b[start:], '.') < 0 {
		return b
	}
	end := mantissaEnd(b, start)
	kept := bytes.TrimSuffix(bytes.TrimRight(b[start:end], "0"), []byte("."))
	return slices.Delete(b, start+len(kept), end)
}

func mantissaEnd(b []byte, start int) int {
	if e := bytes.IndexByte(b[start:], 'e'); e >= 0 {
		return start + e
	}
	return len(b)
}

func (f *Format) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case f.has('+'):
		return "+"
	case f.has(' '):
		return " "
	}
	return ""
}

// finish pads the value that begins at start. Zeros may go in at digits, unless that is -1.
func (f *Format) finish(b []byte, start, digits int) []byte {
	if f.verb < 'a' {
		for i := start; i < len(b); i++ {
			if b[i] >= 'a' {
				b[i] -= 'a' - 'A'
			}
		}
	}
	switch short := f.width - (len(b) - start); {
	case f.has('-'):
		b = insert(b, len(b), ' ', short)
	case f.has('0') && digits >= 0:
		b = insert(b, digits, '0', short)
	default:
		b = insert(b, start, ' ', short)
	}
	return append(b, f.after...)
}

func insert(b []byte, at int, c byte, count int) []byte {
	for range count {
		b = slices.Insert(b, at, c)
	}
	return b
}

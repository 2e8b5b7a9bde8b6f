package props

import (
	"math"
	"strconv"
	"strings"
)

func formatReal(f float64, format byte, digits, size int) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	}
	return strconv.FormatFloat(f, format, digits, size)
}

const blanks = " \t\n\r\v\f"

// leadingInt is C's strtol in base 10, which with hex also takes a 0x prefix.
func leadingInt(s string, hex bool) int64 {
	s = strings.TrimLeft(s, blanks)
	negative := strings.HasPrefix(s, "-")
	if negative || strings.HasPrefix(s, "+") {
		s = s[1:]
	}
	base, digits := 10, "0123456789"
	if hex && len(s) > 2 && strings.EqualFold(s[:2], "0x") {
		s, base, digits = s[2:], 16, "0123456789abcdefABCDEF"
	}
	s = s[:len(s)-len(strings.TrimLeft(s, digits))]
	if s == "" {
		return 0
	}
	n, _ := strconv.ParseUint(s, base, 64) // Overflow gives the largest number.
	if negative {
		return -int64(min(n, 1<<63))
	}
	return int64(min(n, math.MaxInt64))
}

// leadingFloat is C's strtod in base 10. It allocates nothing, since a number
// from an untyped file or flag may be read on every frame.
func leadingFloat(s string) float64 {
	s = strings.TrimLeft(s, blanks)
	rest := skipSign(s)
	switch word := rest[:min(3, len(rest))]; {
	case strings.EqualFold(word, "nan"):
		return math.NaN()
	case strings.EqualFold(word, "inf"):
		rest = rest[3:]
	case skipDigits(strings.TrimPrefix(rest, ".")) == strings.TrimPrefix(rest, "."):
		return 0
	default:
		rest = skipDigits(strings.TrimPrefix(skipDigits(rest), "."))
		if rest != "" && rest[0]|0x20 == 'e' {
			if exponent := skipSign(rest[1:]); skipDigits(exponent) != exponent {
				rest = skipDigits(exponent)
			}
		}
	}
	f, _ := strconv.ParseFloat(s[:len(s)-len(rest)], 64) // Overflow gives an infinity, as in C.
	return f
}

func skipDigits(s string) string { return strings.TrimLeft(s, "0123456789") }

func skipSign(s string) string {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return s[1:]
	}
	return s
}

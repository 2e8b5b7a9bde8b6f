package printf

import (
	"math"
	"strings"
	"testing"
)

func apply(f *Format, b []byte, value any) []byte {
	switch v := value.(type) {
	case int:
		return f.AppendInt(b, int64(v))
	case float32:
		return f.AppendFloat(b, float64(v), 32)
	case float64:
		return f.AppendFloat(b, v, 64)
	}
	return f.AppendString(b, value.(string))
}

func TestFormats(t *testing.T) {
	for _, c := range []struct {
		format string
		value  any
		want   string
	}{
		// As in C.
		{"x=%+08.2f", -5.0, "x=-0005.00"}, {"%05.0f", 2.5, "00002"},
		{"%.10lf", 0.1, "0.1000000000"}, {"%#.0f", 3.0, "3."},
		{"%e", 0.0, "0.000000e+00"}, {"%.2E", 12345.0, "1.23E+04"},
		{"% f", 1.0, " 1.000000"}, {"%-6.1f|", 1.0, "1.0   |"},
		{"%g", 100000.0, "100000"}, {"%g", 999999.5, "1e+06"}, {"%g", 0.0001, "0.0001"}, {"%G", 1.5e-5, "1.5E-05"},
		{"%#g", 1.5, "1.50000"}, {"%.0g", 25.0, "2e+01"}, {"%g", 0.0, "0"},
		{"%06f", math.Inf(-1), "  -inf"}, {"%F", math.NaN(), "NAN"},
		{"H=%02d", 7, "H=07"}, {"%+i", 7, "+7"}, {"%08.3d", -7, "    -007"},
		{"%.0d", 0, ""}, {"%lld", math.MinInt64, "-9223372036854775808"},
		{"%#06x", 255, "0x00ff"}, {"a%#Xb", 255, "a0XFFb"}, {"%#o", 8, "010"},
		{"%u", -1, "4294967295"}, {"%lx", -1, "ffffffffffffffff"},
		{"%2c", 65, " A"}, {"[%5.2s]", "abc", "[   ab]"}, {"%d%%", 5, "5%"},
		{"XGPS", 5, "XGPS"}, {"100%%", "x", "100%"}, {"T", 1.5, "T"},
		// Undefined in C.
		{"%d", -2.75, "-2"}, {"%d", 1e300, "9223372036854775807"}, {"%d", math.NaN(), "0"},
		{"%.1f", 3, "3.0"}, {"%d", 1 << 60, "1152921504606846976"},
		{"%s", 21259.383333333, "21259.383333333"}, {"%s", float32(0.1), "0.1"},
		{"%s", 1e-9, "1e-09"}, {"%s", -12, "-12"},
	} {
		f, err := Parse(c.format)
		if err != nil {
			t.Fatal(err)
		}
		b := apply(&f, []byte("e.>"), c.value)
		if string(b) != "e.>"+c.want {
			t.Errorf("%s of %v is %q, want %q", c.format, c.value, b[3:], c.want)
		}
		if n := testing.AllocsPerRun(5, func() { b = apply(&f, b[:0], c.value) }); n != 0 {
			t.Errorf("%s allocates", c.format)
		}
	}
}

func TestRefusals(t *testing.T) {
	for format, want := range map[string]string{
		"%n": `"%n" is not`, "%*d": `"%*" is not`, "50%": "percent sign", "%d %d": "more than one",
		"%256d": "limit of 255", "%.99999999999999999999f": "limit of 255",
	} {
		if _, err := Parse(format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", format, err, want)
		}
	}
}

func FuzzFormat(f *testing.F) {
	f.Add("x=%+08.2f", 1.5)
	f.Add("%%%#-12.0g", 1e300)
	f.Fuzz(func(t *testing.T, text string, v float64) {
		format, err := Parse(text)
		if err != nil {
			return
		}
		if n := len(format.AppendFloat(nil, v, 64)); n < format.width || n > len(text)+maxDigits+320 {
			t.Errorf("%d bytes", n)
		}
	})
}

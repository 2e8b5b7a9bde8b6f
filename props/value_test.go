package props

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
)

func TestConversionsAreFlightGears(t *testing.T) {
	for _, c := range []struct{ from, want Value }{
		{Of("3.9"), Of(3)}, {Of("12abc"), Of(12)}, {Of("0x10"), Of(0)}, {Of("abc"), Of(0)}, {Of(" -7"), Of(-7)},
		{Of("0120"), Of(120)}, {Of("0x10"), Of[int64](16)}, {Of("-0xff"), Of[int64](-255)},
		{Of("99999999999999999999"), Of[int64](math.MaxInt64)}, {Of("-99999999999999999999"), Of[int64](math.MinInt64)},
		{Of("true"), Of(true)}, {Of("2x"), Of(true)}, {Of("True"), Of(false)}, {Of("yes"), Of(false)},
		{Of("0.5"), Of(false)}, {Of(" true "), Of(false)}, {Of(0.5), Of(true)},
		{Of(-3.9), Of(-3)}, {Of(1e30), Of(math.MaxInt32)},
		{Of(math.NaN()), Of(0)}, {Of(math.Inf(-1)), Of[int64](math.MinInt64)},
		{Of(" 1.50 "), Of(1.5)}, {Of("1e3x"), Of(1000.0)},
		{Of("1e"), Of(1.0)}, {Of(".5"), Of(0.5)}, {Of("-."), Of(0.0)},
		{Of("-Infinity"), Of(math.Inf(-1))}, {Of("1e999"), Of(math.Inf(1))}, {Of(true), Of(1.0)},
		{Of(1.5), Of("1.500000")}, {Of(true), Of("true")}, {Of(-2), Of("-2")}, {Of(0.1), Of[float32](0.1)},
		{Value{}, Of(0.0)}, {Value{}, Of("")},
	} {
		if got := c.from.As(c.want.Type()); got != c.want {
			t.Errorf("%s %q as %s = %q, want %q", c.from.Type(), c.from, c.want.Type(), got, c.want)
		}
	}
}

func TestTextIsFlightGearsAndStringIsExact(t *testing.T) {
	for v, want := range map[Value][2]string{
		Of(1e-5): {"1e-05", "0.00001"}, Of(1e21): {"1e+21", "1e+21"}, Of(math.Copysign(0, -1)): {"-0", "-0"},
		Of(math.NaN()): {"nan", "nan"}, Of(math.Inf(1)): {"inf", "inf"}, Of(1e6): {"1000000", "1000000"},
		Of(29257.768666667): {"29257.76867", "29257.768666667"}, Of[float32](0.123456789): {"0.123457", "0.12345679"},
		Of[int64](1<<62 + 1): {"4611686018427387905", "4611686018427387905"}, {}: {"", ""},
	} {
		if got := [2]string{v.Text(), v.String()}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStringRoundTrips(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		for _, v := range []Value{
			Of(rapid.Float64().Draw(t, "double")),
			Of(rapid.Float32().Draw(t, "float")), Of(rapid.Int64().Draw(t, "long")),
			Of(rapid.Int32().Draw(t, "int")), Of(rapid.Bool().Draw(t, "bool")), Of(rapid.String().Draw(t, "string")),
		} {
			if got := Untyped(v.String()).As(v.Type()); got != v {
				t.Fatalf("%s %q came back as %q", v.Type(), v, got)
			}
			if named, ok := ParseType(v.Type().String()); !ok || named != v.Type() {
				t.Fatalf("the type %s came back as %s", v.Type(), named)
			}
		}
	})
}

func FuzzValue(f *testing.F) {
	for _, seed := range []string{"", "1.5e3x", "-0x1F", " +.5", "nan", "-inf", "1e+", "9223372036854775808"} {
		f.Add(seed)
	}
	strtod := regexp.MustCompile(`^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf))`)
	f.Fuzz(func(t *testing.T, text string) {
		want, _ := strconv.ParseFloat(strtod.FindString(strings.TrimLeft(text, blanks)), 64)
		if got := Untyped(text).Float(); got != want &&
			(!math.IsNaN(got) || !strings.Contains(strings.ToLower(text), "nan")) {
			t.Fatalf("%q is %v, want %v", text, got, want)
		}
		for typ := Bool; typ <= String; typ++ {
			if got := Untyped(text).As(typ); got.Type() != typ {
				t.Fatalf("%q as %s is a %s", text, typ, got.Type())
			}
			spec := Spec{Access: Live, Type: typ}
			v, err := spec.Check(Untyped(text))
			if again, _ := spec.Check(v); err == nil &&
				(again != v || v.Type() != typ || typ != String && v.Float()-v.Float() != 0) {
				t.Fatalf("a %s setting took %q as %q, and that as %q", typ, text, v, again)
			}
		}
	})
}

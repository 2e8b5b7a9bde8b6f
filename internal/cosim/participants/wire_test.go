package participants

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

func TestValuesCrossTheWireExactly(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		x, n, text := rapid.Float64().Draw(t, "x"), rapid.Int64().Draw(t, "n"), rapid.String().Draw(t, "text")
		line := []byte("7")
		for _, v := range []props.Value{props.Of(x), props.Of(n), props.Of(text)} {
			line = appendValue(append(line, ' '), v)
		}
		got := make([]props.Value, 3)
		step, err := parseDone(strings.Fields(string(line)), got)
		if err != nil || step != 7 || got[0].Float() != x || got[1].Int() != n || got[2] != props.Of(text) {
			t.Fatalf("%s gave %v, %v", line, got, err)
		}
	})
}

func TestWhatLanguagesPrintIsRead(t *testing.T) {
	for word, want := range map[string]float64{"True": 1, "false": 0, "1E+3": 1000, "-inf": math.Inf(-1),
		"Infinity": math.Inf(1), "-nan": math.NaN(), "NaN": math.NaN()} {
		if v, err := parseValue(word); err != nil || v.Float() != want && !(math.IsNaN(want) && math.IsNaN(v.Float())) {
			t.Errorf("%s gave %v, %v", word, v, err)
		}
	}
}

func FuzzJoin(f *testing.F) {
	f.Add("join 1 name=a period=100ms late=hold get=/a,b[1]/../c set=/d")
	f.Fuzz(func(t *testing.T, line string) {
		j, err := parseJoin(line, steadyclock.Hz(120))
		if err == nil && (j.name == "" || j.period < 1 || j.period > 1_000_000 ||
			max(len(j.get), len(j.set)) > maxProperties) {
			t.Fatalf("accepted %+v", j)
		}
	})
}

func FuzzDone(f *testing.F) {
	f.Add(`12 1.5e3 "a%20b"`)
	f.Add("0 - 9007199254740993")
	f.Fuzz(func(t *testing.T, line string) {
		values := make([]props.Value, 2)
		if _, err := parseDone(strings.Fields(line), values); err != nil {
			return
		}
		for _, v := range values {
			word := string(appendValue(nil, v))
			if _, err := parseValue(word); err != nil || len(strings.Fields(word)) != 1 {
				t.Fatalf("%v went out as %q: %v", v, word, err)
			}
		}
	})
}

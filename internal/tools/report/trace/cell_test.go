package trace

import (
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
)

func TestNumbers(t *testing.T) {
	for _, c := range []struct {
		text   string
		column Column
		mark   byte
		want   int64
		err    error
	}{
		{"1798186057768666667", Grid, '.', 1798186057768666667, nil},
		{"1.79818605776867E+018", Grid, '.', 1798186057768670000, nil},
		{"1,79819E+18", Grid, ',', 1798190000000000000, nil},
		{"1798186057768670000.00", Grid, '.', 1798186057768670000, nil},
		{"1.2300000000000001e+02", Late, '.', 123, nil},
		{"1,234", Late, '.', 1234, nil},
		{"1.234", Late, ',', 1234, nil},
		{"1.234", Late, 0, 1234, nil},
		{"1.234", Late, '.', 0, errWhole},
		{"2.000", Steps, '.', 2, nil},
		{"2.000", Late, ',', 2000, nil},
		{"2.000", Late, 0, 0, sheet.ErrAmbiguous},
		{"1\u202f234\u202f567", Late, ',', 1234567, nil},
		{"1'234'567", Late, '.', 1234567, nil},
		{"1.234.567,00", Late, ',', 1234567, nil},
		{"12,34,567", Late, '.', 0, sheet.ErrNumber},
		{"(10)", Drift, '.', -10, nil},
		{"10-", Drift, '.', -10, nil},
		{"\u221210", Drift, '.', -10, nil},
		{`="42"`, Late, '.', 42, nil},
		{"'42", Late, '.', 42, nil},
		{"0.016666666666666666", Dt, '.', 16666667, nil},
		{"0,025", Dt, 0, 25000000, nil},
		{"1.27E-07", Remainder, '.', 127, nil},
		{"1e-30000", Remainder, '.', 0, nil},
		{"1,025", Sim, 0, 0, sheet.ErrAmbiguous},
		{"29.257,5", Steady, ',', 29257500000000, nil},
		// What a German spreadsheet makes of 29257.768666667.
		{"29.257.768.666.667", Steady, '.', 0, sheet.ErrNumber},
		{"9223372036854775807", Grid, '.', 0, sheet.ErrRange},
		{"1e30000", Grid, '.', 0, sheet.ErrRange},
		{"NaN", Late, '.', 0, sheet.ErrNumber},
		{"#VALUE!", Late, '.', 0, sheet.ErrNumber},
		{"-", Late, '.', 0, sheet.ErrNumber},
		{".", Dt, '.', 0, sheet.ErrNumber},
		{"0x10", Late, '.', 0, sheet.ErrNumber},
	} {
		if got, _, err := parseCell(c.text, c.column, c.mark); !errors.Is(err, c.err) || err == nil && got != c.want {
			t.Errorf("%s %q with mark %q = %d, %v; want %d, %v", c.column, c.text, c.mark, got, err, c.want, c.err)
		}
	}
}

func TestEveryLocaleSpellsTheSameNumber(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		ns := rapid.Int64Range(0, sheet.MaxValue).Draw(t, "ns")
		marks := rapid.SampledFrom([][2]string{{".", ""}, {".", ","}, {",", "."}, {",", "\u00a0"}, {".", "'"}}).
			Draw(t, "marks")
		text := strconv.FormatInt(ns/1e9, 10)
		for i := len(text) - 3; i > 0; i -= 3 {
			text = text[:i] + marks[1] + text[i:]
		}
		if fraction := strings.TrimRight(strconv.FormatInt(ns%1e9+1e9, 10)[1:], "0"); fraction != "" {
			text += marks[0] + fraction
		}
		if got, _, err := parseCell(text, Sim, marks[0][0]); got != ns || err != nil {
			t.Fatalf("%q = %d, %v", text, got, err)
		}
	})
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-1.5e-3", "1.234.567,5", "(3)", "0.0000000005", "4611686018.427387903"} {
		f.Add(seed)
	}
	plain := regexp.MustCompile(`^-?\d{1,9}(\.\d*)?(e-?\d)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		new(sheet.Marks).Add(text)
		got, _, err := parseCell(text, Sim, '.')
		if !plain.MatchString(text) || errors.Is(err, sheet.ErrRange) {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		gap := exact.Sub(exact.Mul(exact, big.NewRat(1e9, 1)), big.NewRat(got, 1))
		if err != nil || gap.Abs(gap).Cmp(big.NewRat(1, 1)) > 0 {
			t.Fatalf("%q = %d, %v", text, got, err)
		}
	})
}

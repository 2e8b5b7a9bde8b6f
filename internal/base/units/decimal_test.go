package units

import (
	"errors"
	"regexp"
	"strconv"
	"testing"
)

func FuzzParseDecimal(f *testing.F) {
	for _, text := range []string{
		"-12", ".5", "5.", "+1E-3", "1e999", "", ".", "1e", "1_0", "0x1p3", "nan", "Inf", " 1",
	} {
		f.Add(text)
	}
	decimal := regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := ParseDecimal(text); errors.Is(err, strconv.ErrSyntax) == decimal.MatchString(text) {
			t.Errorf("%q: %v", text, err)
		}
	})
}

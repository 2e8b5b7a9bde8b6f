package steadyclock_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
)

func TestParseRate(t *testing.T) {
	for text, want := range map[string]string{
		"120": "120", " 0120 ": "120", "59.94": "59.94", "60000/1001": "60000/1001", "010 / 04": "2.5",
		"1.2e2": "120", "0": "0", "0/7": "0", "59.94005994005994": "60000/1001", ".5": "0.5",
	} {
		if got, err := steadyclock.ParseRate(text); err != nil || got.String() != want {
			t.Errorf("ParseRate(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a rate", "NaN": "not a rate", "0x10": "not a rate", "12abc": "not a rate", "59,94": "not a rate",
		"1/0": "denominator", "-1": "from 0 to", "1e999": "from 0 to", "100001": "from 0 to",
		"59.94005994": "at most 5 decimals",
	} {
		if _, err := steadyclock.ParseRate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseRate(%q): error %v, want %q", text, err, want)
		}
	}
}

func TestRateSurvivesTextAndFloat(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		r := proptest.ModelRate().Draw(t, "rate")
		if got, err := steadyclock.ParseRate(r.String()); got != r {
			t.Fatalf("%v read back as %v, %v", r, got, err)
		}
		if got := steadyclock.NearestRate(r.Float()); got != r {
			t.Fatalf("%v came back from a float as %v", r, got)
		}
	})
}

func FuzzParseRate(f *testing.F) {
	for _, seed := range []string{"120", "59.94", "60000/1001", "1e-9", "1e400", "0.00001"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := steadyclock.ParseRate(text)
		if err != nil {
			return
		}
		if again, err := steadyclock.ParseRate(r.String()); again != r {
			t.Fatalf("%q gave %v, which reads back as %v, %v", text, r, again, err)
		}
	})
}

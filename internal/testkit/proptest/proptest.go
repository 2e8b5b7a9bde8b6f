// Package proptest runs property tests from a fixed seed, so that a run is
// repeatable. Pass -rapid.seed and -rapid.checks to explore further.
package proptest

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/steadyclock"
)

var fixSeed = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		return nil
	}
	return flag.Set("rapid.seed", "120")
})

// Check is rapid.Check with the seed fixed.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

// ModelRate generates whole and fractional rates from 1 to 10,000 Hz.
func ModelRate() *rapid.Generator[steadyclock.Rate] {
	return rapid.Custom(func(t *rapid.T) steadyclock.Rate {
		den := rapid.OneOf(rapid.Just[int64](1), rapid.Just[int64](1001), rapid.Int64Range(1, 100_000)).Draw(t, "den")
		r, err := steadyclock.NewRate(rapid.Int64Range(den, 10_000*den).Draw(t, "num"), den)
		if err != nil {
			t.Fatal(err)
		}
		return r
	})
}

package steadyclock_test

import (
	"math/big"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
)

var year2200 = time.Date(2200, 12, 31, 23, 59, 59, 0, time.UTC).UnixNano()

// checkGrid compares the grid around one instant with unbounded arithmetic.
func checkGrid(t rapid.TB, g steadyclock.Grid, at steadyclock.Instant) {
	n := g.TickAt(at)
	if g.Instant(n) > at || g.Instant(n+1) <= at {
		t.Fatalf("%+v: %d is not within tick %d", g, at, n)
	}
	if g.TickAt(g.Instant(n)) != n || g.TickAt(g.Instant(n)-1) != n-1 {
		t.Fatalf("%+v: tick %d does not round-trip", g, n)
	}
	num, den := g.Rate.Fraction()
	want := new(big.Int).Mul(big.NewInt(int64(n)), big.NewInt(den*1e9))
	want.Div(want.Add(want, big.NewInt(num-1)), big.NewInt(num))
	if got := g.Instant(n).Add(-g.Offset); int64(got) != want.Int64() {
		t.Fatalf("%+v: tick %d is at %d, want %d", g, n, got, want)
	}
}

func TestTickAndInstantRoundTrip(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		g := steadyclock.Grid{
			Rate:   proptest.ModelRate().Draw(t, "rate"),
			Offset: time.Duration(rapid.Int64Range(-1e9, 1e9).Draw(t, "offset")),
		}
		checkGrid(t, g, steadyclock.Instant(rapid.Int64Range(-1e10, year2200).Draw(t, "instant")))
	})
}

func TestEveryWholeRateIsExactUntil2200(t *testing.T) {
	for hz := int64(1); hz <= 10_000; hz++ {
		g := steadyclock.Grid{Rate: steadyclock.Hz(hz)}
		checkGrid(t, g, steadyclock.Instant(year2200-hz*7919))
		if second := steadyclock.Instant(year2200); g.Instant(g.TickAt(second)) != second {
			t.Fatalf("%d Hz misses the whole second", hz)
		}
	}
}

func TestMidnight(t *testing.T) {
	const day = steadyclock.Instant(24 * time.Hour)
	for at, want := range map[steadyclock.Instant]steadyclock.Instant{0: 0, day - 1: 0, day: day, -1: -day} {
		if got := at.Midnight(); got != want {
			t.Errorf("midnight before %d = %d, want %d", at, got, want)
		}
	}
}

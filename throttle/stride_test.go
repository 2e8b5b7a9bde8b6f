package throttle

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/steadyclock"
)

func TestSnap(t *testing.T) {
	for _, c := range []struct {
		model, wanted string
		want          Stride
	}{
		{"120", "60", 2}, {"120", "50", 2}, {"120", "45", 3}, {"120", "17", 8}, {"120", "144", 1},
		{"120", "48", 3}, // 2.5 is a tie
		{"120", "0.25", 120}, {"120", "0", 0}, {"7", "3", 1}, {"7", "1.75", 7},
		{"59.94", "29.97", 2}, {"60000/1001", "8.5", 7}, {"59.94", "0.01", 5994},
	} {
		model, _ := steadyclock.ParseRate(c.model)
		wanted, _ := steadyclock.ParseRate(c.wanted)
		if got := Snap(model, wanted); got != c.want {
			t.Errorf("%s Hz at %s Hz: stride %d, want %d", c.wanted, c.model, got, c.want)
		}
	}
}

func TestSnapTakesTheNearestDivisor(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		model, wanted := rapid.Int64Range(1, 10_000).Draw(t, "model"), rapid.Int64Range(1, 20_000).Draw(t, "wanted")
		best := int64(1)
		distance := func(k int64) float64 { return math.Abs(float64(k*wanted - model)) }
		for k := int64(1); k <= model; k++ {
			if model%k == 0 && distance(k) <= distance(best) {
				best = k
			}
		}
		if got := Snap(steadyclock.Hz(model), steadyclock.Hz(wanted)); int64(got) != best {
			t.Fatalf("stride %d, want %d", got, best)
		}
	})
}

func TestAfter(t *testing.T) {
	for tick, want := range map[steadyclock.Tick]steadyclock.Tick{-4: -3, -3: 0, -1: 0, 0: 3, 2: 3, 3: 6} {
		if got := Stride(3).After(tick); got != want {
			t.Errorf("after %d: %d, want %d", tick, got, want)
		}
	}
}

func TestParseMode(t *testing.T) {
	if m, err := ParseMode("SPIN"); m != Spin || err != nil {
		t.Errorf("SPIN gave %v, %v", m, err)
	}
	if _, err := ParseMode("fast"); err == nil {
		t.Error("fast was accepted")
	}
}

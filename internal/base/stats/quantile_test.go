package stats

import "testing"

func TestQuantileIsAValueOrTheMeanOfTwo(t *testing.T) {
	for share, want := range map[float64]int64{0: 10, 0.1: 15, 0.5: 25, 0.99: 35, 1: 40} {
		if got := Quantile([]int64{30, 10, 40, 20}, share); got != want {
			t.Errorf("at %v: %d, want %d", share, got, want)
		}
		if got := Quantile([]int64{7}, share); got != 7 {
			t.Errorf("at %v of one value: %d", share, got)
		}
	}
}

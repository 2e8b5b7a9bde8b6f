package throttle

import (
	"math/rand/v2"
	"testing"
	"time"
)

// Each machine makes a share of waits late, in percent, by the way of waiting.
// The cases follow each other on one choice, as a host's load changes.
func TestNapsAreTakenWhileTheyHelp(t *testing.T) {
	const waits = 120 * 600
	random := rand.New(rand.NewPCG(1, 2))
	var choice napChoice
	for _, machine := range []struct {
		name               string
		sleeping, napping  float64
		mostLate, mostNaps float64
	}{
		{"always punctual", 0, 0, 0, 0},
		{"a stray late wake-up", 0.02, 0.02, 0.05, 5},
		{"slow to wake", 3, 0.3, 0.7, 100},
		{"an overloaded host", 8, 15, 9, 10},
		{"more sessions than cores", 75, 75, 76, 0.1},
		{"slow to wake again", 3, 0.3, 0.7, 100},
		{"punctual again", 0, 0, 0, 10},
	} {
		var late, naps float64
		for range waits {
			napped, share := choice.naps(), machine.sleeping
			if napped {
				share = machine.napping
				naps += 100.0 / waits
			}
			overrun := time.Duration(0)
			if 100*random.Float64() < share {
				overrun = time.Millisecond
				late += 100.0 / waits
			}
			choice.record(napped, overrun)
		}
		if late > machine.mostLate || naps > machine.mostNaps {
			t.Errorf("%s: %.2f %% of waits were late, and %.1f %% napped", machine.name, late, naps)
		}
	}
}

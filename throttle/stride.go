// Package throttle decides on which ticks frames are due, and waits for them.
//
// Frames are due on ticks that are multiples of a [Stride], so sessions agree on
// phase without talking. A [Waiter] wakes at such a tick, never before it.
//
// To run a loop, use package timemanager, which does both.
package throttle

import (
	"math/big"

	"github.com/fgtime/fgtime/steadyclock"
)

// A Stride is the number of ticks from one frame to the next. 0 is unthrottled.
type Stride int64

// Snap returns the stride that comes nearest to the wanted frame rate: a divisor
// of a whole model rate, or any whole number for a fractional one. A tie takes
// the larger stride. A wanted rate of 0 gives 0.
func Snap(model, wanted steadyclock.Rate) Stride {
	if wanted.IsZero() {
		return 0
	}
	ideal := new(big.Rat).Quo(big.NewRat(model.Fraction()), big.NewRat(wanted.Fraction()))
	below := max(1, new(big.Int).Quo(ideal.Num(), ideal.Denom()).Int64())
	above := below + 1
	if hz, den := model.Fraction(); den == 1 {
		if below >= hz {
			return Stride(hz)
		}
		for hz%below != 0 {
			below--
		}
		for hz%above != 0 {
			above++
		}
	}
	if ideal.Cmp(big.NewRat(below+above, 2)) < 0 {
		return Stride(below)
	}
	return Stride(above)
}

// After returns the first multiple of k that is greater than tick.
// k must be positive.
func (k Stride) After(tick steadyclock.Tick) steadyclock.Tick {
	n := steadyclock.Tick(k)
	past := tick % n
	if past < 0 {
		past += n
	}
	return tick - past + n
}

// Hz returns the frame rate that k gives, for display. It is 0 if k is.
func (k Stride) Hz(model steadyclock.Rate) float64 {
	if k == 0 {
		return 0
	}
	num, den := model.Fraction()
	return float64(num) / (float64(den) * float64(k))
}

package steadyclock

import (
	"math/bits"
	"time"
)

// A Tick numbers a point of a [Grid]. Tick 0 is the Unix epoch.
type Tick int64

// A Grid places tick n at n / Rate seconds after the Unix epoch, rounded up to
// a nanosecond, plus Offset. Its Rate must not be zero.
type Grid struct {
	Rate   Rate
	Offset time.Duration
}

// Instant returns when tick n is. It is computed from n alone, so no error
// builds up. Instants end in the year 2262; a tick beyond that panics or wraps.
func (g Grid) Instant(n Tick) Instant {
	ns := -floorMulDiv(-int64(n), g.Rate.den*int64(time.Second), g.Rate.num)
	return Instant(ns).Add(g.Offset)
}

// TickAt returns the latest tick that is not after t.
func (g Grid) TickAt(t Instant) Tick {
	return Tick(floorMulDiv(int64(t.Add(-g.Offset)), g.Rate.num, g.Rate.den*int64(time.Second)))
}

// floorMulDiv returns floor(a * b / c) for positive b and c.
func floorMulDiv(a, b, c int64) int64 {
	hi, lo := bits.Mul64(uint64(max(a, -a)), uint64(b))
	q, r := bits.Div64(hi, lo, uint64(c))
	switch {
	case a >= 0:
		return int64(q)
	case r == 0:
		return -int64(q)
	}
	return -int64(q) - 1
}

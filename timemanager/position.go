package timemanager

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const billion = 1_000_000_000

// A Speed is sim time per real time, in billionths. It is a whole number so that
// every machine gets the same sim time from it.
type Speed int64

// RealTime is a speed-up of 1.
const RealTime Speed = billion

// SpeedOf returns the Speed nearest to a ratio.
func SpeedOf(ratio float64) Speed { return Speed(math.Round(ratio * billion)) }

// Float returns the speed as a ratio.
func (s Speed) Float() float64 { return float64(s) / billion }

// A Position is an exact sim time on the grid policy, counted in model steps.
type Position struct {
	Steps int64
	// Billionths of a step, from 0 to 999,999,999.
	Billionths int64
}

// After returns p moved on by that many ticks at that speed. Neither may be negative.
func (p Position) After(ticks int64, speed Speed) Position {
	if speed == RealTime {
		p.Steps += ticks
		return p
	}
	steps := carry{p.Billionths}
	p.Steps += steps.scale(ticks, int64(speed), billion)
	p.Billionths = steps.rest
	return p
}

// Compare returns -1, 0 or +1 as p is before, at or after q.
func (p Position) Compare(q Position) int {
	if p.Steps != q.Steps {
		return cmp.Compare(p.Steps, q.Steps)
	}
	return cmp.Compare(p.Billionths, q.Billionths)
}

// Seconds returns p as sim time at that model rate.
func (p Position) Seconds(model steadyclock.Rate) float64 {
	if p.Billionths == 0 {
		return model.Seconds(p.Steps)
	}
	num, den := model.Fraction()
	return (float64(p.Steps) + float64(p.Billionths)/billion) * float64(den) / float64(num)
}

func (p Position) plus(q Position) Position {
	sum := p.Billionths + q.Billionths
	return Position{p.Steps + q.Steps + sum/billion, sum % billion}
}

func (p Position) minus(q Position) Position {
	return Position{p.Steps - q.Steps - 1, p.Billionths}.plus(Position{0, billion - q.Billionths})
}

// duration returns p to the nanosecond below, and at most 292 years.
func (p Position) duration(model steadyclock.Rate) time.Duration {
	num, den := model.Fraction()
	ns := big.NewInt(p.Steps)
	ns.Mul(ns, big.NewInt(billion)).Add(ns, big.NewInt(p.Billionths))
	ns.Mul(ns, big.NewInt(den)).Quo(ns, big.NewInt(num))
	if !ns.IsInt64() {
		return math.MaxInt64
	}
	return time.Duration(ns.Int64())
}

// positionOf undoes [Position.duration]. Within a nanosecond of a whole step it
// gives that step, since steps are no whole number of nanoseconds.
func positionOf(d time.Duration, model steadyclock.Rate) Position {
	num, den := model.Fraction()
	var steps carry
	p := Position{Steps: steps.scale(int64(d), num, den*billion)}
	switch {
	case steps.rest < num:
	case steps.rest > den*billion-num:
		p.Steps++
	default:
		p.Billionths = steps.rest / den
	}
	return p
}

// A carry keeps what a division left over for the next one, so that a sum of
// quotients has no error.
type carry struct{ rest int64 }

// scale returns (v * num + rest) / den, or the largest int64 if that is more.
func (c *carry) scale(v, num, den int64) int64 {
	hi, lo := bits.Mul64(uint64(v), uint64(num))
	lo, over := bits.Add64(lo, uint64(c.rest), 0)
	if hi += over; hi >= uint64(den) {
		return math.MaxInt64
	}
	q, r := bits.Div64(hi, lo, uint64(den))
	c.rest = int64(r)
	return int64(min(q, math.MaxInt64))
}

// addTime adds two spans that are not negative, stopping at 292 years.
func addTime(a, b time.Duration) time.Duration { return a + min(b, math.MaxInt64-a) }

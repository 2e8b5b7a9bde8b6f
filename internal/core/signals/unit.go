package signals

import "math"

// A Unit says what a number measures, as FMI does. With a Factor of 0 it is not defined.
type Unit struct {
	Name string
	// Base holds the exponents of kg, m, s, A, K, mol and cd.
	Base [7]int
	// A value x is Factor*x + Offset in those base units.
	Factor, Offset float64
}

func (u Unit) defined() bool { return u.Factor != 0 }

// same allows for the last digits of a factor, which each tool prints in its own way.
func (u Unit) same(other Unit) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*math.Abs(a) }
	return u.Base == other.Base && near(u.Factor, other.Factor) && near(u.Offset, other.Offset)
}

// to converts x to another unit of the same base.
func (u Unit) to(other Unit, x float64) float64 {
	// The conversion keeps the product from being fused with the sum, which only some processors do.
	return (float64(u.Factor*x) + u.Offset - other.Offset) / other.Factor
}

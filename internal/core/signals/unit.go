package signals

import (
	"math"
	"strings"
)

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
	slack := 1e-12
	if u.Name == other.Name {
		slack = 1e-5
	}
	near := func(a, b float64) bool { return math.Abs(a-b) <= slack*math.Abs(a) }
	return u.agrees(other) && near(u.Factor, other.Factor) && near(u.Offset, other.Offset)
}

// agrees reports whether two units measure the same thing.
func (u Unit) agrees(other Unit) bool {
	return u.Base == other.Base && !u.clashes(other) && !other.clashes(u)
}

// clashes finds the pairs that share a base only because an angle has no dimension. Hz is 2π of rad/s,
// and a plain number may be meant as degrees or as radians.
func (u Unit) clashes(other Unit) bool {
	head, _, _ := strings.Cut(strings.ReplaceAll(other.Name, ".", "/"), "/")
	angular := head == "rad" || head == "deg" || head == "rev" || head == "rpm"
	plain := u.Name == "1" || u.Name == "-"
	return angular && (u.Name == "Hz" || plain && other.Factor != 1)
}

// to converts x to another unit of the same base.
func (u Unit) to(other Unit, x float64) float64 {
	// The conversion keeps the product from being fused with the sum, which only some processors do.
	return (float64(u.Factor*x) + u.Offset - other.Offset) / other.Factor
}

const (
	foot, mile, pound = 0.3048, 1852.0, 0.45359237
	poundForce        = pound * 9.80665
	degree            = math.Pi / 180
)

// usualUnits has the factors of the units that every tool means alike by their names, for each base.
var usualUnits = map[[7]int]map[string]float64{
	{}:         {"rad": 1, "deg": degree},
	{1}:        {"kg": 1, "lbm": pound},
	{1: 1}:     {"m": 1, "mm": 0.001, "cm": 0.01, "km": 1000, "in": 0.0254, "ft": foot, "nmi": mile},
	{2: 1}:     {"s": 1, "ms": 0.001, "min": 60},
	{2: -1}:    {"Hz": 1, "rad/s": 1, "deg/s": degree, "rpm": math.Pi / 30},
	{2: -2}:    {"rad/s2": 1, "deg/s2": degree},
	{0, 1, -1}: {"m/s": 1, "km/h": 1 / 3.6, "ft/s": foot, "ft/min": foot / 60, "kn": mile / 3600, "kts": mile / 3600},
	{0, 1, -2}: {"m/s2": 1, "ft/s2": foot},
	{1, 1, -2}: {"N": 1, "kN": 1000, "lbf": poundForce},
	{1, -1, -2}: {
		"Pa": 1, "hPa": 100, "kPa": 1000, "bar": 1e5, "psi": poundForce / 0.0254 / 0.0254, "psf": poundForce / foot / foot,
	},
	{4: 1}: {"K": 1, "degC": 1, "degF": 5.0 / 9, "degR": 5.0 / 9},
}

var usualOffsets = map[string]float64{"degC": 273.15, "degF": 459.67 * 5 / 9}

// UnitNamed returns the unit of a usual name, such as "ft" or "m/s^2". Any other is not defined.
func UnitNamed(name string) Unit {
	for base, factors := range usualUnits {
		if factor, known := factors[strings.ReplaceAll(name, "^", "")]; known {
			return Unit{Name: name, Base: base, Factor: factor, Offset: usualOffsets[name]}
		}
	}
	return Unit{Name: name}
}

package geo

import "math"

// A Rotation is a unit quaternion.
type Rotation struct {
	w float64
	v Vector
}

// About returns the rotation about an axis by that axis's length in radians.
func About(axis Vector) Rotation {
	angle := axis.Length()
	if angle == 0 {
		return Rotation{w: 1}
	}
	sin, cos := math.Sincos(angle / 2)
	return Rotation{cos, axis.Times(sin / angle)}
}

// Axis undoes [About], with an angle of at most π.
func (r Rotation) Axis() Vector {
	sin := r.v.Length()
	if sin == 0 {
		return Vector{}
	}
	return r.v.Times(math.Copysign(2*math.Atan2(sin, math.Abs(r.w))/sin, r.w))
}

// Then returns r followed by s, a rotation about the axes that r leaves.
func (r Rotation) Then(s Rotation) Rotation {
	return Rotation{r.w*s.w - r.v.dot(s.v), r.v.cross(s.v).Plus(r.w, s.v).Plus(s.w, r.v)}
}

// Inverse returns the rotation that undoes r.
func (r Rotation) Inverse() Rotation { return Rotation{r.w, r.v.Times(-1)} }

// Apply returns v rotated.
func (r Rotation) Apply(v Vector) Vector {
	t := r.v.cross(v)
	return v.Plus(2*r.w, t).Plus(2, r.v.cross(t))
}

// Towards returns the rotation that lies a share of the short way from r to s.
func (r Rotation) Towards(s Rotation, share float64) Rotation {
	return r.Then(About(r.Inverse().Then(s).Axis().Times(share)))
}

// An Attitude is an aircraft's three angles to the horizon, in radians.
type Attitude struct{ Heading, Pitch, Roll float64 }

// Rotation returns the rotation from body axes into north, east and down.
func (a Attitude) Rotation() Rotation {
	return About(Vector{2: a.Heading}).Then(About(Vector{1: a.Pitch})).Then(About(Vector{0: a.Roll}))
}

// Attitude undoes [Attitude.Rotation], with a heading from 0 up to 2π.
// Pointing straight up or down, it calls all turning heading.
func (r Rotation) Attitude() Attitude {
	nose, wing, floor := r.Apply(Vector{0: 1}), r.Apply(Vector{1: 1}), r.Apply(Vector{2: 1})
	level := math.Hypot(nose[0], nose[1])
	a := Attitude{math.Atan2(nose[1], nose[0]), math.Atan2(-nose[2], level), math.Atan2(wing[2], floor[2])}
	if level < 1e-6 {
		a.Heading, a.Roll = math.Atan2(-wing[0], wing[1]), 0
	}
	a.Heading = math.Mod(a.Heading+2*math.Pi, 2*math.Pi)
	return a
}

// Spin turns the rates of roll, pitch and heading into rates about the body axes.
func (a Attitude) Spin(rates Vector) Vector {
	sinRoll, cosRoll := math.Sincos(a.Roll)
	sinPitch, cosPitch := math.Sincos(a.Pitch)
	roll, pitch, heading := rates[0], rates[1], rates[2]
	return Vector{
		roll - heading*sinPitch, pitch*cosRoll + heading*cosPitch*sinRoll, heading*cosPitch*cosRoll - pitch*sinRoll,
	}
}

// Package geo converts between places on the WGS84 ellipsoid and earth-centred axes.
package geo

import "math"

// Units, in metres and radians.
const (
	Foot   = 0.3048
	Degree = math.Pi / 180
)

const (
	equator    = 6378137.0
	flattening = 1 / 298.257223563
	eccentric2 = flattening * (2 - flattening)
)

// A Vector has three components.
type Vector [3]float64

// Plus returns v + k·w.
func (v Vector) Plus(k float64, w Vector) Vector {
	return Vector{v[0] + k*w[0], v[1] + k*w[1], v[2] + k*w[2]}
}

// Times returns k·v.
func (v Vector) Times(k float64) Vector { return Vector{k * v[0], k * v[1], k * v[2]} }

// Length returns the length of v.
func (v Vector) Length() float64 { return math.Sqrt(v.dot(v)) }

func (v Vector) dot(w Vector) float64 { return v[0]*w[0] + v[1]*w[1] + v[2]*w[2] }

func (v Vector) cross(w Vector) Vector {
	return Vector{v[1]*w[2] - v[2]*w[1], v[2]*w[0] - v[0]*w[2], v[0]*w[1] - v[1]*w[0]}
}

// A Place is a geodetic latitude and longitude in radians and a height in metres.
type Place struct{ Lat, Lon, Height float64 }

// Centred returns the place on earth-centred axes, in metres.
func (p Place) Centred() Vector {
	sinLat, cosLat := math.Sincos(p.Lat)
	sinLon, cosLon := math.Sincos(p.Lon)
	n := equator / math.Sqrt(1-eccentric2*sinLat*sinLat)
	return Vector{
		(n + p.Height) * cosLat * cosLon, (n + p.Height) * cosLat * sinLon, (n*(1-eccentric2) + p.Height) * sinLat,
	}
}

// PlaceOf undoes [Place.Centred].
func PlaceOf(v Vector) Place {
	axial := math.Hypot(v[0], v[1])
	p := Place{Lat: math.Atan2(v[2], axial*(1-eccentric2)), Lon: math.Atan2(v[1], v[0])}
	// The first guess is exact on the surface, and each round gains over two digits.
	for range 4 {
		sin := math.Sin(p.Lat)
		p.Lat = math.Atan2(v[2]+eccentric2*sin*equator/math.Sqrt(1-eccentric2*sin*sin), axial)
	}
	// This form of the height also holds at the poles.
	sin, cos := math.Sincos(p.Lat)
	p.Height = axial*cos + v[2]*sin - equator*math.Sqrt(1-eccentric2*sin*sin)
	return p
}

// Horizon returns the rotation from north, east and down at p into earth-centred axes.
func (p Place) Horizon() Rotation {
	return Attitude{Heading: p.Lon, Pitch: -math.Pi/2 - p.Lat}.Rotation()
}

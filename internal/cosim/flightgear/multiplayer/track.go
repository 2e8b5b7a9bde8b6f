package multiplayer

import (
	"cmp"
	"slices"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer/geo"
	"github.com/fgtime/fgtime/mpclock"
)

const (
	maxExtrapolation = 3 // Seconds, as in FlightGear.
	trackLength      = 64

	// Beyond these a motion is corrupt: in metres, metres a second and radians a second.
	maxDistance, maxSpeed, maxSpin = 1e9, 1e8, 1e6
)

// A motion is where an aircraft is at one time, on earth-centred axes, and how
// it moves, on body axes.
type motion struct {
	time           mpclock.Time
	position       geo.Vector
	orientation    geo.Rotation
	velocity, spin geo.Vector
}

func (m motion) possible() bool {
	return m.position.Length() <= maxDistance && m.velocity.Length() <= maxSpeed && m.spin.Length() <= maxSpin
}

// after returns the motion dt seconds on, in a steady turn.
func (m motion) after(dt float64) motion {
	// Short legs keep a long extrapolation on the arc.
	const legs = 4
	half := geo.About(m.spin.Times(dt / legs / 2))
	for range legs {
		midway := m.orientation.Then(half)
		m.position, m.orientation = m.position.Plus(dt/legs, midway.Apply(m.velocity)), midway.Then(half)
	}
	m.time += mpclock.Time(dt)
	return m
}

// A track is an aircraft's latest motions, oldest first.
type track []motion

func (t track) search(time mpclock.Time) int {
	i, _ := slices.BinarySearchFunc(t, time, func(m motion, time mpclock.Time) int { return cmp.Compare(m.time, time) })
	return i
}

func (t track) with(m motion) track {
	if len(t) == trackLength {
		t = slices.Delete(t, 0, 1)
	}
	return slices.Insert(t, t.search(m.time), m)
}

// at interpolates or extrapolates. The track must not be empty.
func (t track) at(time mpclock.Time) motion {
	i := t.search(time)
	if i == 0 {
		return t[0].after(max(float64(time-t[0].time), -maxExtrapolation))
	}
	m := t[i-1]
	if i < len(t) {
		next := t[i]
		share := float64((time - m.time) / (next.time - m.time))
		between := func(v, w geo.Vector) geo.Vector { return v.Plus(share, w.Plus(-1, v)) }
		return motion{
			time, between(m.position, next.position), m.orientation.Towards(next.orientation, share),
			between(m.velocity, next.velocity), between(m.spin, next.spin),
		}
	}
	// A paused FlightGear goes on sending its last velocity.
	if i > 1 && t[i-2].position == m.position && t[i-2].orientation == m.orientation {
		m.velocity, m.spin = geo.Vector{}, geo.Vector{}
	}
	return m.after(min(float64(time-m.time), maxExtrapolation))
}

package multiplayer

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer/geo"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/mpclock/wire"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// A triple is three properties that belong together.
type triple [3]*props.Node

func (t triple) get(unit float64) geo.Vector {
	return geo.Vector{t[0].Value().Float(), t[1].Value().Float(), t[2].Value().Float()}.Times(unit)
}

// An aircraft is our own state, under FlightGear's names. The nodes are plain,
// so that a model can write them on the frame goroutine.
type aircraft struct {
	place, attitude            triple
	bodyVelocity, overTheEarth triple
	bodyRates, angleRates      triple
	// stateTime is the MP time that the values above are for. 0 means the current frame.
	stateTime *props.Node
}

func bindAircraft(tree *props.Tree) (*aircraft, error) {
	var failure error
	bind := func(path string) *props.Node {
		n, err := bindNumber(tree, path)
		if err != nil && failure == nil {
			failure = err
		}
		return n
	}
	three := func(under, a, b, c string) triple { return triple{bind(under + a), bind(under + b), bind(under + c)} }
	a := &aircraft{
		place:        three("/position/", "latitude-deg", "longitude-deg", "altitude-ft"),
		attitude:     three("/orientation/", "heading-deg", "pitch-deg", "roll-deg"),
		bodyVelocity: three("/velocities/", "uBody-fps", "vBody-fps", "wBody-fps"),
		overTheEarth: three("/velocities/", "speed-north-fps", "speed-east-fps", "speed-down-fps"),
		bodyRates:    three("/orientation/", "p-body", "q-body", "r-body"),
		angleRates:   three("/orientation/", "roll-rate-degps", "pitch-rate-degps", "yaw-rate-degps"),
		stateTime:    bind("/position/mp-time-sec"),
	}
	if failure != nil {
		return nil, failure
	}
	if lat := a.place[0]; math.Abs(lat.Value().Float()) > 90 {
		return nil, fmt.Errorf("%s is %v, out of the range -90 to 90", lat.Path(), lat.Value())
	}
	return a, nil
}

// bindNumber makes a node a double, so that a whole number in a config does not truncate later writes.
func bindNumber(tree *props.Tree, path string) (*props.Node, error) {
	n, err := tree.Make(path)
	if err != nil {
		return nil, err
	}
	if _, declared := n.Spec(); declared {
		return n, nil
	}
	var number float64
	if text := strings.TrimSpace(n.Value().String()); text != "" {
		number, err = strconv.ParseFloat(text, 64)
		if err != nil || !(math.Abs(number) <= math.MaxFloat64) {
			return nil, fmt.Errorf("%s is %.40q, which is not a finite number", path, text)
		}
	}
	return n, tree.Apply(props.Write{Path: path, Value: props.Of(number), Retype: true})
}

// motion returns the state at a frame's MP time. Its velocities are per second of that clock.
func (a *aircraft) motion(f *timemanager.Frame) motion {
	p, angles := a.place.get(1), a.attitude.get(geo.Degree)
	place := geo.Place{Lat: p[0] * geo.Degree, Lon: p[1] * geo.Degree, Height: p[2] * geo.Foot}
	attitude := geo.Attitude{Heading: angles[0], Pitch: angles[1], Roll: angles[2]}
	local := attitude.Rotation()
	m := motion{time: f.MP, position: place.Centred(), orientation: place.Horizon().Then(local)}
	if f.Paused {
		return m
	}

	speed := f.Speed.Float()
	m.velocity = a.bodyVelocity.get(geo.Foot * speed)
	if m.velocity == (geo.Vector{}) {
		m.velocity = local.Inverse().Apply(a.overTheEarth.get(geo.Foot * speed))
	}
	m.spin = a.bodyRates.get(speed)
	if m.spin == (geo.Vector{}) {
		m.spin = attitude.Spin(a.angleRates.get(geo.Degree * speed))
	}
	if then := mpclock.Time(a.stateTime.Value().Float()); then != 0 {
		m = m.after(min(max(float64(f.MP-then), -maxExtrapolation), maxExtrapolation))
	}
	return m
}

// A sender is one outgoing link.
type sender struct {
	own    *aircraft
	outlet outlet.Outlet
	health *outlet.Health
	packet wire.Packet
	buffer []byte
	broken bool
}

func (s *sender) send(f *timemanager.Frame, _ int64) {
	m := s.own.motion(f)
	axis := m.orientation.Axis()
	if !m.possible() || math.IsNaN(axis.Length()) {
		s.broken = true
		s.health.Dropped.Add(1)
		s.health.Set(outlet.Down, "our position, orientation or velocity is not a possible number")
		return
	}
	if s.broken {
		s.broken = false
		s.health.Set(outlet.Up, "")
	}
	p := &s.packet
	p.Time, p.Position, p.Orientation, p.Velocity, p.Spin = f.MP, m.position, axis, m.velocity, m.spin
	s.buffer = p.Append(s.buffer[:0])
	s.outlet.Send(s.buffer)
}

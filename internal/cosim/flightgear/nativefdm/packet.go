package nativefdm

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/fgtime/fgtime/props"
)

// A packet is big-endian. Version 25 is version 24 with more about the tanks, put in at tanksEnd.
const (
	size24, size25 = 408, 552

	enginesAt, tanksAt, wheelsAt = 120, 284, 304
	tanksEnd                     = 304
	dateAt                       = 356

	degrees = 180 / math.Pi
	feet    = 1 / 0.3048
	// noHeight and any lower height above ground, in metres, say that the sender does not know it.
	noHeight = -9000
)

// counts has the most engines, tanks and wheels, by the offset of their count.
var counts = map[int]uint32{enginesAt: 4, tanksAt: 4, wheelsAt: 3}

type kind uint8

const (
	single kind = iota
	double
	flag
	// An engine's state is 0, cranking or running.
	cranking
	running
)

// A field is one property in a packet.
type field struct {
	path string
	kind kind
	// offset is that in version 24, unless only25 is set.
	offset int
	only25 bool
	// factor turns the packet's unit into the property's.
	factor float64
	// A field of an engine, tank or wheel is there only if the count at countAt is above its index.
	countAt int
	index   uint32
	// outOnly fields are written and never read, as in FlightGear.
	outOnly bool
}

// The first fields are the position and the attitude, which every packet must have.
const (
	latitudeField = 1
	heightField   = 6
)

var fields = listFields()

func listFields() []field {
	all := []field{
		{path: "/position/longitude-deg", kind: double, offset: 8, factor: degrees},
		{path: "/position/latitude-deg", kind: double, offset: 16, factor: degrees},
		{path: "/position/altitude-ft", kind: double, offset: 24, factor: feet},
	}
	singles := func(offset int, factor float64, folder string, names ...string) {
		for i, name := range names {
			all = append(all, field{path: folder + name, offset: offset + 4*i, factor: factor})
		}
	}
	singles(36, degrees, "/orientation/", "roll-deg", "pitch-deg", "heading-deg")
	singles(32, feet, "/position/", "altitude-agl-ft")
	singles(48, degrees, "/orientation/",
		"alpha-deg", "side-slip-deg", "roll-rate-degps", "pitch-rate-degps", "yaw-rate-degps")
	singles(68, 1, "/velocities/", "airspeed-kt", "vertical-speed-fps",
		"speed-north-fps", "speed-east-fps", "speed-down-fps", "uBody-fps", "vBody-fps", "wBody-fps")
	singles(100, 1, "/accelerations/pilot/", "x-accel-fps_sec", "y-accel-fps_sec", "z-accel-fps_sec")
	singles(112, 1, "/", "sim/alarms/stall-warning", "instrumentation/slip-skid-ball/indicated-slip-skid")
	singles(368, 1, "/surface-positions/", "elevator-pos-norm", "elevator-trim-tab-pos-norm", "flap-pos-norm")
	singles(384, 1, "/surface-positions/", "left-aileron-pos-norm", "right-aileron-pos-norm", "rudder-pos-norm",
		"nose-wheel-pos-norm", "speedbrake-pos-norm", "spoilers-pos-norm")
	all = append(all,
		field{path: "/surface-positions/flap-pos-norm", offset: 380, factor: 1, outOnly: true},
		field{path: "/environment/visibility-m", offset: 364, factor: 1, outOnly: true},
	)

	// arrays adds one array for each name, one after the other.
	arrays := func(f field, folder string, names ...string) {
		f.factor = 1
		for _, name := range names {
			for f.index = range counts[f.countAt] {
				f.path = fmt.Sprintf("%s[%d]/%s", folder, f.index, name)
				all = append(all, f)
				f.offset += 4
				if f.kind == double {
					f.offset += 4
				}
			}
		}
	}
	const engine, tank, wheel = "/engines/engine", "/consumables/fuel/tank", "/gear/gear"
	arrays(field{countAt: enginesAt, offset: 124, kind: cranking}, engine, "cranking")
	arrays(field{countAt: enginesAt, offset: 124, kind: running}, engine, "running")
	arrays(field{countAt: enginesAt, offset: 140}, engine, "rpm", "fuel-flow-gph", "fuel-px-psi", "egt-degf",
		"cht-degf", "mp-osi", "tit", "oil-temperature-degf", "oil-pressure-psi")
	arrays(field{countAt: tanksAt, offset: 288}, tank, "level-gal_us")
	arrays(field{countAt: tanksAt, offset: 304, kind: flag, only25: true}, tank, "selected")
	arrays(field{countAt: tanksAt, offset: 320, kind: double, only25: true}, tank,
		"capacity-m3", "unusable-m3", "density-kgpm3", "level-m3")
	arrays(field{countAt: wheelsAt, offset: 308, kind: flag}, wheel, "wow")
	arrays(field{countAt: wheelsAt, offset: 320}, wheel, "position-norm", "steering-norm", "compression-norm")
	return all
}

// sizeOf returns the size of a packet from its first four bytes.
func sizeOf(start []byte) (int, error) {
	switch version := binary.BigEndian.Uint32(start); {
	case version == 24:
		return size24, nil
	case version == 25:
		return size25, nil
	case bits.ReverseBytes32(version) == 24, bits.ReverseBytes32(version) == 25:
		return 0, fmt.Errorf("version %d is little-endian; send it in network byte order", bits.ReverseBytes32(version))
	default:
		return 0, fmt.Errorf("version %d is not 24 or 25", version)
	}
}

// decode returns a value for each field, which is the zero Value where the packet has none.
func decode(packet []byte) ([]props.Value, error) {
	if len(packet) < 4 {
		return nil, fmt.Errorf("%d bytes are too few for a version", len(packet))
	}
	size, err := sizeOf(packet)
	if err != nil {
		return nil, err
	}
	if len(packet) != size {
		return nil, fmt.Errorf("a packet of version %d has %d bytes, not %d", packet[3], size, len(packet))
	}
	from := func(offset int) []byte {
		if offset >= tanksEnd {
			offset += size - size24
		}
		return packet[offset:]
	}
	values := make([]props.Value, len(fields))
	for i := range fields {
		switch f := &fields[i]; {
		case f.outOnly, f.countAt != 0 && f.index >= binary.BigEndian.Uint32(from(f.countAt)):
		case !f.only25:
			values[i] = f.read(from(f.offset))
		case size == size25:
			values[i] = f.read(packet[f.offset:])
		}
		if i < heightField && values[i].Type() == props.None {
			return nil, fmt.Errorf("%s is not a finite number", fields[i].path)
		}
	}
	if latitude := values[latitudeField].Float(); math.Abs(latitude) > 90.001 {
		return nil, fmt.Errorf("the latitude is %g degrees; the packet takes radians", latitude)
	}
	if values[heightField].Float() <= noHeight*feet {
		values[heightField] = props.Value{}
	}
	return values, nil
}

func (f *field) read(b []byte) props.Value {
	word := binary.BigEndian.Uint32(b)
	x := float64(math.Float32frombits(word))
	switch f.kind {
	case flag:
		return props.Of(word != 0)
	case cranking:
		return props.Of(word == 1)
	case running:
		return props.Of(word == 2)
	case double:
		x = math.Float64frombits(binary.BigEndian.Uint64(b))
	}
	if x *= f.factor; math.IsNaN(x) || math.IsInf(x, 0) {
		return props.Value{}
	}
	return props.Of(x)
}

// encode fills a packet of version 24 from a value for each field. It counts the engines, tanks and wheels
// up to the last that has a value, so that a receiver keeps its own for the rest.
func encode(packet *[size24]byte, values []props.Value, date time.Time) {
	clear(packet[:])
	put := func(offset int, word uint32) { binary.BigEndian.PutUint32(packet[offset:], word) }
	put(0, 24)
	put(dateAt, uint32(date.Unix()))
	put(fields[heightField].offset, math.Float32bits(noHeight-999))
	for i := range fields {
		f, v := &fields[i], values[i]
		if f.only25 || v.Type() == props.None {
			continue
		}
		if f.countAt != 0 {
			put(f.countAt, max(f.index+1, binary.BigEndian.Uint32(packet[f.countAt:])))
		}
		switch {
		case f.kind == single:
			put(f.offset, math.Float32bits(float32(v.Float()/f.factor)))
		case f.kind == double:
			binary.BigEndian.PutUint64(packet[f.offset:], math.Float64bits(v.Float()/f.factor))
		case f.kind == running && v.Bool():
			put(f.offset, 2)
		case v.Bool():
			put(f.offset, 1)
		}
	}
}

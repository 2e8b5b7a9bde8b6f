package follow

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/steadyclock"
)

// FlightGear's properties.
const (
	// serialPath is our own. It holds the number of the last order that FlightGear has carried out.
	serialPath = "/sim/time/fgtime-order"
	speedPath  = "/sim/speed-up"
	clockPath  = "/sim/freeze/clock"
	masterPath = "/sim/freeze/master"
)

// samplePaths are read together, in the order of [parseSample].
var samplePaths = []string{
	serialPath, "/sim/sceneryloaded", clockPath, masterPath, speedPath,
	"/sim/time/steady-clock-sec", "/sim/time/dt-remainder-sec", "/sim/time/delta-realtime-sec",
	"/sim/time/elapsed-sec", "/sim/time/steady-clock-drift-ms",
}

// A sample is one of FlightGear's frames. Its times are in seconds.
type sample struct {
	serial int64
	loaded bool
	controls
	// steady is the frame's tick on FlightGear's clock. The frame began remainder after that.
	steady, remainder float64
	length, elapsed   float64
	// drift is FlightGear's steady clock minus its wall clock.
	drift float64
	// asked is when the sample was asked for, or 0 if it came by itself.
	asked, arrived steadyclock.Instant
}

// controls are what moves FlightGear's sim time. Only the clock's freeze stops it. The master freeze
// silences the sound, and FlightGear's pause key toggles the two together.
type controls struct {
	clock, master bool
	speed         float64
}

func parseSample(fields []string) (sample, error) {
	if len(fields) != len(samplePaths) {
		return sample{}, fmt.Errorf("a sample has %d fields, not %d", len(fields), len(samplePaths))
	}
	x := make([]float64, len(fields))
	for i, field := range fields {
		var err error
		switch field = strings.TrimSpace(field); field {
		case "", "false": // A missing property is empty.
		case "true":
			x[i] = 1
		default:
			x[i], err = strconv.ParseFloat(field, 64)
		}
		// The limit keeps every time within the range of an Instant.
		if err != nil || !(math.Abs(x[i]) < 4e9) {
			return sample{}, fmt.Errorf("it gave %s as %.40q; is this FlightGear's telnet port?", samplePaths[i], field)
		}
	}
	return sample{
		serial: int64(x[0]), loaded: x[1] != 0, controls: controls{clock: x[2] != 0, master: x[3] != 0, speed: x[4]},
		steady: x[5], remainder: x[6], length: x[7], elapsed: x[8], drift: x[9] / 1000,
	}, nil
}

// An order is writes that FlightGear makes between two frames.
type order struct {
	writes []write
	// If glide is above 0, FlightGear then takes its speed-up from the written value to thenSpeed, in a straight
	// line over that many seconds. It does so by itself, so a correction ends on time however late we are.
	glide, thenSpeed float64
}

type write struct {
	path  string
	value float64
}

// oneFrame is a glide that ends within the next frame, after that frame's dt has been worked out.
const oneFrame = 1e-5

func (o *order) set(path string, value float64) { o.writes = append(o.writes, write{path, value}) }

func (o *order) setFlag(path string, on bool) {
	if on {
		o.set(path, 1)
	} else {
		o.set(path, 0)
	}
}

func number(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

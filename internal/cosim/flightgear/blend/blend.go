// Package blend finds the values that lie between two rows of properties, or beyond them.
// It knows angles by FlightGear's names.
package blend

import (
	"math"
	"path"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer/geo"
	"github.com/fgtime/fgtime/props"
)

// steep is the pitch, in degrees, from which heading and roll can swing by half a turn within a step.
const steep = 80

// A Blender blends rows that have a value for each of its paths.
type Blender struct {
	columns []column
	// attitudes holds the columns of a heading, a pitch and a roll that belong together.
	attitudes [][3]int
}

type column struct {
	// turn is a whole turn in the column's unit, or 0 if it is no angle.
	turn              float64
	heading, latitude bool
}

// New returns the Blender for rows with those paths.
func New(paths []string) Blender {
	b := Blender{columns: make([]column, len(paths))}
	for i, p := range paths {
		folder, name := path.Split(p)
		b.columns[i] = columnOf(name)
		if name != "heading-deg" {
			continue
		}
		pitch, roll := slices.Index(paths, folder+"pitch-deg"), slices.Index(paths, folder+"roll-deg")
		if pitch >= 0 && roll >= 0 {
			b.attitudes = append(b.attitudes, [3]int{i, pitch, roll})
		}
	}
	return b
}

func columnOf(name string) column {
	name, _, _ = strings.Cut(strings.ReplaceAll(name, "_", "-"), "[")
	c := column{heading: strings.Contains(name, "heading"), latitude: strings.HasPrefix(name, "latitude")}
	switch {
	case strings.HasSuffix(name, "-deg"):
		c.turn = 360
	case strings.HasSuffix(name, "-rad"):
		c.turn = 2 * math.Pi
	}
	return c
}

// Blend fills into with the values that lie a share of the way from one row to the next. A share above 1
// extrapolates. Only real numbers are blended: a whole number, a bool or a text changes when the share reaches 1.
func (b *Blender) Blend(into, from, to []props.Value, share float64) {
	for i, c := range b.columns {
		switch {
		case share != 0 && share != 1 && from[i] != to[i] && blendable(from[i], to[i]):
			into[i] = props.Of(c.blend(from[i].Float(), to[i].Float(), share))
		case share < 1:
			into[i] = from[i]
		default:
			into[i] = to[i]
		}
	}
	for _, columns := range b.attitudes {
		if share != 0 && share != 1 && math.Abs(from[columns[1]].Float()) > steep {
			blendAttitude(into, from, to, columns, share)
		}
	}
}

// blendable allows one whole number, since a signal that starts at 0 becomes real with its first fraction.
func blendable(a, b props.Value) bool {
	isNumber := func(v props.Value) bool {
		return v.Type() >= props.Int && v.Type() <= props.Double && !math.IsNaN(v.Float()-v.Float())
	}
	return isNumber(a) && isNumber(b) && max(a.Type(), b.Type()) >= props.Float
}

// blend takes an angle the short way round, and keeps it in the range that its two values suggest.
func (c column) blend(a, b, share float64) float64 {
	low, half := 0.0, c.turn/2
	if min(a, b) < 0 || !c.heading && max(a, b) <= half {
		low = -half
	}
	// An angle that has counted past its range does not wrap. The slack is for a range's end in single precision.
	slack := c.turn * 1e-6
	if c.turn == 0 || min(a, b) < low-slack || max(a, b) > low+c.turn+slack {
		return along(a, b-a, share)
	}
	x := along(a, math.Remainder(b-a, c.turn), share)
	if c.latitude {
		return max(-half/2, min(x, half/2))
	}
	return x - float64(c.turn*math.Floor((x-low)/c.turn))
}

// along rules out a fused operation, which would round differently on some views' processors.
func along(start, distance, share float64) float64 { return start + float64(distance*share) }

// blendAttitude blends the three angles as one rotation, which is right even in a loop through the vertical.
func blendAttitude(into, from, to []props.Value, columns [3]int, share float64) {
	const degree = math.Pi / 180
	heading, pitch, roll := columns[0], columns[1], columns[2]
	rotation := func(row []props.Value) geo.Rotation {
		return geo.Attitude{
			Heading: row[heading].Float() * degree, Pitch: row[pitch].Float() * degree, Roll: row[roll].Float() * degree,
		}.Rotation()
	}
	if start, end := rotation(from), rotation(to); start != end {
		a := start.Towards(end, share).Attitude()
		into[heading], into[pitch], into[roll] = props.Of(a.Heading/degree), props.Of(a.Pitch/degree), props.Of(a.Roll/degree)
	}
}

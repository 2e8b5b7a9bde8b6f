package follow

import (
	"slices"
	"sort"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// window is how long frames and samples are remembered.
const window = 4 * time.Second

// A history says how far the rig's sim time had travelled at each recent moment. Unlike sim time,
// that distance does not go back at a reset, and neither can FlightGear's.
type history struct {
	newest timemanager.Frame
	points []point
	// beforeRun is the distance at sim time 0 of the newest frame's run.
	beforeRun float64
}

type point struct {
	at       steadyclock.Instant
	distance float64
	speed    float64 // from then on
}

func (h *history) add(f *timemanager.Frame) {
	if len(h.points) > 0 && f.Run != h.newest.Run {
		h.beforeRun += float64(h.newest.Sim) + f.SimDt - float64(f.Sim)
	}
	if f.Resync {
		h.points = h.points[:0]
	}
	for len(h.points) > 1 && f.Instant.Sub(h.points[1].at) > window {
		h.points = h.points[1:]
	}
	h.newest = *f
	p := point{at: f.Instant, distance: h.beforeRun + float64(f.Sim)}
	if !f.Paused {
		p.speed = f.Speed.Float()
	}
	h.points = append(h.points, p)
}

// distance interpolates between frames, and goes on at the present speed after the newest.
func (h *history) distance(at steadyclock.Instant) float64 {
	i := sort.Search(len(h.points), func(i int) bool { return h.points[i].at >= at })
	if i == 0 {
		return h.points[0].distance
	}
	before := h.points[i-1]
	since := at.Sub(before.at).Seconds()
	if i == len(h.points) {
		return before.distance + since*h.speed()
	}
	after := h.points[i]
	return before.distance + since/after.at.Sub(before.at).Seconds()*(after.distance-before.distance)
}

// speed is 0 whenever sim time stands, as it also does unpaused while it waits for a participant.
func (h *history) speed() float64 {
	if h.newest.SimDt == 0 && h.newest.Steps > 0 {
		return 0
	}
	return h.points[len(h.points)-1].speed
}

// lowestSpeed returns the lowest speed over that many seconds up to the newest frame.
func (h *history) lowestSpeed(seconds float64) float64 {
	lowest := h.speed()
	for _, p := range slices.Backward(h.points) {
		if h.newest.Instant.Sub(p.at).Seconds() > seconds+h.step()/2 {
			break
		}
		lowest = min(lowest, p.speed)
	}
	return lowest
}

func (h *history) grid() steadyclock.Grid {
	grid := steadyclock.Grid{Rate: h.newest.ModelRate}
	grid.Offset = h.newest.Instant.Sub(grid.Instant(h.newest.Tick))
	return grid
}

// step and frame are the lengths of the rig's, in seconds.
func (h *history) step() float64  { return h.newest.ModelRate.Seconds(1) }
func (h *history) frame() float64 { return h.newest.ModelRate.Seconds(int64(max(1, h.newest.Stride))) }

package follow

import (
	"math"

	"github.com/fgtime/fgtime/timemanager"
)

const overridePath = "/sim/time/cur-time-override"

// A calendar is the date and the MP clock, as FlightGear is told them.
//
// FlightGear's date is override plus warp, in whole seconds. It clears the override when it unfreezes, and then
// takes its wall clock instead. So the override is that wall clock's time, or the sun would jump at each step.
type calendar struct {
	override, warp int64
	mpOffset       float64
}

// next returns the calendar for a frame. It changes at least once a second.
func (c calendar) next(frame *timemanager.Frame, t *timing) calendar {
	date, wall := frame.Date().Unix(), frame.Instant.Add(t.clockError()).Time().Unix()
	c.warp = min(max(date-wall, -maxWarp), maxWarp)
	c.override = date - c.warp

	// An estimate wanders, and other aircraft would jitter if the MP clock did.
	tolerance := 0.001
	if t.onRigClocks {
		tolerance = 10e-6
	}
	if offset := float64(frame.MP) - frame.Instant.Sub(t.origin).Seconds(); math.Abs(offset-c.mpOffset) > tolerance {
		c.mpOffset = offset
	}
	return c
}

// maxWarp leaves room in the 32 bits that FlightGear reads.
const maxWarp = 2_000_000_000

func (c calendar) write(o *order) {
	o.set(overridePath, float64(c.override))
	// FlightGear adds to the warp at any speed-up but 1, and cuts off the fraction when it reads it.
	o.set("/sim/time/warp", float64(c.warp)+math.Copysign(0.5, float64(c.warp)))
	o.set("/sim/time/mp-clock-offset-sec", c.mpOffset)
}

package view

import (
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A point is a place in sim time that a view shows.
type point struct {
	run int64
	// step may have a fraction.
	step float64
	// running says that sim time moves steadily there, so that values may be extrapolated.
	running bool
}

// A course has a point for each recent tick. It is read from the timeline and not from the frames,
// so it is the same on every member, whenever their frames run.
type course struct {
	ring   []point
	newest steadyclock.Tick
	// plan says how sim time goes on from the newest tick. It is empty before the first frame.
	plan []simtime.Segment
}

func newCourse(ticks int64) course { return course{ring: make([]point, ticks)} }

// follow takes the plan of a new frame. jumped says that the ticks before it do not lead up to it.
func (c *course) follow(plan []simtime.Segment, jumped bool) {
	tick := plan[0].From
	now := pointAt(plan, tick)
	if jumped || len(c.plan) == 0 || tick < c.newest {
		for i := range c.ring {
			c.ring[i] = now
		}
	} else {
		for t := max(c.newest, tick-steadyclock.Tick(len(c.ring))) + 1; t < tick; t++ {
			c.put(t, pointAt(c.plan, t))
		}
		c.put(tick, now)
	}
	c.newest, c.plan = tick, append(c.plan[:0], plan...)
	// A pause may come between two steps, and a lone session's comes unplanned. No earlier point may be past it.
	for t := tick - 1; t >= c.oldest() && c.slot(t).run == now.run && c.slot(t).step > c.slot(tick).step; t-- {
		c.slot(t).step = c.slot(tick).step
	}
}

func (c *course) put(tick steadyclock.Tick, p point) { *c.slot(tick) = p.after(*c.slot(tick - 1)) }

// after keeps a running point from going back, as it would where the speed falls below 1.
func (p point) after(before point) point {
	if p.running && p.run == before.run {
		p.step = max(p.step, before.step)
	}
	return p
}

func (c *course) slot(tick steadyclock.Tick) *point { return &c.ring[uint64(tick)%uint64(len(c.ring))] }

func (c *course) oldest() steadyclock.Tick { return c.newest - steadyclock.Tick(len(c.ring)) + 1 }

// at returns the point of a tick. For one after the newest it follows the plan.
func (c *course) at(tick steadyclock.Tick) point {
	if tick > c.newest {
		return pointAt(c.plan, tick).after(*c.slot(c.newest))
	}
	return *c.slot(max(tick, c.oldest()))
}

// between returns the point at a share of the way from a tick to the next.
func (c *course) between(tick steadyclock.Tick, share float64) point {
	p := c.at(tick)
	if next := c.at(tick + 1); p.running && next.run == p.run {
		p.step += float64((next.step - p.step) * share)
	}
	return p
}

// pointAt returns sim time at a tick, or the last whole step if sim time stands there.
//
// To show a point takes the row of the step after it. Below speed 1 that step may be many ticks away,
// so the point is put back by a part of a step, until that step is due by the next tick.
func pointAt(plan []simtime.Segment, tick steadyclock.Tick) point {
	for len(plan) > 1 && plan[1].From <= tick {
		plan = plan[1:]
	}
	s := &plan[0]
	if s.Paused || s.Speed == 0 {
		return point{run: s.Run, step: float64(s.At.Steps)}
	}
	at := s.At.After(int64(tick-s.From), s.Speed)
	if at.Steps >= s.Bound {
		return point{run: s.Run, step: float64(s.Bound)}
	}
	billionths := at.Billionths - int64(max(0, timemanager.RealTime-s.Speed))
	return point{run: s.Run, step: float64(at.Steps) + float64(billionths)/1e9, running: true}
}

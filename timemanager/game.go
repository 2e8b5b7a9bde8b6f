package timemanager

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
)

// A gameClock is sim time under every policy but Grid.
type gameClock struct {
	time     time.Duration
	owed     time.Duration // scaled time that has no step yet
	speed    carry
	modifier carry
	fixed    fixedStepper
	drops    int // renders dropped in a row
}

// advance fills in f's sim fields for a frame that came elapsed and tics after
// the last one. While sim time is held, single asks for that many steps.
func (g *gameClock) advance(f *Frame, s *settings, elapsed time.Duration, tics, single int64) {
	var p plan
	switch held := s.frozen() || s.StopTime; {
	case held && single > 0:
		p = singleSteps(&s.Policy, single)
	case s.frozen():
		p.alpha = g.fixed.alpha()
	default:
		p = g.plan(s, elapsed, tics)
		g.decideRender(f, s, elapsed, p)
		if s.StopTime {
			f.StoppedSteps, f.Step = int(p.steps), p.total.Seconds()/float64(max(1, p.steps))
			f.Sim = SimTime(units.Seconds(g.time))
			return
		}
	}
	f.Totals.Dropped = addTime(f.Totals.Dropped, p.dropped)
	gained := g.stretch(f, s, p)
	f.SimSteps, f.Alpha = int(f.split.steps), p.alpha
	g.time = addTime(g.time, gained)
	f.SimDt, f.Sim = units.Seconds(gained), SimTime(units.Seconds(g.time))
	if s.Policy.Kind == Fixed {
		// Take the step from the rate. It need not be a whole number of nanoseconds, and must not vary.
		f.Step, f.split = s.Policy.Rate.Seconds(1)*s.modifier.Float(), split{}
		f.SimDt = s.Policy.Rate.Seconds(p.steps) * s.modifier.Float()
	}
}

func (g *gameClock) plan(s *settings, elapsed time.Duration, tics int64) plan {
	scaled := time.Duration(g.speed.scale(int64(elapsed), int64(s.speed), billion))
	switch s.Policy.Kind {
	case Capped:
		return planCapped(&s.Policy, tics)
	case Uncapped:
		g.owed = addTime(g.owed, scaled)
		return planUncapped(&s.Policy, &g.owed)
	case Fixed:
		return g.fixed.plan(&s.Policy, scaled)
	}
	limit := time.Duration(math.MaxInt64)
	if s.MaxDt != NoCap {
		limit = time.Duration(new(carry).scale(int64(s.MaxDt), int64(s.speed), billion))
	}
	return planVariable(scaled, limit, s.speed)
}

func singleSteps(p *Policy, n int64) plan {
	switch p.Kind {
	case Capped:
		return plan{steps: n, total: time.Duration(n) * p.Step}
	case Uncapped:
		return plan{steps: n, total: time.Duration(n) * p.MaxStep}
	}
	return plan{steps: n, total: Position{Steps: n}.duration(p.Rate)}
}

// stretch applies the time modifier and returns the sim time gained.
func (g *gameClock) stretch(f *Frame, s *settings, p plan) time.Duration {
	if p.steps == 0 {
		return 0
	}
	unit := time.Nanosecond
	if s.Policy.Kind == Capped || s.Policy.Kind == Uncapped {
		unit = time.Millisecond
	}
	f.split = split{steps: p.steps, parts: int64(p.total / unit), unit: unit, modifier: s.modifier, carry: g.modifier}
	parts := g.modifier.scale(f.split.parts, int64(s.modifier), billion)
	if new(carry).scale(f.split.parts/p.steps, int64(s.modifier), billion) == 0 {
		// Merge steps that would have zero length, since a model may divide by its step.
		f.split = split{steps: min(p.steps, parts), parts: parts, unit: unit, modifier: RealTime}
	}
	gained := time.Duration(parts) * unit
	f.Step = units.Seconds(gained) / float64(max(1, f.split.steps))
	return gained
}

// decideRender decides whether a frame is slow, and whether it still draws.
func (g *gameClock) decideRender(f *Frame, s *settings, elapsed time.Duration, p plan) {
	if s.Policy.Kind == Capped || s.Policy.Kind == Uncapped {
		f.Slow = p.dropped > 0
		return
	}
	// Leaving out a render helps only a frame that took too long.
	long := elapsed > s.slowAfter
	f.Slow, f.Overloaded = long || p.dropped > 0, long && g.drops >= s.Policy.MaxDrops
	f.Render = !long || f.Overloaded
	if f.Render {
		g.drops = 0
	} else {
		g.drops++
	}
}

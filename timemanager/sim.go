package timemanager

import (
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// An Advance is how far sim time is about to move under the [Grid] policy.
// A governor may change To and the fields after it: see [TimeManager.Govern].
type Advance struct {
	// Frame is the frame's number. Frame 0 takes To as its sim time, with no steps.
	Frame int64
	// Grid and Tick place the frame, and Steps is its dt after the cap.
	Grid  steadyclock.Grid
	Tick  steadyclock.Tick
	Steps int64
	// Single is the steps that [TimeManager.SingleStep] asked for since the last
	// frame. To includes them if Paused is set.
	Single int64
	// Resync says that the steady clock has jumped since the last frame.
	Resync bool
	// From is sim time now. A To before it holds sim time still.
	From, To Position
	// Speed and Paused are what the frame will report.
	Speed  Speed
	Paused bool
	// Run and Epoch are those of [Frame]. A governor that changes Run also sets From,
	// to the sim time at which the new run starts.
	Run   int64
	Epoch steadyclock.Instant
	// A governor sets Jump to put sim time at From with no steps, backwards if need be.
	// The frame then has [Frame.Resync] set.
	Jump bool
}

// A gridClock is sim time under the Grid policy.
type gridClock struct {
	at      Position
	owed    Position // sim time that has no whole step yet
	stopped Position // the same for the steps that stop time holds back
	advance Advance  // kept here so that handing it to a governor allocates nothing
}

func (g *gridClock) move(f *Frame, s *settings, steps, single int64, governors []func(*Advance)) {
	a := &g.advance
	*a = Advance{
		Frame: f.Number, Grid: s.grid, Tick: f.Tick, Steps: steps, Single: single, Resync: f.Resync,
		From: g.at, Speed: f.Speed, Paused: f.Paused, Run: f.Run, Epoch: f.Epoch,
	}
	if a.Paused {
		a.To = g.at.After(single, RealTime)
	} else {
		a.To = g.at.After(steps, s.speed)
	}
	for _, govern := range governors {
		govern(a)
	}
	switch {
	case f.Number == 0 && a.To != g.at:
		g.startAt(f, a.To)
	case f.Number > 0 && (a.Run != f.Run || a.Jump):
		g.startAt(f, a.From)
		f.Resync = f.Resync || a.Jump
	}
	f.Speed, f.Paused, f.Step, f.Run, f.Epoch = a.Speed, a.Paused, s.step, a.Run, a.Epoch
	if a.To.Compare(g.at) > 0 {
		gained := a.To.minus(g.at)
		g.at, g.owed = a.To, g.owed.plus(gained)
		f.SimSteps, f.SimDt = int(g.owed.Steps), gained.Seconds(s.ModelRate)
		g.owed.Steps = 0
	}
	f.Sim = SimTime(g.at.Seconds(s.ModelRate))
	f.Alpha = float64(g.owed.Billionths) / billion
	if !f.Paused {
		// Steps come only on ticks, so this can pass 1. A limit there would make the picture stop and jump.
		f.Alpha += float64(f.Remainder) * float64(f.Speed) / (billion * billion * s.step)
	}
	if s.StopTime && !s.frozen() {
		g.stopped = Position{Billionths: g.stopped.Billionths}.After(steps, s.speed)
		f.StoppedSteps = int(g.stopped.Steps)
	}
}

// startAt moves sim time to p without any steps for the model.
func (g *gridClock) startAt(f *Frame, p Position) {
	g.at, g.owed = p, Position{Billionths: p.Billionths}
	f.GameTick = GameTick(p.Steps)
}

// A simClock keeps sim time in the form that the present policy needs.
type simClock struct {
	grid gridClock
	game gameClock
}

// convert carries sim time over a change of policy or rate.
func (c *simClock) convert(from, to *settings) {
	switch {
	case from.Policy.Kind == Grid && to.Policy.Kind == Grid:
		if from.ModelRate != to.ModelRate {
			c.grid.at = positionOf(c.grid.at.duration(from.ModelRate), to.ModelRate)
			c.grid.owed = positionOf(c.grid.owed.duration(from.ModelRate), to.ModelRate)
		}
	case from.Policy.Kind == Grid:
		c.set(c.grid.at.duration(from.ModelRate), to)
	case from.Policy.Kind != to.Policy.Kind, from.Policy.Rate != to.Policy.Rate:
		c.set(c.game.time, to)
	}
}

// set starts afresh from a sim time.
func (c *simClock) set(t time.Duration, s *settings) {
	*c = simClock{grid: gridClock{at: positionOf(t, s.ModelRate)}, game: gameClock{time: t}}
}

// restore is set for a saved sim time, whose fraction of a step the model has yet to get.
func (c *simClock) restore(t time.Duration, s *settings) {
	c.set(t, s)
	c.grid.owed.Billionths = c.grid.at.Billionths
}

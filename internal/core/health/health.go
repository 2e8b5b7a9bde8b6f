// Package health judges whether a session is on the grid, and keeps a short
// history of its lateness and drift.
package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
)

// A Level is a verdict in one word.
type Level string

// The levels.
const (
	OnGrid   Level = "on-grid"
	Degraded Level = "degraded" // on the grid, but something needs a look
	OffGrid  Level = "off-grid"
	Stalled  Level = "stalled"
	Starting Level = "starting"
)

// Running reports whether frames are coming.
func (l Level) Running() bool { return l != Stalled && l != Starting }

// Worse returns the worse of two levels. An unknown one counts for nothing.
func (l Level) Worse(other Level) Level {
	order := []Level{OnGrid, Degraded, Starting, OffGrid, Stalled}
	if slices.Index(order, other) > slices.Index(order, l) {
		return other
	}
	return l
}

// A Verdict is a level and why, the gravest reason first.
type Verdict struct {
	Level   Level    `json:"verdict"`
	Reasons []string `json:"reasons"`
}

const (
	// window is how far back lateness counts.
	window = 5 * time.Second
	// stallAfter is how long a frame may be overdue.
	stallAfter = time.Second
	// Percentages of the window's frames. A virtual machine makes about one frame
	// in a hundred late, which must not make the verdict flap.
	degradedLate     = 10
	degradedOverstep = 2
	offGridOverstep  = 25
)

// evidence is all that a verdict rests on.
type evidence struct {
	started bool
	overdue time.Duration
	recent  counts
	slow    bool

	drift time.Duration
	feature.Findings
}

// counts describe some frames.
type counts struct {
	frames, late int64
	// oversteps began a whole step late, or a millisecond if steps are shorter.
	oversteps int64
	lostSteps int64
}

func (c *counts) add(more counts) {
	c.frames += more.frames
	c.late += more.late
	c.oversteps += more.oversteps
	c.lostSteps += more.lostSteps
}

func (e *evidence) judge() Verdict {
	switch {
	case !e.started:
		return Verdict{Starting, []string{"no frame has run yet"}}
	case e.overdue > stallAfter:
		return Verdict{Stalled, []string{fmt.Sprintf("the next frame is %.1f s overdue", e.overdue.Seconds())}}
	}
	f := e.Findings
	// Without a source, other sessions can only agree with this one through the wall clock.
	if !f.Steered && e.drift.Abs() > max(f.Step, time.Millisecond) {
		f.Degraded("the steady clock is %.2f ms from the wall clock, where a new session would start",
			units.Millis(e.drift.Abs()))
	}
	e.judgeFrames(&f)
	switch {
	case len(f.Grave) > 0:
		return Verdict{OffGrid, slices.Concat(f.Grave, f.Minor)}
	case len(f.Minor) > 0:
		return Verdict{Degraded, f.Minor}
	}
	return Verdict{OnGrid, []string{}}
}

func (e *evidence) judgeFrames(f *feature.Findings) {
	r := e.recent
	over := func(n, percent int64) bool { return 100*n > percent*r.frames }
	const overstepped = "%d of the last %d frames began a step or more late"
	switch {
	case over(r.oversteps, offGridOverstep):
		f.OffGrid(overstepped, r.oversteps, r.frames)
	case over(r.oversteps, degradedOverstep):
		f.Degraded(overstepped, r.oversteps, r.frames)
	case over(r.late, degradedLate):
		f.Degraded("%d of the last %d frames began over 1 ms late", r.late, r.frames)
	}
	if r.lostSteps > 0 {
		f.Degraded("%d steps were lost to max-simtime-per-frame", r.lostSteps)
	}
	if e.slow {
		f.Degraded("the step policy cannot keep up")
	}
}

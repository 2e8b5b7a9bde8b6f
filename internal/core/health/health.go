// Package health judges whether a session is on the grid, and keeps a short
// history of its lateness and drift.
package health

import (
	"fmt"
	"slices"
	"time"
)

// A Level is a verdict in one word.
type Level string

// The levels, from best to worst.
const (
	OnGrid   Level = "on-grid"
	Degraded Level = "degraded" // on the grid, but something needs a look
	OffGrid  Level = "off-grid"
	Stalled  Level = "stalled"
	Starting Level = "starting"
)

// Running reports whether frames are coming.
func (l Level) Running() bool { return l != Stalled && l != Starting }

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
	step    time.Duration
	recent  counts
	slow    bool

	drift         time.Duration
	sync          string
	offset, bound time.Duration
	linksDown     []string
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
	var f findings
	e.judgeClock(&f)
	e.judgeFrames(&f)
	for _, name := range e.linksDown {
		f.minor("the link %s is down", name)
	}
	switch {
	case len(f.graves) > 0:
		return Verdict{OffGrid, slices.Concat(f.graves, f.minors)}
	case len(f.minors) > 0:
		return Verdict{Degraded, f.minors}
	}
	return Verdict{OnGrid, []string{}}
}

func (e *evidence) judgeClock(f *findings) {
	switch {
	case e.sync == "acquiring":
		f.grave("no time source has answered yet")
	case e.sync == "" || e.sync == "free":
		// Without a source, others can only agree with us through the wall clock.
		if e.drift.Abs() > max(e.step, time.Millisecond) {
			f.minor("the steady clock is %s from the wall clock, where a new session would start", millis(e.drift))
		}
	case e.sync == "too-far":
		f.grave("the clock is %s from its source, too far to slew", millis(e.offset))
	case e.sync == "holdover" && e.bound > e.step:
		f.grave("the time source is gone, and the clock may be %s off", millis(e.bound))
	case e.sync == "holdover":
		f.minor("the time source is gone; the clock holds within %s", millis(e.bound))
	case e.sync == "slewing" && e.offset.Abs() > e.step/2:
		f.grave("the clock is %s from its source, and slewing", millis(e.offset))
	case e.sync == "slewing":
		f.minor("the clock is %s from its source, and slewing", millis(e.offset))
	}
}

func (e *evidence) judgeFrames(f *findings) {
	r := e.recent
	over := func(n, percent int64) bool { return 100*n > percent*r.frames }
	const overstepped = "%d of the last %d frames began a step or more late"
	switch {
	case over(r.oversteps, offGridOverstep):
		f.grave(overstepped, r.oversteps, r.frames)
	case over(r.oversteps, degradedOverstep):
		f.minor(overstepped, r.oversteps, r.frames)
	case over(r.late, degradedLate):
		f.minor("%d of the last %d frames began over 1 ms late", r.late, r.frames)
	}
	if r.lostSteps > 0 {
		f.minor("%d steps were lost to max-simtime-per-frame", r.lostSteps)
	}
	if e.slow {
		f.minor("the step policy cannot keep up")
	}
}

type findings struct{ graves, minors []string }

func (f *findings) grave(format string, args ...any) {
	f.graves = append(f.graves, fmt.Sprintf(format, args...))
}

func (f *findings) minor(format string, args ...any) {
	f.minors = append(f.minors, fmt.Sprintf(format, args...))
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Abs().Seconds()*1e3) }

package report

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// Skew compares the frames that two members ran on the same tick. It is positive where Trace is later than Against.
type Skew struct {
	// Trace and Against are the members' earliest traces.
	Trace   string `json:"trace"`
	Against string `json:"against"`
	Frames  int64  `json:"frames"`
	// Share is the part of the member's frames that ran on those ticks.
	Share float64       `json:"share"`
	Sim   *SimAgreement `json:"sim"`
	// Basis is "host" if frames are timed by one wall clock, and "steady" if each by its own steady clock.
	Basis string `json:"basis"`
	// Start is between the starts of the frames, and Absolute is that without its sign.
	Start    *Stats `json:"start"`
	Absolute *Stats `json:"absolute"`
	// Grid is between the ticks themselves: it leaves out how late each frame woke. It needs one wall clock.
	Grid *Stats `json:"grid"`
	// Bound is how far apart the steady clocks can have been, by their error bounds.
	Bound *Stats `json:"bound"`
	// Resolution is how far rounding in the traces may have moved the figures.
	Resolution time.Duration `json:"resolution_ns"`
	Warnings   []string      `json:"warnings"`
	title      string
	series     series
	timed      bool
}

// A pair gathers the comparison of a member with the first.
type pair struct {
	frames                       int64
	sim                          SimAgreement
	start, absolute, grid, bound distribution
	series                       series
	origin                       time.Duration
	steady                       bool   // whether any frames were timed by their steady clocks
	doubt, unbounded             string // the first reasons against host_ns, and for a missing bound
}

func (p *pair) add(a, b *sample, r *relation) {
	if p.frames == 0 {
		p.origin = time.Duration(a.from.member.traces[0].clock.origin)
	}
	p.frames++
	p.sim.add(a, b)
	p.steady, p.doubt = p.steady || !r.oneWallClock, cmp.Or(p.doubt, r.doubt)
	if bound, ok := boundBetween(a, b); ok {
		p.bound.add(int64(bound))
	} else if p.unbounded == "" {
		p.unbounded = whyUnbounded(a, b)
	}
	difference := func(c trace.Column) int64 { return b.Get(c) - a.Get(c) }
	steady := difference(trace.Grid) + difference(trace.Remainder)
	var skew int64
	switch {
	case !r.oneWallClock && a.Has(trace.Grid, trace.Remainder) && b.Has(trace.Grid, trace.Remainder):
		skew = steady
	case !r.oneWallClock, !a.Has(trace.Host), !b.Has(trace.Host):
		return
	case a.hasCorrection && b.hasCorrection:
		skew = steady - int64(b.correction-a.correction) // This is host_ns, with any misreading put right.
	default:
		skew = difference(trace.Host)
	}
	p.start.add(skew)
	p.absolute.add(max(skew, -skew))
	p.series.add(a.at-p.origin, skew)
	if r.oneWallClock && a.Has(trace.Remainder) && b.Has(trace.Remainder) {
		p.grid.add(skew - difference(trace.Remainder))
	}
}

// skewOf compares member b with a, the first.
func skewOf(a, b *member) *Skew {
	p := &b.pair
	s := &Skew{
		Trace: b.traces[0].name, Against: a.traces[0].name, Warnings: []string{},
		title: "Skew of " + b.label() + " against " + a.label(),
	}
	reason := cmp.Or(a.reason((*session).whyUnplaced), b.reason((*session).whyUnplaced))
	if reason == "" && p.frames == 0 {
		reason = whyNoSharedTick(a, b)
	}
	if reason != "" {
		s.warn("no skew: %s", reason)
		return s
	}
	s.Frames, s.Share = p.frames, float64(p.frames)/float64(b.frames)
	s.fillSim(p)
	if p.bound.count > 0 {
		s.Bound = new(p.bound.stats())
	}
	s.fillStarts(a, b)
	return s
}

func whyNoSharedTick(a, b *member) string {
	instants := func(m *member) (all span) {
		for _, c := range m.traces {
			all.join(c.grid)
		}
		return all
	}
	if a, b := instants(a), instants(b); a.count > 0 && b.count > 0 && (a.max < b.min || b.max < a.min) {
		return "the sessions did not run at the same time"
	}
	return "the sessions ran no frame on the same tick"
}

func (s *Skew) fillSim(p *pair) {
	if p.sim.Ticks == 0 {
		return
	}
	s.Sim = &p.sim
	// Lone sessions each count sim time from their own start.
	if p.sim.Equal < p.sim.Ticks && (p.bound.count > 0 || !p.sim.constant()) {
		s.warn("sim time differs, first at %s", p.sim.first)
	}
	if p.sim.Largest > 0 && p.sim.tolerance > 0 {
		s.warn("%s", roundedSimWarning(p.sim.tolerance))
	}
}

func (s *Skew) fillStarts(a, b *member) {
	p := &b.pair
	column, basis := trace.Host, "host"
	if p.steady {
		column, basis = trace.Grid, "steady"
	}
	var resolution, remainderResolution time.Duration
	for _, m := range []*member{a, b} {
		for _, c := range m.traces {
			if reason := c.whyUntimed(column); reason != "" {
				s.warn("no skew: %s", reason)
				return
			}
			resolution = max(resolution, c.resolution(column))
			remainderResolution = max(remainderResolution, c.remainderResolution())
		}
	}
	remainderRounded := remainderResolution > max(resolution, minRounding)
	if p.start.count == 0 || p.steady && remainderRounded {
		s.warn("no skew: remainder_sec is missing or rounded")
		return
	}
	s.Basis, s.Resolution = basis, resolution
	s.Start, s.Absolute = new(p.start.stats()), new(p.absolute.stats())
	s.series, s.timed = p.series, a.traces[0].clock.times.count > 0
	if resolution >= minRounding {
		s.warn("skew is good to %s only: %s is no finer", brief(resolution), column)
	}
	if p.doubt != "" {
		s.warn("%s", p.doubt)
	}
	switch {
	case p.steady && p.unbounded != "":
		s.warn("the clocks' own error is unknown on %s, because %s",
			count(p.frames-p.bound.count, "shared tick"), p.unbounded)
	case p.steady:
	case p.grid.count == 0 || remainderRounded:
		s.warn("no skew of the grids: remainder_sec is missing or rounded")
	default:
		s.Grid = new(p.grid.stats())
	}
}

// whyUntimed says why a column of instants cannot time a trace's frames, or returns "".
func (s *session) whyUntimed(c trace.Column) string {
	switch {
	case !s.has(c):
		return fmt.Sprintf("%s has no %s", words.Printable(s.name), c)
	case s.resolution(c) > maxRounding:
		return fmt.Sprintf("%s in %s is rounded to %s, as a spreadsheet does; use the file that fgtime wrote",
			c, words.Printable(s.name), brief(s.resolution(c)))
	}
	return ""
}

func (s *Skew) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

package report

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// Skew compares the frames that two sessions ran on the same tick, by host_ns.
// It is positive where Trace is later than Against.
type Skew struct {
	Trace   string `json:"trace"`
	Against string `json:"against"`
	Frames  int64  `json:"frames"`
	// Start is between the starts of the frames, and Absolute is that without its sign.
	Start    *Stats `json:"start"`
	Absolute *Stats `json:"absolute"`
	// Grid is between the ticks themselves: it leaves out how late each frame woke.
	Grid *Stats `json:"grid"`
	// Resolution is how far rounding of host_ns may have moved the figures.
	Resolution time.Duration `json:"resolution_ns"`
	Warnings   []string      `json:"warnings"`
	series     series
	timed      bool
}

// A pair joins two sessions, each in the order of time.
type pair struct {
	a, b                  *session
	start, absolute, grid distribution
	series                series
}

// catchUp reads session b up to session a's current record, and measures the skew if both have that tick.
func (p *pair) catchUp(ctx context.Context) {
	a, b := &p.a.rec, &p.b.rec
	if !placed(a) {
		return
	}
	for ; p.b.err == nil; p.b.advance(ctx) {
		switch order := p.compare(); {
		case !placed(b), order > 0:
			continue
		case order == 0:
			skew := b.Get(trace.Host) - a.Get(trace.Host)
			p.start.add(skew)
			p.absolute.add(max(skew, -skew))
			p.series.add(p.a.clock.now, skew)
			if a.Has(trace.Remainder) && b.Has(trace.Remainder) {
				p.grid.add(skew - b.Get(trace.Remainder) + a.Get(trace.Remainder))
			}
			p.b.advance(ctx)
		}
		return
	}
}

func placed(rec *trace.Record) bool {
	return rec.Has(trace.Host) && (rec.Has(trace.Tick) || rec.Has(trace.Grid))
}

// compare orders the two current records. At equal model rates it compares ticks, so that a frame
// offset shows as skew. Otherwise it compares instants.
func (p *pair) compare() int {
	a, b := &p.a.rec, &p.b.rec
	byTick := a.Has(trace.Tick) && b.Has(trace.Tick) && p.a.wholeTicks() && p.b.wholeTicks()
	if !a.Has(trace.Grid) || !b.Has(trace.Grid) {
		if !byTick {
			return 1
		}
		return cmp.Compare(a.Get(trace.Tick), b.Get(trace.Tick))
	}
	rateA, okA := tickRate(a)
	rateB, okB := tickRate(b)
	if byTick && (!okA || !okB || math.Abs(rateA/rateB-1) < 1e-6) {
		return cmp.Compare(a.Get(trace.Tick), b.Get(trace.Tick))
	}
	gap := time.Duration(a.Get(trace.Grid) - b.Get(trace.Grid))
	if gap.Abs() < min(max(p.a.resolution(trace.Grid), p.b.resolution(trace.Grid)), maxRounding) {
		return 0
	}
	return cmp.Compare(gap, 0)
}

func (s *session) wholeTicks() bool { return !s.reader.Precision(trace.Tick).Shortened() }

// unfitForSkew says why a session cannot be compared, or returns "".
func (s *session) unfitForSkew() string {
	has := func(c trace.Column) bool { return s.reader.Precision(c).Step != 0 }
	name := printable(s.name)
	switch {
	case !has(trace.Host):
		return name + " has no host_ns"
	case s.resolution(trace.Host) > maxRounding:
		return fmt.Sprintf("host_ns in %s is rounded to %s, as a spreadsheet does; use the file that fgtime wrote",
			name, brief(s.resolution(trace.Host)))
	case (!has(trace.Tick) || !s.wholeTicks()) && (!has(trace.Grid) || s.resolution(trace.Grid) > maxRounding):
		return name + " has neither tick nor grid_ns with enough digits"
	case s.disorder != 0:
		return name + " is out of order"
	}
	return ""
}

func (p *pair) result() *Skew {
	s := &Skew{Trace: p.b.name, Against: p.a.name, Warnings: []string{}}
	reason := cmp.Or(p.a.unfitForSkew(), p.b.unfitForSkew())
	if reason == "" && p.start.count == 0 {
		reason = "the sessions ran no frame on the same tick"
		if a, b := p.a.grid, p.b.grid; a.count > 0 && b.count > 0 && (a.max < b.min || b.max < a.min) {
			reason = "the sessions did not run at the same time"
		}
	}
	if reason != "" {
		s.Warnings = append(s.Warnings, "no skew: "+reason)
		return s
	}
	s.Frames, s.Start, s.Absolute = p.start.count, new(p.start.stats()), new(p.absolute.stats())
	s.series, s.timed = p.series, p.a.clock.times.count > 0
	s.Resolution = max(p.a.resolution(trace.Host), p.b.resolution(trace.Host))
	if s.Resolution >= minRounding {
		s.Warnings = append(s.Warnings,
			fmt.Sprintf("skew is good to %s only: host_ns is no finer", brief(s.Resolution)))
	}
	if rounding := max(p.a.remainderResolution(), p.b.remainderResolution()); p.grid.count == 0 ||
		rounding > max(s.Resolution, minRounding) {
		s.Warnings = append(s.Warnings, "no skew of the grids: remainder_sec is missing or rounded")
	} else {
		s.Grid = new(p.grid.stats())
	}
	return s
}

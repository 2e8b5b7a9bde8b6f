package report

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// A sample is a record that has a place on the grid, on its way to being compared with other traces.
type sample struct {
	trace.Record
	from *cursor
	// at is the record's time, by its trace's best clock.
	at time.Duration
	// correction is the steady clock minus the machine's wall clock, if hasCorrection is set.
	correction    time.Duration
	hasCorrection bool
	// jumpedBack marks the first sample after the clock jumped back.
	jumpedBack bool
}

// A cursor reads a trace a little ahead of the comparison.
type cursor struct {
	*session
	index  int     // among the sources
	member *member // nil until the comparison reaches the trace
	queue  []sample
	read   int // samples so far
	// before and newest are the last two samples that were read.
	before, newest sample
}

// peek returns the sample i places ahead, or nil beyond the end.
func (c *cursor) peek(ctx context.Context, i int) *sample {
	// One more is read, because only the next sample shows whether this one's wall clock was misread.
	for len(c.queue) <= i+1 && c.err == nil {
		c.advance(ctx)
		if c.err == nil && (c.rec.Has(trace.Tick) || c.rec.Has(trace.Grid)) {
			c.push()
		}
	}
	if i >= len(c.queue) {
		return nil
	}
	return &c.queue[i]
}

func (c *cursor) push() {
	s := sample{Record: c.rec, from: c, at: c.clock.now + time.Duration(c.clock.origin)}
	s.hasCorrection = s.Has(trace.Grid, trace.Remainder, trace.Host)
	s.correction = time.Duration(s.Get(trace.Grid) - s.Get(trace.Host) + s.Get(trace.Remainder))
	s.jumpedBack = c.read > 0 && s.Get(trace.Resync) != 0 && order(&s, &c.newest) <= 0
	if c.read > 1 && len(c.queue) > 0 && s.hasCorrection && c.before.hasCorrection &&
		isSpike(c.before.correction, c.newest.correction, s.correction, s.at-c.before.at) {
		c.queue[len(c.queue)-1].correction = s.correction
	}
	c.queue = append(c.queue, s)
	c.before, c.newest = c.newest, s
	c.read++
}

// drop passes over n samples.
func (c *cursor) drop(n int) { c.queue = slices.Delete(c.queue, 0, n) }

func (c *cursor) ended() bool { return c.err != nil && len(c.queue) == 0 }

// followJump passes over the samples before this trace's own jump back, if that comes within a second.
// Members jump a few frames apart, and samples from before the jump must not meet those from after it.
func (c *cursor) followJump(ctx context.Context, jumpedFrom time.Duration) {
	const mostFrames = 10_000
	for i := range mostFrames {
		s := c.peek(ctx, i)
		if s != nil && s.jumpedBack {
			s.jumpedBack = false
			c.drop(i)
			return
		}
		if s == nil || s.at > jumpedFrom+time.Second {
			return
		}
	}
}

// order compares the places of two samples. At equal model rates it compares ticks, so that a frame
// offset shows as skew. Otherwise it compares instants. Samples that cannot be compared are never equal.
func order(a, b *sample) int {
	byTick := a.Has(trace.Tick) && b.Has(trace.Tick) && a.from.wholeTicks() && b.from.wholeTicks()
	if !a.Has(trace.Grid) || !b.Has(trace.Grid) {
		if !byTick {
			return 1
		}
		return cmp.Compare(a.Get(trace.Tick), b.Get(trace.Tick))
	}
	rateA, okA := tickRate(&a.Record)
	rateB, okB := tickRate(&b.Record)
	if byTick && (!okA || !okB || math.Abs(rateA/rateB-1) < 1e-6) {
		return cmp.Compare(a.Get(trace.Tick), b.Get(trace.Tick))
	}
	gap := time.Duration(a.Get(trace.Grid) - b.Get(trace.Grid))
	if gap.Abs() < min(max(a.from.resolution(trace.Grid), b.from.resolution(trace.Grid)), maxRounding) {
		return 0
	}
	return cmp.Compare(gap, 0)
}

func (s *session) has(c trace.Column) bool { return s.reader.Precision(c).Step != 0 }

func (s *session) wholeTicks() bool { return !s.reader.Precision(trace.Tick).Shortened() }

// whyUnplaced says why a trace cannot be matched with others tick by tick, or returns "".
func (s *session) whyUnplaced() string {
	switch {
	case (!s.has(trace.Tick) || !s.wholeTicks()) && (!s.has(trace.Grid) || s.resolution(trace.Grid) > maxRounding):
		return words.Printable(s.name) + " has neither tick nor grid_ns with enough digits"
	case s.disorder != 0:
		return words.Printable(s.name) + " is out of order"
	}
	return ""
}

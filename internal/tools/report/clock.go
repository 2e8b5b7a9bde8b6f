package report

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// Rounding finer than minRounding gets no warning. A figure rounded beyond maxRounding is left out.
const (
	minRounding = 100 * time.Nanosecond
	maxRounding = 100 * time.Microsecond
)

// A clock places records in time, by the best column that the trace has left.
//
// Round values alone do not show that a column was rounded: a simulated trace at 100 Hz has only
// round values. So the clock also checks that the columns agree, which rounded ones would not.
type clock struct {
	column trace.Column
	step   time.Duration // 0 if there is no such column
	origin int64
	now    time.Duration
	times  span
	// These count the frames whose dt_sec is, or is not, the time since the last.
	agreed, differed int64
	// hostOff counts the frames whose host_ns is not what the other columns make it.
	hostOff int64
}

func chooseClock(reader *trace.Reader) (best clock) {
	head := reader.Head()
	for _, c := range []trace.Column{trace.Grid, trace.Steady, trace.Host} {
		var values span
		for i := range head {
			if head[i].Has(c) {
				values.add(head[i].Get(c))
			}
		}
		p := reader.Precision(c)
		step := time.Duration(p.Step)
		candidate := clock{column: c, step: step, origin: values.min}
		stuck := values.min == values.max && step > maxRounding &&
			(p.Shortened() || len(head) > 1 && !candidate.exactIn(head))
		if 2*values.count > int64(len(head)) && !stuck &&
			(best.step == 0 || best.step > maxRounding && step < best.step && !best.exactIn(head)) {
			best = candidate
		}
	}
	return best
}

// exactIn tries a copy of the clock on some records, and reports whether their dt confirms it.
func (c *clock) exactIn(records []trace.Record) bool {
	trial, last := *c, &trace.Record{}
	for i := range records {
		trial.add(&records[i], last)
		last = &records[i]
	}
	return trial.agreed > 0 && trial.confirmed()
}

// add moves the clock to rec, and reports whether that is backwards.
func (c *clock) add(rec, last *trace.Record) (back bool) {
	if !agreesWithHost(rec) {
		c.hostOff++
	}
	if c.step == 0 || !rec.Has(c.column) {
		return false
	}
	c.times.add(rec.Get(c.column))
	c.now = time.Duration(rec.Get(c.column) - c.origin)
	if !last.Has(c.column) {
		return false
	}
	passed := rec.Get(c.column) - last.Get(c.column)
	switch {
	case rec.Has(trace.Dt) && accountsFor(rec, last, passed), c.column == trace.Grid && selfConsistent(rec):
		c.agreed++
	case rec.Get(trace.Resync) == 0:
		c.differed++
	}
	return passed < 0 && c.column != trace.Host && rec.Get(trace.Resync) == 0
}

// accountsFor reports whether a frame's dt, with any steps that the cap cut from it, is the time that has passed.
func accountsFor(rec, last *trace.Record, passed int64) bool {
	dt, steps := float64(rec.Get(trace.Dt)), rec.Get(trace.Steps)
	if dt == 0 {
		return passed == 0 && rec.Has(trace.Steps) && steps == 0 // Rounding can make both 0.
	}
	whole := 1.0
	if lost := rec.Get(trace.LostSteps) - last.Get(trace.LostSteps); lost > 0 && steps > 0 {
		whole = float64(steps+lost) / float64(steps)
	}
	// dt_sec is read to the nanosecond, and scaling it scales that error too.
	return math.Abs(float64(passed)-dt*whole) <= whole+0.5
}

// selfConsistent reports whether a frame's instant and dt agree with its other columns, as rounded ones would not.
// That shows even where a gap in the trace, or a new rate or offset, keeps dt from being the time that has passed.
func selfConsistent(rec *trace.Record) bool {
	return rec.Has(trace.Steps, trace.Dt) && agreesWithHost(rec) && agreesWithRate(rec)
}

func agreesWithHost(rec *trace.Record) bool {
	implied := rec.Get(trace.Grid) + rec.Get(trace.Remainder) - rec.Get(trace.Drift)
	return rec.Has(trace.Grid, trace.Remainder) && rec.Get(trace.Host) == implied
}

// agreesWithRate reports whether dt_sec is the frame's steps at the rate that its tick implies.
func agreesWithRate(rec *trace.Record) bool {
	hz, ok := tickRate(rec)
	dt := float64(rec.Get(trace.Dt))
	return ok && math.Abs(float64(rec.Get(trace.Steps))*1e9/hz-dt) <= 1+dt*1e-6
}

// confirmed reports whether dt_sec matches the clock in 90 % of frames.
func (c *clock) confirmed() bool { return c.agreed >= 9*c.differed }

func (c *clock) coarse() bool { return c.step > maxRounding && !c.confirmed() }

// resolution returns how far off the values of grid_ns or host_ns may be.
func (s *session) resolution(c trace.Column) time.Duration {
	p := s.reader.Precision(c)
	exactGrid := s.clock.step != 0 && s.clock.column == trace.Grid && s.clock.confirmed()
	if !p.Shortened() && exactGrid && (c == trace.Grid || s.clock.hostOff == 0) {
		return 1
	}
	return time.Duration(p.Resolution())
}

// remainderResolution returns how far off remainder_sec may be. A format of two decimals rounds it to 0.
func (s *session) remainderResolution() time.Duration {
	step := time.Duration(s.reader.Precision(trace.Remainder).Step)
	if late := s.reader.Precision(trace.Late).Step; s.clock.hostOff == 0 || late >= int64(step) {
		return 1
	}
	return min(step, time.Second)
}

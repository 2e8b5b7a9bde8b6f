package report

import (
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
		stuck := values.min == values.max && step > maxRounding && (len(head) > 1 || p.Shortened())
		if 2*values.count > int64(len(head)) && !stuck &&
			(best.step == 0 || best.step > maxRounding && step < best.step) {
			best = clock{column: c, step: step, origin: values.min}
		}
	}
	return best
}

// add moves the clock to rec, and reports whether that is backwards.
func (c *clock) add(rec, last *trace.Record) (back bool) {
	impliedHost := rec.Get(trace.Grid) + rec.Get(trace.Remainder) - rec.Get(trace.Drift)
	if !rec.Has(trace.Grid, trace.Remainder) || rec.Get(trace.Host) != impliedHost {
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
	if rec.Has(trace.Dt) && time.Duration(passed-rec.Get(trace.Dt)).Abs() <= 1 {
		c.agreed++
	} else {
		c.differed++
	}
	return passed < 0 && c.column != trace.Host && rec.Get(trace.Resync) == 0
}

// confirmed reports whether dt_sec matches the clock in 90 % of frames. The cap or a new rate may alter the rest.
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

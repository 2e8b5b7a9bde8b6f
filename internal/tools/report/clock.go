package report

import (
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// Rounding under minBlur is not worth a word; over maxBlur it leaves nothing to report.
const (
	minBlur = 100 * time.Nanosecond
	maxBlur = 100 * time.Microsecond
)

// A clock places records in time, by the best column that the trace has left.
//
// Round numbers prove no rounding: a simulated trace at 100 Hz is full of them. So
// it also checks the columns against each other, which rounding would upset.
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
		stuck := values.min == values.max && step > maxBlur && (len(head) > 1 || p.Shortened())
		if 2*values.count > int64(len(head)) && !stuck && (best.step == 0 || best.step > maxBlur && step < best.step) {
			best = clock{column: c, step: step, origin: values.min}
		}
	}
	return best
}

// add moves the clock to rec, and reports whether that is backwards.
func (c *clock) add(rec, last *trace.Record) (back bool) {
	if !rec.Has(trace.Grid, trace.Remainder) || rec.Get(trace.Host) != rec.Get(trace.Grid)+rec.Get(trace.Remainder)-rec.Get(trace.Drift) {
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

// confirmed allows for a few frames that the cap or a change of rate has altered.
func (c *clock) confirmed() bool { return c.agreed >= 9*c.differed }

func (c *clock) coarse() bool { return c.step > maxBlur && !c.confirmed() }

// resolution returns how far off the values of grid_ns or host_ns may be.
func (s *session) resolution(c trace.Column) time.Duration {
	p := s.reader.Precision(c)
	exactGrid := s.clock.step != 0 && s.clock.column == trace.Grid && s.clock.confirmed()
	if !p.Shortened() && exactGrid && (c == trace.Grid || s.clock.hostOff == 0) {
		return 1
	}
	return time.Duration(p.Resolution())
}

// remainderBlur is the same for remainder_sec, which a format of two decimals turns to 0.
func (s *session) remainderBlur() time.Duration {
	step := time.Duration(s.reader.Precision(trace.Remainder).Step)
	if late := s.reader.Precision(trace.Late).Step; s.clock.hostOff == 0 || late >= int64(step) {
		return 1
	}
	return min(step, time.Second)
}

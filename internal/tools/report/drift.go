package report

import (
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// Drift is steady time minus wall time.
type Drift struct {
	Min time.Duration `json:"min_ns"`
	Max time.Duration `json:"max_ns"`
	// Misread counts the frames that are left out because their two host clocks were read far apart.
	Misread int64 `json:"misread"`
	// Trend is nil if the records are out of order.
	*Trend
	series series
}

// A Trend is how drift went from the first record to the last.
type Trend struct {
	First time.Duration `json:"first_ns"`
	Last  time.Duration `json:"last_ns"`
	// PPM is the slope with the steps taken out.
	PPM *float64 `json:"ppm"`
	// Steps counts sudden changes: a wall clock that was set, a suspend or a resync.
	Steps int64 `json:"steps"`
}

// stepFloor is the least change of drift that counts as a clock step.
const stepFloor = time.Millisecond

// isStep reports whether drift changed faster than any time daemon slews. A running session judges alike.
func isStep(change, passed time.Duration) bool { return change.Abs() > stepFloor+passed/1000 }

// isSpike reports whether a value is a step away from its two neighbours, which agree. It comes of an
// interruption between reading the wall clock and the monotonic clock. passed is the time between the neighbours.
func isSpike(before, value, after, passed time.Duration) bool {
	return isStep(value-before, 0) && isStep(value-after, 0) && !isStep(after-before, passed) &&
		(value > before) == (value > after)
}

type driftMeter struct {
	all     span
	trend   Trend
	lastAt  time.Duration
	stepped float64
	fit     line
	series  series
	derived bool // whether it came from host_ns, because drift_ns is missing
	// The newest value is held back until the next one shows whether it is a spike.
	held, heldAt time.Duration
	holding      bool
	spikes       int64
}

func (m *driftMeter) add(rec *trace.Record, at time.Duration, reader *trace.Reader) {
	drift := time.Duration(rec.Get(trace.Drift))
	if !rec.Has(trace.Drift) {
		if reader.Precision(trace.Drift).Step != 0 || !rec.Has(trace.Grid, trace.Remainder, trace.Host) {
			return
		}
		drift, m.derived = time.Duration(rec.Get(trace.Grid)-rec.Get(trace.Host)+rec.Get(trace.Remainder)), true
	}
	if m.holding && m.all.count > 0 && isSpike(m.trend.Last, m.held, drift, at-m.lastAt) {
		m.spikes++
	} else {
		m.release()
	}
	m.held, m.heldAt, m.holding = drift, at, true
}

// release counts the value that was held back.
func (m *driftMeter) release() {
	if !m.holding {
		return
	}
	drift, at := m.held, m.heldAt
	if change := drift - m.trend.Last; m.all.count == 0 {
		m.trend.First = drift
	} else if isStep(change, at-m.lastAt) {
		m.trend.Steps++
		m.stepped += float64(change)
	}
	m.trend.Last, m.lastAt, m.holding = drift, at, false
	m.all.add(int64(drift))
	m.series.add(at, int64(drift))
	m.fit.add(float64(at), float64(drift-m.trend.First)-m.stepped)
}

func (m *driftMeter) result(ordered, timed bool) *Drift {
	m.release()
	if m.all.count == 0 {
		return nil
	}
	d := &Drift{Min: time.Duration(m.all.min), Max: time.Duration(m.all.max), Misread: m.spikes, series: m.series}
	if ordered {
		d.Trend = new(m.trend)
	}
	if timed && m.fit.xx > 0 {
		d.PPM = new(math.Round(m.fit.xy/m.fit.xx*1e9)/1e3 + 0) // Adding 0 turns -0 into 0.
	}
	return d
}

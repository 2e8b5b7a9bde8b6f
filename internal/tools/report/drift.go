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

type driftMeter struct {
	all     span
	trend   Trend
	lastAt  time.Duration
	stepped float64
	fit     line
	series  series
	derived bool // whether it came from host_ns, because drift_ns is missing
}

func (m *driftMeter) add(rec *trace.Record, at time.Duration, reader *trace.Reader) {
	drift := time.Duration(rec.Get(trace.Drift))
	if !rec.Has(trace.Drift) {
		if reader.Precision(trace.Drift).Step != 0 || !rec.Has(trace.Grid, trace.Remainder, trace.Host) {
			return
		}
		drift, m.derived = time.Duration(rec.Get(trace.Grid)-rec.Get(trace.Host)+rec.Get(trace.Remainder)), true
	}
	// As in a running session, a change faster than any time daemon slews counts as a clock step.
	if change := drift - m.trend.Last; m.all.count == 0 {
		m.trend.First = drift
	} else if change.Abs() > time.Millisecond+(at-m.lastAt)/1000 {
		m.trend.Steps++
		m.stepped += float64(change)
	}
	m.trend.Last, m.lastAt = drift, at
	m.all.add(int64(drift))
	m.series.add(at, int64(drift))
	m.fit.add(float64(at), float64(drift-m.trend.First)-m.stepped)
}

func (m *driftMeter) result(ordered, timed bool) *Drift {
	if m.all.count == 0 {
		return nil
	}
	d := &Drift{Min: time.Duration(m.all.min), Max: time.Duration(m.all.max), series: m.series}
	if ordered {
		d.Trend = new(m.trend)
	}
	if timed && m.fit.xx > 0 {
		d.PPM = new(math.Round(m.fit.xy/m.fit.xx*1e9)/1e3 + 0) // Adding 0 turns -0 into 0.
	}
	return d
}

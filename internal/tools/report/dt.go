package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// Dt is the distribution of dt, without frame 0.
type Dt struct {
	Frames int64         `json:"frames"`
	Min    time.Duration `json:"min_ns"`
	Mean   time.Duration `json:"mean_ns"`
	Max    time.Duration `json:"max_ns"`
	// Values holds the first maxDtValues that occur, from the shortest up.
	Values []DtValue `json:"values"`
	// OtherFrames had a dt that is not among them.
	OtherFrames int64 `json:"other_frames"`
	series      series
}

// A DtValue counts the frames that had one dt.
type DtValue struct {
	Dt     time.Duration `json:"dt_ns"`
	Steps  *int64        `json:"steps"`
	Frames int64         `json:"frames"`
}

// Limits of the lists in a report.
const (
	maxDtValues = 1024
	maxRates    = 16
)

type dtKey struct{ dt, steps int64 } // steps is -1 if unknown

type dtMeter struct {
	all     span
	values  map[dtKey]int64
	other   int64
	rates   []float64
	series  series
	rebuilt bool // whether a rounded dt_sec was replaced
}

// tickRate returns the model rate that a record's tick and instant imply. Both
// count from 1970, so it is good to five digits even when they are cut to six.
func tickRate(rec *trace.Record) (hz float64, ok bool) {
	if rec.Get(trace.Grid) < 1e17 {
		return 0, false
	}
	hz = float64(rec.Get(trace.Tick)) * 1e9 / float64(rec.Get(trace.Grid))
	return hz, hz > 0.99 && hz < 10_001
}

// add takes dt_sec, or steps over the model rate where that is missing or rounded.
func (m *dtMeter) add(rec *trace.Record, at time.Duration, reader *trace.Reader) {
	key := dtKey{rec.Get(trace.Dt), -1}
	if rec.Has(trace.Steps) {
		key.steps = rec.Get(trace.Steps)
	}
	known := rec.Has(trace.Dt)
	if hz, ok := tickRate(rec); ok && key.steps >= 0 && key.steps < 1e9 && fineEnoughForRate(reader) {
		dt := float64(key.steps) * 1e9 / significant(hz, 5)
		gap := math.Abs(dt - float64(key.dt))
		if !known || gap > dt*1e-4 && gap <= float64(reader.Precision(trace.Dt).Step) {
			key.dt, m.rebuilt, known = int64(math.Round(dt)), m.rebuilt || known, true
		}
	}
	if !known {
		return
	}
	m.all.add(key.dt)
	m.series.add(at, key.dt)
	if m.values == nil {
		m.values = map[dtKey]int64{}
	}
	if m.values[key] == 0 {
		m.noteRate(key)
		if len(m.values) == maxDtValues {
			m.other++
			return
		}
	}
	m.values[key]++
}

func fineEnoughForRate(reader *trace.Reader) bool {
	tick, grid := reader.Precision(trace.Tick), reader.Precision(trace.Grid)
	return (!tick.Shortened() || tick.Digits >= 5) && (!grid.Shortened() || grid.Digits >= 5)
}

func (m *dtMeter) noteRate(key dtKey) {
	if key.steps <= 0 || key.dt <= 0 || len(m.rates) == maxRates {
		return
	}
	hz := significant(float64(key.steps)*1e9/float64(key.dt), 5)
	if !slices.ContainsFunc(m.rates, func(seen float64) bool { return math.Abs(seen-hz) < hz*3e-4 }) {
		m.rates = append(m.rates, hz)
	}
}

func (m *dtMeter) result() *Dt {
	if m.all.count == 0 {
		return nil
	}
	d := &Dt{
		Frames: m.all.count, Min: time.Duration(m.all.min), Mean: m.all.mean(), Max: time.Duration(m.all.max),
		OtherFrames: m.other, series: m.series,
	}
	keys := make([]dtKey, 0, len(m.values))
	for key := range m.values {
		keys = append(keys, key)
	}
	slices.SortFunc(keys,
		func(a, b dtKey) int { return cmp.Or(cmp.Compare(a.dt, b.dt), cmp.Compare(a.steps, b.steps)) })
	for _, key := range keys {
		v := DtValue{Dt: time.Duration(key.dt), Frames: m.values[key]}
		if key.steps >= 0 {
			v.Steps = new(key.steps)
		}
		d.Values = append(d.Values, v)
	}
	return d
}

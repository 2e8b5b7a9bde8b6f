package report

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
	"github.com/fgtime/fgtime/timemanager"
)

// Lateness is how long after their deadlines the frames started.
type Lateness struct {
	Stats
	Frames int64 `json:"frames"`
	// LateFrames are those over [timemanager.LateAfter].
	LateFrames int64   `json:"late_frames"`
	Bands      []Band  `json:"bands"`
	Worst      []Worst `json:"worst"`
	series     series
}

// A Band counts the frames up to a lateness that are in no band before it.
type Band struct {
	// UpTo is nil in the last band.
	UpTo   *time.Duration `json:"up_to_ns"`
	Frames int64          `json:"frames"`
}

// Worst is one of the latest frames.
type Worst struct {
	Line  int           `json:"line"`
	Frame *int64        `json:"frame"`
	Late  time.Duration `json:"late_ns"`
}

const worstKept = 3

var bandLimits = [...]time.Duration{1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

type latenessMeter struct {
	distribution distribution
	late         int64
	bands        [len(bandLimits) + 1]int64
	worst        []Worst
	series       series
}

func (m *latenessMeter) add(rec *trace.Record, at time.Duration) {
	if !rec.Has(trace.Late) {
		return
	}
	late := time.Duration(rec.Get(trace.Late))
	m.distribution.add(int64(late))
	m.series.add(at, int64(late))
	band, _ := slices.BinarySearch(bandLimits[:], late)
	m.bands[band]++
	if late > timemanager.LateAfter {
		m.late++
	}
	place := len(m.worst)
	for place > 0 && m.worst[place-1].Late < late {
		place--
	}
	if place < worstKept && late > 0 {
		w := Worst{Line: rec.Line, Late: late}
		if rec.Has(trace.Frame) {
			w.Frame = new(rec.Get(trace.Frame))
		}
		m.worst = slices.Insert(m.worst, place, w)
		m.worst = m.worst[:min(len(m.worst), worstKept)]
	}
}

func (m *latenessMeter) result() *Lateness {
	if m.distribution.count == 0 {
		return nil
	}
	l := &Lateness{
		Stats: m.distribution.stats(), Frames: m.distribution.count,
		LateFrames: m.late, Worst: append([]Worst{}, m.worst...), series: m.series,
	}
	for i, frames := range m.bands {
		l.Bands = append(l.Bands, Band{Frames: frames})
		if i < len(bandLimits) {
			l.Bands[i].UpTo = new(bandLimits[i])
		}
	}
	return l
}

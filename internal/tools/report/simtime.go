package report

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// maxRuns limits the list of runs in a report.
const maxRuns = 1024

// A Run is a stretch of a trace between two resets.
type Run struct {
	Run     int64   `json:"run"`
	Tick    *int64  `json:"tick"`
	Frames  int64   `json:"frames"`
	FromSec float64 `json:"from_sec"`
	ToSec   float64 `json:"to_sec"`
}

// A runMeter follows sim time through the runs of one trace.
type runMeter struct {
	runs       []Run
	count      int64
	run, last  int64
	total      time.Duration
	goesBackAt int // the first line at which sim time goes back within a run
}

func (m *runMeter) add(rec *trace.Record) {
	if !rec.Has(trace.Sim) {
		return
	}
	sim := rec.Get(trace.Sim)
	switch {
	case m.count == 0, rec.Has(trace.Run) && rec.Get(trace.Run) != m.run:
		m.begin(rec)
	case sim < m.last && m.goesBackAt == 0:
		m.goesBackAt = rec.Line
	default:
		m.total += time.Duration(sim - m.last)
	}
	m.last = sim
	if m.count <= maxRuns {
		run := &m.runs[len(m.runs)-1]
		run.Frames++
		run.ToSec = time.Duration(sim).Seconds()
	}
}

func (m *runMeter) begin(rec *trace.Record) {
	m.count++
	m.run = rec.Get(trace.Run)
	if m.count <= maxRuns {
		from := time.Duration(rec.Get(trace.Sim))
		m.runs = append(m.runs, Run{Run: m.run, Tick: tickOf(rec), FromSec: from.Seconds()})
	}
}

func tickOf(rec *trace.Record) *int64 {
	if !rec.Has(trace.Tick) {
		return nil
	}
	return new(rec.Get(trace.Tick))
}

// SimAgreement compares the sim time of two members on their shared ticks.
type SimAgreement struct {
	// Ticks counts the shared ticks on which both have a sim_sec, and Equal those with the same run and sim time.
	Ticks int64 `json:"ticks"`
	Equal int64 `json:"equal"`
	// Largest is the greatest difference within a run.
	Largest time.Duration `json:"largest_ns"`
	// FirstTick is the first tick on which they differ.
	FirstTick *int64 `json:"first_tick"`

	first     string // that difference in words
	gaps      span
	otherRun  bool
	tolerance time.Duration
}

func (s *SimAgreement) add(a, b *sample) {
	if !a.Has(trace.Sim) || !b.Has(trace.Sim) {
		return
	}
	s.Ticks++
	s.tolerance = max(s.tolerance, simTolerance(a, b))
	if sameRun(a, b) {
		gap := b.Get(trace.Sim) - a.Get(trace.Sim)
		s.gaps.add(gap)
		s.Largest = max(s.Largest, time.Duration(gap).Abs())
	} else {
		s.otherRun = true
	}
	if sameSimTime(a, b) {
		s.Equal++
	} else if s.first == "" {
		s.FirstTick, s.first = tickOf(&a.Record), simDifference(a, b)
	}
}

// constant reports whether one session was always ahead by the same sim time, as one that started earlier is.
func (s *SimAgreement) constant() bool {
	return !s.otherRun && time.Duration(s.gaps.max-s.gaps.min) <= 2*max(s.tolerance, 1)
}

func sameRun(a, b *sample) bool {
	return !a.Has(trace.Run) || !b.Has(trace.Run) || a.Get(trace.Run) == b.Get(trace.Run)
}

func sameSimTime(a, b *sample) bool {
	gap := time.Duration(a.Get(trace.Sim) - b.Get(trace.Sim)).Abs()
	return sameRun(a, b) && (gap == 0 || gap <= simTolerance(a, b))
}

// simTolerance is 0 for traces as fgtime wrote them. For one that was saved again, it is what rounding may have done.
func simTolerance(a, b *sample) (tolerance time.Duration) {
	for _, s := range [...]*session{a.from.session, b.from.session} {
		if s.resolution(trace.Host) > 1 {
			step := time.Duration(s.reader.Precision(trace.Sim).Step)
			tolerance = max(tolerance, 10*time.Microsecond, min(step, 10*time.Millisecond)/2)
		}
	}
	return tolerance
}

func simDifference(a, b *sample) string {
	describe := func(s *sample) string {
		sim := time.Duration(s.Get(trace.Sim))
		text := fmt.Sprintf("%s had %s s", s.from.member.label(), decimal(sim.Seconds(), 15))
		if !sameRun(a, b) {
			text += fmt.Sprint(" of run ", s.Get(trace.Run))
		}
		return text
	}
	return fmt.Sprintf("%s: %s, and %s", a.place(), describe(a), describe(b))
}

// place names a sample's tick, and its time of day.
func (s *sample) place() string {
	at := time.Unix(0, s.Get(trace.Grid)).UTC().Format("15:04:05.000 UTC")
	switch {
	case !s.Has(trace.Tick):
		return at
	case !s.Has(trace.Grid):
		return fmt.Sprint("tick ", s.Get(trace.Tick))
	}
	return fmt.Sprintf("tick %d (%s)", s.Get(trace.Tick), at)
}

package report

import (
	"context"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// A session gathers the figures of one trace.
type session struct {
	name, memberName string
	reader           *trace.Reader
	rec, last        trace.Record
	err              error // io.EOF at the end
	clock            clock

	frames, repeats, missing int64
	disorder                 int // the first line at which time goes back
	numbers, speed           span
	lost, dropped, overruns  span
	paused, resyncs, grid    span
	timedSpan                span // the positions of the frames that have a time, counting missing frames
	runs                     runMeter
	sync                     syncMeter
	lateness                 latenessMeter
	dt                       dtMeter
	drift                    driftMeter
}

func newSession(name string, reader *trace.Reader) *session {
	return &session{name: name, memberName: reader.Head()[0].Member, reader: reader, clock: chooseClock(reader)}
}

// advance takes the next record into rec, or sets err.
func (s *session) advance(ctx context.Context) {
	for s.last = s.rec; ; s.repeats++ {
		s.err = ctx.Err()
		if s.err == nil {
			s.err = s.reader.Next(&s.rec)
		}
		if s.err != nil {
			return
		}
		same := s.rec
		same.Line = s.last.Line
		if same != s.last || !s.numbered() {
			s.add(&s.rec)
			return
		}
	}
}

// numbered reports whether the record has a frame number to rely on.
func (s *session) numbered() bool {
	return s.rec.Has(trace.Frame) && !s.reader.Precision(trace.Frame).Shortened()
}

func (s *session) add(rec *trace.Record) {
	s.frames++
	back := s.clock.add(rec, &s.last)
	if s.numbered() && s.last.Has(trace.Frame) {
		// Frame numbers decide, since a resync may set the clocks back.
		gap := rec.Get(trace.Frame) - s.last.Get(trace.Frame)
		s.missing += max(gap-1, 0)
		back = gap <= 0
	}
	if rec.Has(s.clock.column) {
		s.timedSpan.add(s.frames + s.missing)
	}
	if back && s.disorder == 0 {
		s.disorder = rec.Line
	}
	for _, total := range [...]struct {
		of trace.Column
		in *span
	}{
		{trace.Frame, &s.numbers}, {trace.Speed, &s.speed},
		{trace.LostSteps, &s.lost}, {trace.Dropped, &s.dropped}, {trace.Overruns, &s.overruns},
		{trace.Paused, &s.paused}, {trace.Resync, &s.resyncs}, {trace.Grid, &s.grid},
	} {
		if rec.Has(total.of) {
			total.in.add(rec.Get(total.of))
		}
	}
	s.runs.add(rec)
	s.sync.add(rec)
	s.lateness.add(rec, s.clock.now)
	s.drift.add(rec, s.clock.now, s.reader)
	// Frame 0 has no frame before it, and so no dt.
	first := rec.Get(trace.Frame) == 0 && (rec.Has(trace.Frame) || s.frames == 1)
	if !first || rec.Get(trace.Dt)+rec.Get(trace.Steps) != 0 {
		s.dt.add(rec, s.clock.now, s.reader)
	}
}

func (s *session) result() *Trace {
	ordered := s.disorder == 0
	t := &Trace{
		Name: s.name, Member: s.memberName, Sync: s.sync.result(), Runs: []Run{},
		Frames: s.frames, ModelHz: append([]float64{}, s.dt.rates...),
		Lateness: s.lateness.result(), Dt: s.dt.result(),
		Warnings: append([]string{}, s.reader.Warnings()...), timed: ordered && s.clock.times.count > 0,
	}
	t.Drift = s.drift.result(ordered, t.timed)
	if s.paused.count > 0 {
		t.PausedFrames = new(int64(s.paused.sum))
	}
	if s.speed.count > 0 {
		t.MinSpeed, t.MaxSpeed = new(float64(s.speed.min)/1e9), new(float64(s.speed.max)/1e9)
	}
	if s.resyncs.count > 0 {
		t.Resyncs = new(int64(s.resyncs.sum))
	}
	if s.grid.count > 0 && s.resolution(trace.Grid) <= time.Second {
		t.Start = new(time.Unix(0, s.grid.min).UTC())
	}
	if ordered {
		s.fillSequence(t)
	} else {
		t.warn("line %d goes back in time, as if rows were sorted or traces joined: "+
			"figures that depend on order are left out", s.disorder)
	}
	s.explain(t)
	return t
}

// fillSequence adds the figures that hold only for one trace in its order.
func (s *session) fillSequence(t *Trace) {
	if s.numbers.count > 0 && !s.reader.Precision(trace.Frame).Shortened() {
		t.MissingFrames = new(s.missing)
	}
	if s.runs.goesBackAt != 0 {
		t.warn("no sim time: sim_sec goes back at line %d, where no new run begins", s.runs.goesBackAt)
	} else if s.runs.count > 0 {
		t.SimSec, t.Runs, t.RunCount = new(s.runs.total.Seconds()), s.runs.runs, s.runs.count
	}
	if s.dropped.count > 0 {
		t.DroppedSec = new(time.Duration(s.dropped.max - s.dropped.min).Seconds())
	}
	if s.overruns.count > 0 {
		t.Overruns = new(s.overruns.max - s.overruns.min)
	}
	if s.lost.count > 0 {
		t.LostSteps = new(s.lost.max - s.lost.min)
	}
	if !t.timed {
		t.warn("no duration or rates: no grid_ns, steady_sec or host_ns is there with enough digits")
		return
	}
	seconds := time.Duration(s.clock.times.max - s.clock.times.min).Seconds()
	t.DurationSec = &seconds
	if seconds > 0 {
		t.FrameHz = new(significant(float64(s.timedSpan.max-s.timedSpan.min)/seconds, 6))
	}
	if s.clock.coarse() {
		t.warn("%s is rounded to %s, and so is the duration", s.clock.column, brief(s.clock.step))
	}
}

// explain says what is missing or rounded, and takes out a drift that rounding has spoilt.
func (s *session) explain(t *Trace) {
	if s.repeats > 0 {
		t.warn("%s left out for repeating the one before", count(s.repeats, "record"))
	}
	if t.MissingFrames != nil && s.missing > 0 {
		t.warn("%s missing, by the frame numbers: the figures cover the others", count(s.missing, "frame"))
	}
	for _, c := range []trace.Column{trace.Frame, trace.Late, trace.Steps, trace.Drift, trace.LostSteps} {
		if p := s.reader.Precision(c); p.Shortened() {
			t.warn("%s is in scientific notation: figures from it are good to %s only",
				c, count(int64(p.Digits), "digit"))
		}
	}
	if t.Lateness == nil {
		t.warn("no lateness: there is no late_ns")
	}
	switch step := time.Duration(s.reader.Precision(trace.Dt).Step); {
	case s.dt.rebuilt:
		t.warn("dt_sec is rounded to %s, so dt is worked out from steps and the model rate", brief(step))
	case t.Dt == nil && s.frames > 1:
		t.warn("no dt: there is no dt_sec")
	case t.Dt != nil && step >= 10*time.Microsecond &&
		(s.clock.agreed == 0 || s.clock.step >= step && !s.clock.confirmed()):
		t.warn("dt_sec may be rounded to %s, and then dt and the model rate are off", brief(min(step, time.Second)))
	}
	switch rounding := max(s.resolution(trace.Host), s.resolution(trace.Grid), s.remainderResolution()); {
	case t.Drift == nil:
		t.warn("no drift: there is no drift_ns")
	case s.drift.derived && rounding > maxRounding:
		t.Drift = nil
		t.warn("no drift: there is no drift_ns, and the columns that it follows from are rounded to %s",
			brief(rounding))
	case s.drift.derived && rounding >= minRounding:
		t.warn("drift is good to %s only: there is no drift_ns, and the columns that it follows from are no finer",
			brief(rounding))
	}
}

func (t *Trace) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

package main

import (
	"math"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// A summary gathers a whole run in fixed memory.
type summary struct {
	tree *props.Tree
	late *hdr.Histogram
	last timemanager.Frame
}

func newSummary(tree *props.Tree) *summary {
	return &summary{tree: tree, late: hdr.New(1, int64(time.Hour), 2)}
}

func (s *summary) add(f *timemanager.Frame) {
	s.last = *f
	_ = s.late.RecordValue(int64(min(f.Late, time.Hour))) // It is in range.
}

// log comes after the session has closed, since that finishes the last steps.
func (s *summary) log(log zerolog.Logger) {
	f := &s.last
	round := func(x float64) float64 { return math.Round(x*1000)/1000 + 0 } // Adding 0 turns -0 into 0.
	micros := func(percentile float64) float64 {
		return units.Micros(time.Duration(s.late.ValueAtPercentile(percentile)))
	}
	line := log.Info().Int64("frames", s.late.TotalCount()).
		Float64("real_sec", round(time.Duration(f.GUI).Seconds())).Float64("sim_sec", round(float64(f.Sim))).
		Int64("late_frames", f.Totals.Late).Int64("missed_frames", f.Totals.Missed).
		Int64("skipped_frames", f.Totals.Skipped).
		Int64("lost_steps", f.Totals.LostSteps).Float64("drift_ms", round(units.Millis(f.Drift))).
		Float64("late_p50_us", micros(50)).Float64("late_p99_us", micros(99)).Float64("late_max_us", micros(100))
	if s.tree.Get(record.StepsPath).String() != "" {
		line.Int64("inexact_rows", s.tree.Get(stepper.InexactPath).Int())
	}
	line.Msg("summary")
}

package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"
	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// A summary gathers a whole run in fixed memory.
type summary struct {
	late *hdr.Histogram
	last timemanager.Frame
}

func newSummary() *summary { return &summary{late: hdr.New(1, int64(time.Hour), 2)} }

func (s *summary) add(f *timemanager.Frame) {
	s.last = *f
	_ = s.late.RecordValue(int64(min(f.Late, time.Hour))) // It is in range.
}

func (s *summary) log(log zerolog.Logger) {
	f := &s.last
	round := func(x float64) float64 { return math.Round(x*1000)/1000 + 0 } // Adding 0 turns -0 into 0.
	micros := func(percentile float64) float64 { return float64(s.late.ValueAtPercentile(percentile)) / 1e3 }
	log.Info().Int64("frames", s.late.TotalCount()).
		Float64("real_sec", round(time.Duration(f.GUI).Seconds())).Float64("sim_sec", round(float64(f.Sim))).
		Int64("late_frames", f.Totals.Late).Int64("missed_frames", f.Totals.Missed).Int64("skipped_frames", f.Totals.Skipped).
		Int64("lost_steps", f.Totals.LostSteps).Float64("drift_ms", round(f.Drift.Seconds()*1e3)).
		Float64("late_p50_us", micros(50)).Float64("late_p99_us", micros(99)).Float64("late_max_us", micros(100)).
		Msg("summary")
}

func statusLine(tree *props.Tree) string {
	grid := func(name string) props.Value { return tree.Get("/sim/time/grid/" + name) }
	sim := fmt.Sprintf("sim %.1f s", tree.Get("/sim/time/elapsed-sec").Float())
	if grid("paused").Bool() {
		sim += " paused"
	}
	parts := []string{
		fmt.Sprintf("%d fps", tree.Get("/sim/frame-rate").Int()),
		sim,
		fmt.Sprintf("late p50 %.1f p99 %.0f µs", grid("late-p50-us").Float(), grid("late-p99-us").Float()),
		fmt.Sprintf("%d late", grid("late-frames").Int()),
		fmt.Sprintf("drift %+.3f ms", grid("drift-ms").Float()),
	}
	if state := tree.Get("/sim/time/sync/state").String(); state != "" && state != "free" {
		parts = append(parts, "sync "+state)
	}
	return strings.Join(parts, " | ")
}

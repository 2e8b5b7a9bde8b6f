// Package report sums up traces of frame records and step records, in memory that does not grow
// with their length. A figure that a trace cannot support is left out, with the reason.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// MaxTraces is how many traces one report takes.
const MaxTraces = 64

// Version is that of the JSON form of a [Report]. Adding a field does not change it.
const Version = 1

// A Report is the figures of some traces. A nil pointer in it is a figure left out.
type Report struct {
	Version int      `json:"version"`
	Traces  []*Trace `json:"traces"`
	// Skew compares each later member with the first.
	Skew []*Skew `json:"skew"`
	// Steps has the files of step records.
	Steps []*Steps `json:"steps,omitempty"`
	// Verdict is set by [Check].
	Verdict *Verdict `json:"check,omitempty"`
}

// A Trace is the figures of one session.
type Trace struct {
	Name   string `json:"name"`
	Member string `json:"member"`
	// Restart is set if the trace continues another of the same member.
	Restart *Restart `json:"restart"`
	Frames  int64    `json:"frames"`
	// MissingFrames are the gaps in the frame numbers.
	MissingFrames *int64     `json:"missing_frames"`
	Start         *time.Time `json:"start"`
	DurationSec   *float64   `json:"duration_sec"`
	FrameHz       *float64   `json:"frame_hz"`
	// ModelHz lists the model rates in the order of their first use.
	ModelHz []float64 `json:"model_hz"`
	// SimSec is the sim time that passed, in all runs together.
	SimSec *float64 `json:"sim_sec"`
	// Runs holds the first maxRuns of RunCount.
	Runs         []Run     `json:"runs"`
	RunCount     int64     `json:"run_count"`
	MinSpeed     *float64  `json:"min_speed"`
	MaxSpeed     *float64  `json:"max_speed"`
	PausedFrames *int64    `json:"paused_frames"`
	LostSteps    *int64    `json:"lost_steps"`
	DroppedSec   *float64  `json:"dropped_sec"`
	Overruns     *int64    `json:"overruns"`
	Sync         *Sync     `json:"sync"`
	Resyncs      *int64    `json:"resyncs"`
	Lateness     *Lateness `json:"lateness"`
	Dt           *Dt       `json:"dt"`
	Drift        *Drift    `json:"drift"`
	Warnings     []string  `json:"warnings"`
	timed        bool      // whether its series go by time, and not by record
}

// A Restart is the gap between two traces of one member.
type Restart struct {
	After  string         `json:"after"`
	Absent *time.Duration `json:"absent_ns"`
}

// A Source is a trace to read.
type Source struct {
	Name string
	io.Reader
}

// Read reads all sources side by side, once. An error names the source.
func Read(ctx context.Context, sources ...Source) (*Report, error) { return readAll(ctx, nil, sources) }

// Check is [Read], and also judges whether all members had one sim time and clocks within maxSkew of each other.
func Check(ctx context.Context, maxSkew time.Duration, sources ...Source) (*Report, error) {
	return readAll(ctx, &checker{maxSkew: maxSkew, rollCall: rollCall{members: map[*member]*attendance{}}}, sources)
}

func readAll(ctx context.Context, checker *checker, sources []Source) (*Report, error) {
	if len(sources) == 0 || len(sources) > MaxTraces {
		return nil, fmt.Errorf("a report takes from 1 to %d traces, not %d", MaxTraces, len(sources))
	}
	rig := &rig{checker: checker, relations: map[[2]*cursor]*relation{}}
	r := &Report{Version: Version, Traces: []*Trace{}, Skew: []*Skew{}}
	for _, source := range sources {
		if err := r.open(ctx, source, rig); err != nil {
			return nil, fmt.Errorf("%s: %w", words.Printable(source.Name), err)
		}
	}
	if checker != nil && len(rig.cursors) == 0 {
		return nil, errors.New("the check needs the frame records of --out, and these are step records")
	}
	rig.walk(ctx)
	for _, c := range rig.cursors {
		if !errors.Is(c.err, io.EOF) {
			return nil, fmt.Errorf("%s: %w", words.Printable(c.name), c.err)
		}
		r.Traces = append(r.Traces, c.result())
	}
	rig.noteMembers(r.Traces)
	for _, m := range rig.members {
		if m != rig.first {
			r.Skew = append(r.Skew, skewOf(rig.first, m))
		}
	}
	if checker != nil {
		r.Verdict = checker.result(rig.members)
	}
	return r, nil
}

// open reads step records at once, and adds frame records to those that are read side by side.
func (r *Report) open(ctx context.Context, source Source, rig *rig) error {
	frames, stepReader, err := trace.Open(source)
	if err != nil {
		return err
	}
	if frames != nil {
		rig.cursors = append(rig.cursors, &cursor{session: newSession(source.Name, frames), index: len(rig.cursors)})
		return nil
	}
	steps, err := readSteps(ctx, source.Name, stepReader)
	r.Steps = append(r.Steps, steps)
	return err
}

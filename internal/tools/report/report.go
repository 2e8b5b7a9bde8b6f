// Package report sums up traces of frame records, in memory that does not grow
// with their length. A figure that a trace cannot support is left out, with the reason.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

// MaxTraces is how many traces one report takes.
const MaxTraces = 32

// Version is that of the JSON form of a [Report]. Adding a field does not change it.
const Version = 1

// A Report is the figures of some traces. A nil pointer in it is a figure left out.
type Report struct {
	Version int      `json:"version"`
	Traces  []*Trace `json:"traces"`
	// Skew compares each later trace with the first.
	Skew []*Skew `json:"skew"`
}

// A Trace is the figures of one session.
type Trace struct {
	Name   string `json:"name"`
	Frames int64  `json:"frames"`
	// MissingFrames are the gaps in the frame numbers.
	MissingFrames *int64     `json:"missing_frames"`
	Start         *time.Time `json:"start"`
	DurationSec   *float64   `json:"duration_sec"`
	FrameHz       *float64   `json:"frame_hz"`
	// ModelHz lists the model rates in the order of their first use.
	ModelHz      []float64 `json:"model_hz"`
	SimSec       *float64  `json:"sim_sec"`
	PausedFrames *int64    `json:"paused_frames"`
	LostSteps    *int64    `json:"lost_steps"`
	Resyncs      *int64    `json:"resyncs"`
	Lateness     *Lateness `json:"lateness"`
	Dt           *Dt       `json:"dt"`
	Drift        *Drift    `json:"drift"`
	Warnings     []string  `json:"warnings"`
	timed        bool      // whether its series go by time, and not by record
}

// A Source is a trace to read.
type Source struct {
	Name string
	io.Reader
}

// Read reads all sources side by side, once. An error names the source.
func Read(ctx context.Context, sources ...Source) (*Report, error) {
	if len(sources) == 0 || len(sources) > MaxTraces {
		return nil, fmt.Errorf("a report takes from 1 to %d traces, not %d", MaxTraces, len(sources))
	}
	var sessions []*session
	for _, source := range sources {
		reader, err := trace.NewReader(source)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", printable(source.Name), err)
		}
		s := newSession(source.Name, reader)
		s.advance(ctx)
		sessions = append(sessions, s)
	}
	first := sessions[0]
	var pairs []*pair
	for _, s := range sessions[1:] {
		pairs = append(pairs, &pair{a: first, b: s})
	}
	for ; first.err == nil; first.advance(ctx) {
		for _, p := range pairs {
			p.catchUp(ctx)
		}
	}
	r := &Report{Version: Version, Skew: []*Skew{}}
	for _, s := range sessions {
		for s.err == nil {
			s.advance(ctx)
		}
		if !errors.Is(s.err, io.EOF) {
			return nil, fmt.Errorf("%s: %w", printable(s.name), s.err)
		}
		r.Traces = append(r.Traces, s.result())
	}
	for _, p := range pairs {
		r.Skew = append(r.Skew, p.result())
	}
	return r, nil
}

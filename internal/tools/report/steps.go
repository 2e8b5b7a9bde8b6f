package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/tools/report/trace"
)

const (
	// A report has the first maxValues recorded properties, in the last maxPlottedRuns runs.
	maxValues      = 64
	maxPlottedRuns = 8
	// maxStretches bounds a curve. It is even, so that stretches merge in pairs.
	maxStretches = 512
)

// Steps is the figures of a file of step records.
type Steps struct {
	Name        string   `json:"name"`
	Rows        int64    `json:"rows"`
	InexactRows int64    `json:"inexact_rows"`
	RunCount    int64    `json:"run_count"`
	Warnings    []string `json:"warnings"`

	names []string
	runs  []*steppedRun
}

// A steppedRun has a curve for each property.
type steppedRun struct {
	number int64
	end    float64
	curves []curve
}

func readSteps(ctx context.Context, name string, reader *trace.StepReader) (*Steps, error) {
	s := &Steps{Name: name, Warnings: []string{}, names: reader.Names[:min(len(reader.Names), maxValues)]}
	var step trace.Step
	for ctx.Err() == nil {
		if err := reader.Next(&step); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		s.add(&step)
	}
	s.Warnings = append(s.Warnings, reader.Warnings()...)
	if s.Rows == 0 {
		return nil, errors.Join(ctx.Err(), errors.New("no step record"))
	}
	if s.InexactRows > 0 {
		s.Warnings = append(s.Warnings, count(s.InexactRows, "row")+" went on without a model's answer, or with a value that did not fit")
	}
	if len(reader.Names) > maxValues {
		s.Warnings = append(s.Warnings, fmt.Sprintf("only the first %d of %d properties are shown", maxValues, len(reader.Names)))
	}
	if s.RunCount > maxPlottedRuns {
		s.Warnings = append(s.Warnings, fmt.Sprintf("only the last %d runs are shown", maxPlottedRuns))
	}
	return s, ctx.Err()
}

func (s *Steps) add(step *trace.Step) {
	if n := len(s.runs); n == 0 || s.runs[n-1].number != step.Run || step.Sim < s.runs[n-1].end {
		s.runs = append(s.runs[max(0, n+1-maxPlottedRuns):], &steppedRun{number: step.Run, curves: make([]curve, len(s.names))})
		s.RunCount++
	}
	s.Rows++
	if !step.Exact {
		s.InexactRows++
	}
	run := s.runs[len(s.runs)-1]
	run.end = step.Sim
	for i := range run.curves {
		if value := step.Values[i]; !math.IsNaN(value) {
			run.curves[i].add(reading{step.Sim, value})
		}
	}
}

func (s *Steps) section() section {
	sum := fact{"steps", count(s.Rows, "row") + " in " + count(s.RunCount, "run")}
	out := section{Title: words.Printable(s.Name), Warnings: s.Warnings, Blocks: []block{{Facts: []fact{sum}}}}
	for i, name := range s.names {
		b := block{Facts: []fact{{"value", words.Printable(name)}}, Plot: &plot{Title: words.Printable(name), Timed: true}}
		for _, run := range s.runs {
			if c := &run.curves[i]; len(c.stretches) > 0 {
				label := "run " + strconv.FormatInt(run.number, 10)
				b.Facts, b.Plot.Runs = append(b.Facts, fact{label, c.describe()}), append(b.Plot.Runs, c.line(label))
			}
		}
		if len(b.Plot.Runs) > 0 { // Text has no plot.
			out.Blocks = append(out.Blocks, b)
		}
	}
	return out
}

package report

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A run makes up a trace at 60 frames a second, as it is read. By default it is
// CSV, the model has 120 Hz, and frame n is 1 + n % 1000 ns late.
type run struct {
	format   record.Format
	hz       int64
	offset   time.Duration
	first    int64 // frames since the common start
	frames   int64
	change   func(*timemanager.Frame)
	standing feature.Standing

	next int64
	buf  bytes.Buffer
}

const startSec = 1798186057

func (r *run) Read(p []byte) (int, error) {
	if r.format == "" {
		r.format = record.CSV
	}
	if r.next == 0 {
		r.buf.Write(r.format.Header())
	}
	for ; r.buf.Len() < len(p) && r.next < r.frames; r.next++ {
		f := r.frame(r.next)
		r.buf.Write(r.format.Append(r.buf.AvailableBuffer(), &f, r.standing))
	}
	return r.buf.Read(p)
}

func (r *run) frame(n int64) timemanager.Frame {
	hz := max(r.hz, 120)
	grid := steadyclock.Grid{Rate: steadyclock.Hz(hz), Offset: r.offset}
	f := timemanager.Frame{
		Number: n, Tick: steadyclock.Tick(startSec*hz + (r.first+n)*hz/60), Late: time.Duration(1 + n%1000),
	}
	f.Steps, f.Instant, f.Sim = min(n, 1)*hz/60, grid.Instant(f.Tick), timemanager.SimTime(n)/60
	if r.change != nil {
		r.change(&f)
	}
	f.Dt, f.Remainder, f.Steady = grid.Rate.Seconds(f.Steps), f.Late, float64(int64(f.Instant)%86400e9)/1e9
	f.Host = steadyclock.Wall(f.Start().Add(-f.Drift))
	return f
}

func (r *run) text() string {
	text, _ := io.ReadAll(r) // It cannot fail.
	return string(text)
}

func sourcesOf(traces []string) (sources []Source) {
	for i, text := range traces {
		sources = append(sources, Source{string(rune('a' + i)), strings.NewReader(text)})
	}
	return sources
}

func read(t testing.TB, traces ...string) *Report {
	t.Helper()
	r, err := Read(context.Background(), sourcesOf(traces)...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// resave passes every cell of a CSV trace through change, and leaves out some columns.
func resave(text string, change func(column, cell string) string, without ...string) string {
	var out strings.Builder
	names := record.Fields()
	for line := range strings.Lines(text) {
		var cells []string
		for i, cell := range strings.Split(strings.TrimSpace(line), ",") {
			if out.Len() > 0 && change != nil {
				cell = change(names[i], cell)
			}
			if !slices.Contains(without, names[i]) {
				cells = append(cells, cell)
			}
		}
		out.WriteString(strings.Join(cells, ",") + "\n")
	}
	return out.String()
}

func formatted(verb byte, digits int) func(_, cell string) string {
	return func(_, cell string) string {
		f, err := strconv.ParseFloat(cell, 64)
		if err != nil {
			return cell
		}
		return strconv.FormatFloat(f, verb, digits, 64)
	}
}

// general is a spreadsheet's default format: 11 characters, and 6 digits beyond them.
func general(_, cell string) string {
	switch whole, _, _ := strings.Cut(cell, "."); {
	case len(whole) > 11:
		return formatted('E', 5)("", cell)
	case len(cell) > 11:
		return formatted('f', 10-len(whole))("", cell)
	}
	return cell
}

func warns(t *testing.T, warnings []string, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(warnings, "\n"), want) {
		t.Errorf("warnings %q lack %q", warnings, want)
	}
}

package released_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math/big"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/tools/report/trace"
	"github.com/fgtime/fgtime/tests/rig"
)

// cells reads a trace with the standard library alone, as text by record and column.
func cells(t *testing.T, format string, text []byte) []map[string]string {
	t.Helper()
	var records []map[string]string
	if format == "csv" {
		rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil || len(rows) == 0 {
			t.Fatalf("%d rows: %v", len(rows), err)
		}
		for _, row := range rows[1:] {
			record := map[string]string{}
			for i, name := range rows[0] {
				record[name] = row[i]
			}
			records = append(records, record)
		}
		return records
	}
	for line := range bytes.Lines(text) {
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(line, &fields); err != nil {
			t.Fatal(err)
		}
		record := map[string]string{}
		for name, value := range fields {
			record[name] = string(value)
		}
		records = append(records, record)
	}
	return records
}

// whole returns a cell as the reader must give it: seconds as the nearest nanosecond, and flags as 0 or 1.
func whole(t *testing.T, column, cell string) string {
	t.Helper()
	n, ok := new(big.Rat).SetString(strings.NewReplacer("true", "1", "false", "0").Replace(cell))
	if !ok {
		t.Fatalf("%s is %q", column, cell)
	}
	if strings.HasSuffix(column, "_sec") {
		n.Mul(n, big.NewRat(1e9, 1))
	}
	return n.FloatString(0)
}

func TestTracesAreReadWhole(t *testing.T) {
	columns := map[string]trace.Column{
		"frame": trace.Frame, "tick": trace.Tick, "grid_ns": trace.Grid, "host_ns": trace.Host,
		"steady_sec": trace.Steady, "late_ns": trace.Late, "remainder_sec": trace.Remainder, "steps": trace.Steps,
		"dt_sec": trace.Dt, "sim_sec": trace.Sim, "drift_ns": trace.Drift, "lost_steps": trace.LostSteps,
		"paused": trace.Paused, "resync": trace.Resync,
	}
	for _, name := range []string{
		"a18d68f/run.jsonl", "a18d68f/run.csv", "a18d68f/simulate.jsonl", "a18d68f/simulate.csv",
		"baaf068/left.jsonl", "baaf068/right.csv", "baaf068/simulate.jsonl", "baaf068/simulate.csv",
	} {
		text := stored(t, name)
		r, _, err := trace.Open(bytes.NewReader(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var record trace.Record
		for i, want := range cells(t, filepath.Ext(name)[1:], text) {
			if err := r.Next(&record); err != nil {
				t.Fatalf("%s, frame %d: %v", name, i, err)
			}
			for column, c := range columns {
				if got := big.NewInt(record.Get(c)).String(); !record.Has(c) || got != whole(t, column, want[column]) {
					t.Errorf("%s, frame %d: %s of %s is read as %s", name, i, column, want[column], got)
				}
			}
		}
		if err := r.Next(&record); !errors.Is(err, io.EOF) || len(r.Warnings()) > 0 {
			t.Errorf("%s ends with %v and the warnings %q", name, err, r.Warnings())
		}
	}
}

// Users' programs read traces too, and may take a CSV column by its place. So new columns go at the end.
func TestTracesAreStillWrittenWithEveryColumn(t *testing.T) {
	for _, name := range []string{
		"a18d68f/simulate.jsonl", "a18d68f/simulate.csv", "baaf068/simulate.jsonl", "baaf068/simulate.csv",
	} {
		old, format := stored(t, name), filepath.Ext(name)[1:]
		p := rig.Run(t, "", "simulate", "testdata/frames.txt", "--start", "2030-01-02T03:04:05Z", "--format", format)
		text := []byte(succeed(t, p))
		if header, _, _ := bytes.Cut(old, []byte("\n")); format == "csv" && !bytes.HasPrefix(text, header) {
			t.Errorf("the CSV header does not begin with %s", header)
		}
		want, got := cells(t, format, old), cells(t, format, text)
		if len(got) != len(want) {
			t.Fatalf("%s: %d records, want %d", name, len(got), len(want))
		}
		for i := range want {
			for _, loss := range losses(want[i], got[i]) {
				t.Errorf("%s, frame %d: %s", name, i, loss)
			}
		}
	}
}

// A report of version 1 may gain keys. Each key that it had must keep its place and its value.
func TestAReportKeepsEveryFigure(t *testing.T) {
	figures := func(text []byte) map[string]string {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		var document any
		if err := decoder.Decode(&document); err != nil {
			t.Fatal(err)
		}
		return leaves("", document)
	}
	cmd := exec.Command(rig.Binary(t), "report", "--check", "--json", "left.jsonl", "right.csv")
	cmd.Dir = "testdata/baaf068"
	today := succeed(t, rig.StartCommand(t, cmd))
	for _, loss := range losses(figures(stored(t, "baaf068/report.json")), figures([]byte(today))) {
		t.Error(loss)
	}
}

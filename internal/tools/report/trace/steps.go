package trace

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fgtime/fgtime/internal/base/sheet"
)

// A Step is one step record.
type Step struct {
	Run   int64
	Sim   float64
	Exact bool
	// Values has one number for each of [StepReader.Names], and NaN where the record has none.
	Values []float64
}

// A StepReader gives the records of --out-steps.
type StepReader struct {
	// Names are the recorded properties.
	Names []string

	rows *rows
	// fields are the file's columns, and places says where each goes in Values, or is -1.
	fields []string
	places []int
	marks  sheet.Marks
}

// Open reads the start of a file in JSON Lines or CSV, gzipped or not. It returns
// a reader of frame records or one of step records, whichever the file holds.
func Open(in io.Reader) (*Reader, *StepReader, error) {
	rows, err := openRows(in)
	if err != nil {
		return nil, nil, err
	}
	fields := rows.fields()
	has := func(name string) bool { return slices.Contains(fields, name) }
	if !has("step") || !has("sim_sec") || has("frame") || has("tick") {
		frames, err := newReader(rows)
		return frames, nil, err
	}
	r := &StepReader{rows: rows, fields: fields}
	for _, field := range fields {
		place := -1
		if !slices.Contains(ownFields, field) {
			place, r.Names = len(r.Names), append(r.Names, field)
		}
		r.places = append(r.places, place)
	}
	return nil, r, nil
}

var ownFields = []string{"run", "step", "sim_sec", "exact"}

// fields returns the names in the header or the first record. Those that fgtime gives are spelt its way.
func (r *rows) fields() (names []string) {
	if r.table == nil {
		gjson.Parse(r.held.Text).ForEach(func(name, _ gjson.Result) bool {
			names = append(names, name.Str)
			return true
		})
	} else if r.header != "" {
		cells := r.table.Split(r.header)
		names = slices.Clone(cells[:sheet.Filled(cells)])
	}
	for i, name := range names {
		if tidy := strings.Join(sheet.Words(name), "_"); !strings.Contains(name, "/") && slices.Contains(ownFields, tidy) {
			names[i] = tidy
		}
	}
	return names
}

// Next reads a record, reusing its Values. It returns io.EOF after the last.
func (r *StepReader) Next(s *Step) error {
	for {
		line, err := r.rows.nextLine()
		if err == nil {
			err = r.read(line, s)
		} else if !errors.Is(err, sheet.ErrLong) {
			return err
		}
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, errBlank):
			r.rows.skipped.add(line.Number, err)
		}
	}
}

func (r *StepReader) read(line sheet.Line, s *Step) error {
	*s = Step{Sim: math.NaN(), Exact: true, Values: append(s.Values[:0], slices.Repeat([]float64{math.NaN()}, len(r.Names))...)}
	var err error
	if r.rows.table == nil {
		err = r.readObject(line.Text, s)
	} else {
		err = r.readRow(line.Text, s)
	}
	if err == nil && math.IsNaN(s.Sim) {
		err = errors.New("its sim_sec is not a number")
	}
	return err
}

func (r *StepReader) readObject(line string, s *Step) error {
	if strings.TrimSpace(line) == "" || line[0] == '#' {
		return errBlank
	}
	if !gjson.Valid(line) {
		return errors.New("it is not a whole JSON object")
	}
	i := 0
	gjson.Parse(line).ForEach(func(name, value gjson.Result) bool {
		// Fields are nearly always in the order of the first record.
		if i >= len(r.fields) || r.fields[i] != name.Str {
			i = slices.Index(r.fields, name.Str)
		}
		number := math.NaN()
		if value.IsBool() || value.Type == gjson.Number && !math.IsInf(value.Num, 0) {
			number = value.Float()
		}
		r.store(name.Str, i, number, s)
		i++
		return true
	})
	return nil
}

func (r *StepReader) readRow(line string, s *Step) error {
	t := r.rows.table
	cells := t.Split(line)
	if filled := sheet.Filled(cells); filled == 0 || t.IsComment(line) || line == r.rows.header {
		return errBlank
	} else if len(cells) < len(r.fields) || filled > len(r.fields) {
		return fmt.Errorf("it has %d cells where the header has %d", len(cells), len(r.fields))
	}
	for _, cell := range cells {
		r.marks.Add(cell)
	}
	for i, field := range r.fields {
		number := math.NaN()
		if flag, ok := parseFlag(cells[i]); ok {
			number = float64(flag)
		} else if n, err := sheet.ParseNumber(cells[i], r.marks.Decimal(), false); err == nil && !math.IsInf(n.Float(), 0) {
			number = n.Float()
		}
		r.store(field, i, number, s)
	}
	return nil
}

// store puts a number in its place. i is the field's index, or -1 if the first record did not have it.
func (r *StepReader) store(field string, i int, number float64, s *Step) {
	switch {
	case field == "run":
		s.Run = int64(number)
	case field == "sim_sec":
		s.Sim = number
	case field == "exact":
		s.Exact = number != 0
	case i >= 0 && r.places[i] >= 0:
		s.Values[r.places[i]] = number
	}
}

// Warnings says what has been left out so far, and why.
func (r *StepReader) Warnings() []string { return r.rows.warnings(nil) }

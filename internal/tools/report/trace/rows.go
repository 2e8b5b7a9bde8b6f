package trace

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
)

// rows cuts a file into rows of cells.
type rows struct {
	lines   *sheet.Lines
	table   *table     // nil for JSON Lines
	header  string     // the line that names its columns
	held    sheet.Line // a first record, read while looking for a header
	skipped tally
	notes   []string
}

func openRows(in io.Reader) (*rows, error) {
	lines, err := sheet.NewLines(in)
	if err != nil {
		return nil, err
	}
	r := &rows{lines: lines}
	return r, r.start()
}

// start reads up to the first record.
func (r *rows) start() error {
	blank := true
	for range sheet.MaxPreamble + 1 {
		line, err := r.lines.Next()
		switch {
		case errors.Is(err, io.EOF) && blank:
			return errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return errNotATrace
		case err != nil:
			return fmt.Errorf("line %d: %w", line.Number, err)
		case strings.HasPrefix(line.Text, "{"):
			r.held = line
			return nil
		case strings.HasPrefix(line.Text, "[{"), line.Text == "[":
			return errors.New("a JSON array, not one record a line: convert it with jq -c '.[]'")
		}
		blank = blank && line.Text == ""
		r.table, err = findHeader(line.Text)
		if err != nil {
			return fmt.Errorf("line %d: %w", line.Number, err)
		} else if r.table != nil {
			r.header = line.Text
			return nil
		}
		r.table = headless(line.Text)
		if r.table != nil {
			r.held = line
			r.note("there is no header, so the columns are taken in the order in which fgtime writes them")
			return nil
		}
	}
	return errNotATrace
}

var errNotATrace = fmt.Errorf(
	"not a trace: no JSON record, and no header with columns such as frame and late_ns, within %d lines",
	sheet.MaxPreamble+1)

func (r *rows) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// warnings puts those about the file around those about its cells.
func (r *rows) warnings(ofCells []string) (warnings []string) {
	if r.skipped.count > 0 {
		warnings = append(warnings, r.skipped.describe("", "lines"))
	}
	warnings = append(warnings, ofCells...)
	if r.lines.Truncated {
		warnings = append(warnings, "the compressed data is cut short")
	}
	return append(warnings, r.notes...)
}

func (r *rows) nextLine() (sheet.Line, error) {
	if r.held.Text == "" {
		return r.lines.Next()
	}
	line := r.held
	r.held = sheet.Line{}
	return line, nil
}

// next returns io.EOF after the last row.
func (r *rows) next(into *row) error {
	for {
		line, err := r.nextLine()
		if errors.Is(err, sheet.ErrLong) {
			r.skipped.add(line.Number, fmt.Errorf("it is %w", err))
			continue
		} else if err != nil {
			return err
		}
		*into = row{line: line.Number}
		if r.table == nil {
			err = readJSON(line.Text, into)
		} else {
			err = r.table.read(line.Text, into)
		}
		switch {
		case err == nil && !r.lacksMember(line):
			r.checkLastCell(line)
			return nil
		case errors.Is(err, errBlank):
		case line.Unended:
			r.note("the trace is cut short in line %d, which is left out", line.Number)
		default:
			r.skipped.add(line.Number, err)
		}
	}
}

// lacksMember reports whether a CSV file ends before the cell of the member's name, which a whole row may leave out.
func (r *rows) lacksMember(line sheet.Line) bool {
	return r.table != nil && line.Unended && r.table.width <= slices.Index(r.table.columns, member)
}

// checkLastCell warns if a CSV file ends in a number, of which a crash may have cut off digits.
func (r *rows) checkLastCell(line sheet.Line) {
	t := r.table
	if t == nil || !line.Unended || t.width > len(t.columns) {
		return
	}
	if c := t.columns[t.width-1]; c < numColumns && !c.isFlag() {
		r.note("line %d has no line end: if the file was cut there, its %s is wrong", line.Number, c)
	}
}

// A tally counts faults of one kind, and keeps the first.
type tally struct {
	count, line int
	reason      error
}

func (t *tally) add(line int, reason error) {
	t.count++
	if t.count == 1 || line < t.line {
		t.line, t.reason = line, reason
	}
}

func (t *tally) describe(one, many string) string {
	if t.count == 1 {
		return fmt.Sprintf("%sline %d is left out: %v", one, t.line, t.reason)
	}
	return fmt.Sprintf("%d %s are left out, the first at line %d: %v", t.count, many, t.line, t.reason)
}

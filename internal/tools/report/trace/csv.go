package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/internal/core/record"
)

// A table is the layout of a CSV file.
type table struct {
	sheet.Layout
	columns []Column // by position, up to the last one named
	needed  int      // a row may leave out the cells from here on
	width   int      // the cells in the last row that was read
}

// findHeader returns the table that line is the header of, or nil.
func findHeader(line string) (best *table, err error) {
	most := 0
	for _, separator := range []byte(sheet.Separators) {
		t := &table{Layout: sheet.Layout{Separator: separator}}
		names := t.Split(line)
		known, twice := t.name(names)
		// A title may well hold a word such as "frame".
		alone := known == 1 && separator != ' ' && strings.Contains(names[t.lastNumber()], "_")
		if known > most && (alone || known > 1 && (separator != ' ' || 2*known > len(names))) {
			best, most, err = t, known, twice
		}
	}
	return best, err
}

func (t *table) name(names []string) (known int, err error) {
	ours := record.Fields()
	for i, name := range names {
		c := columnOf(name)
		if c != unread {
			known++
			if slices.Contains(t.columns, c) {
				err = fmt.Errorf("two columns are named %s", c)
			}
		}
		// An empty name at the end of a row is lost when the row is trimmed.
		if c != member && (c != unread || slices.Contains(ours, name)) {
			t.needed = i + 1
		}
		t.columns = append(t.columns, c)
	}
	t.Columns = sheet.Filled(names)
	t.columns = t.columns[:t.Columns]
	t.NumberFirst = t.Columns > 0 && t.columns[0] < numColumns
	return known, err
}

// lastNumber returns the position of the last column of numbers that is read.
func (t *table) lastNumber() (last int) {
	for i, c := range t.columns {
		if c < numColumns {
			last = i
		}
	}
	return last
}

// headless returns the table for a line that has fgtime's own columns, or nil.
// Records that were sent by UDP have no header.
func headless(line string) *table {
	t := &table{Layout: sheet.Layout{Separator: ','}}
	_, _ = t.name(record.Fields())                 // It fails only for a repeated name.
	t.needed = slices.Index(t.columns, Resync) + 1 // The first release had fewer columns.
	// Fields of --record follow fgtime's own.
	t.columns = append(t.columns, slices.Repeat([]Column{unread}, max(0, len(t.Split(line))-len(t.columns)))...)
	var r row
	if t.read(line, &r) != nil || strings.Trim(r.cells[Frame]+r.cells[Tick]+r.cells[Grid], "0123456789") != "" {
		return nil
	}
	if len(r.cells[Grid]) != 19 || len(r.cells[Host]) != 19 || len(r.cells[Tick]) < 10 || len(r.cells[Frame]) >= 10 {
		return nil
	}
	return t
}

var errBlank = errors.New("nothing to read")

func (t *table) read(line string, r *row) error {
	cells := t.Split(line)
	filled := sheet.Filled(cells)
	t.width = len(cells)
	if filled == 0 || t.IsComment(line) {
		return errBlank
	}
	if len(cells) < t.needed || filled > len(t.columns) {
		return fmt.Errorf("it has %d cells where the header has %d", len(cells), len(t.columns))
	}
	for i, c := range t.columns[:min(len(t.columns), len(cells))] {
		if c != unread {
			r.cells[c] = cells[i]
		}
	}
	last := t.lastNumber()
	if last < len(cells) && cells[last] > "9" && columnOf(cells[last]) == t.columns[last] {
		return errBlank // The header again, as on each page of a print-out.
	}
	return nil
}

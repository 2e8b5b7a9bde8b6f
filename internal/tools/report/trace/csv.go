package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/core/record"
)

// A table is the layout of a CSV file.
type table struct {
	separator byte
	columns   []Column // by position, up to the last one named
	needed    int      // a row may leave out the cells from here on
	cells     []string
}

// split goes line by line, unlike encoding/csv, so that a stray quote cannot
// swallow the rest of the file.
func (t *table) split(line string) []string {
	// A spreadsheet that expected another separator saves each line as one quoted cell.
	inner := strings.TrimRight(line, ",;\t")
	oneCell := len(inner) > 2 && inner[0] == '"' && strings.IndexByte(inner[1:], '"') == len(inner)-2
	if oneCell && len(t.columns) != 1 {
		line = inner[1 : len(inner)-1]
	}
	t.cells = t.cells[:0]
	for start, quoted, i := 0, false, 0; i <= len(line); i++ {
		if i < len(line) && (quoted || line[i] != t.separator) {
			quoted = quoted != (line[i] == '"')
			continue
		}
		cell := strings.TrimSpace(line[start:i])
		if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = strings.TrimSpace(strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`))
		}
		start = i + 1
		if cell != "" || t.separator != ' ' {
			t.cells = append(t.cells, cell)
		}
	}
	return t.cells
}

// findHeader returns the table that line is the header of, or nil.
func findHeader(line string) (best *table, err error) {
	most := 0
	for _, separator := range []byte(",;\t| ") {
		t := &table{separator: separator}
		names := t.split(line)
		known, twice := t.name(names)
		// A title may well hold a word such as "frame".
		alone := known == 1 && separator != ' ' && strings.Contains(names[t.lastRead()], "_")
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
		if c != unread || slices.Contains(ours, name) {
			t.needed = i + 1
		}
		t.columns = append(t.columns, c)
	}
	for i := len(names) - 1; i >= 0 && names[i] == ""; i-- {
		t.columns = t.columns[:i]
	}
	return known, err
}

// lastRead returns the position of the last column that is read.
func (t *table) lastRead() (last int) {
	for i, c := range t.columns {
		if c != unread {
			last = i
		}
	}
	return last
}

// headless returns the table for a line that has exactly fgtime's own columns, or nil.
// Records that were sent by UDP have no header.
func headless(line string) *table {
	t := &table{separator: ','}
	_, _ = t.name(record.Fields()) // It fails only for a repeated name.
	t.needed = t.lastRead() + 1 // The first release had fewer columns.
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
	cells := t.split(line)
	filled := len(cells)
	for filled > 0 && cells[filled-1] == "" {
		filled--
	}
	if filled == 0 {
		return errBlank
	}
	if len(cells) < t.needed || filled > len(t.columns) {
		return fmt.Errorf("it has %d cells where the header has %d", len(cells), len(t.columns))
	}
	for i, c := range t.columns[:t.needed] {
		if c != unread {
			r.cells[c] = cells[i]
		}
	}
	if last := t.lastRead(); cells[last] > "9" && columnOf(cells[last]) == t.columns[last] {
		return errBlank // The header again, as on each page of a print-out.
	}
	return nil
}

package trace

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
)

// headRows is how many rows are read ahead, to see how the file spells numbers.
const headRows = 256

// A Reader gives a trace's records in the order of the file, in fixed memory. It
// leaves out what it cannot read, and says so in [Reader.Warnings].
type Reader struct {
	rows    *rows
	mark    byte
	anchor  Column // a row without this column is a total or a remark, not a record
	head    []Record
	given   int
	columns [numColumns]column
	row     row
}

// A column is what has been seen of a Column so far.
type column struct {
	Precision
	bad, empty tally
	last       int64
}

// Precision is the evidence of rounding in a column, over the records read so far.
type Precision struct {
	// Step is the greatest power of ten that divides every value, or 0 if there was none.
	Step int64
	// Digits is the most significant digits that a value in scientific notation
	// had, and Longest the most that such a value needed. Seconds are not counted.
	Digits, Longest int
	bits            int64
}

// Shortened reports whether scientific notation may have cut off digits.
func (p Precision) Shortened() bool { return p.Digits < p.Longest }

// Resolution returns how far a large value may be from the true one, going by its
// last digits. It sees values that have been through a float64 too.
func (p Precision) Resolution() int64 {
	const float64Step = 256 // at today's date in nanoseconds
	if p.bits%float64Step == 0 {
		return max(p.Step, float64Step)
	}
	return p.Step
}

// newReader fails if there is no record.
func newReader(rows *rows) (*Reader, error) {
	head := make([]row, 0, headRows)
	for len(head) < headRows {
		var next row
		if err := rows.next(&next); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		head = append(head, next)
	}
	r := &Reader{rows: rows}
	r.learn(head)
	for i := range head {
		var rec Record
		if r.convert(&head[i], &rec) {
			r.head = append(r.head, rec)
		}
	}
	if len(r.head) > 0 {
		return r, nil
	}
	if warnings := r.Warnings(); len(warnings) > 0 {
		return nil, errors.New("no frame record: " + warnings[0])
	}
	return nil, errors.New("no frame record")
}

func (r *Reader) learn(head []row) {
	var marks sheet.Marks
	r.anchor = unread
	for i := range head {
		for c, cell := range head[i].cells[:numColumns] {
			marks.Add(cell)
			if cell != "" && Column(c) <= Steady {
				r.anchor = min(r.anchor, Column(c))
			}
		}
	}
	r.mark = marks.Decimal()
	if r.rows.table == nil {
		r.mark = '.'
	}
	// lostMark compares each value with the one before it. Give it a sound value to compare the first with.
	for i := range head {
		if v, _, err := parseCell(head[i].cells[Steady], Steady, r.mark); err == nil && v%1e9 != 0 {
			r.columns[Steady].last = v
			break
		}
	}
}

// Head returns the first records, which Next gives too.
func (r *Reader) Head() []Record { return r.head }

// Next reads a record. It returns io.EOF after the last.
func (r *Reader) Next(rec *Record) error {
	if r.given < len(r.head) {
		*rec = r.head[r.given]
		r.given++
		return nil
	}
	for {
		if err := r.rows.next(&r.row); err != nil || r.convert(&r.row, rec) {
			return err
		}
	}
}

var (
	errNoField  = errors.New("it has no field of a frame record")
	errEmpty    = errors.New("it is empty")
	errLostMark = errors.New("far too large, as if it had lost its decimal point")
)

func (r *Reader) convert(from *row, rec *Record) bool {
	*rec = Record{Line: from.line, Sync: strings.ToLower(r.text(from, syncState)), Member: r.text(from, member)}
	if r.anchor != unread {
		if err := r.cell(from, r.anchor, rec); err != nil {
			r.rows.skipped.add(from.line, fmt.Errorf("its %s: %w", r.anchor, err))
			return false
		}
	}
	for c := range numColumns {
		if c == r.anchor {
			continue
		}
		if err := r.cell(from, c, rec); errors.Is(err, errEmpty) {
			r.columns[c].empty.add(from.line, err)
		} else if err != nil {
			r.columns[c].bad.add(from.line, err)
		}
	}
	if rec.has == 0 {
		r.rows.skipped.add(from.line, errNoField)
	}
	return rec.has != 0
}

// text returns a cell of text, without the apostrophe that guards it in CSV.
func (r *Reader) text(from *row, c Column) string {
	if r.rows.table == nil {
		return from.cells[c]
	}
	return strings.TrimPrefix(from.cells[c], "'")
}

func (r *Reader) cell(from *row, c Column, rec *Record) error {
	text, seen := from.cells[c], &r.columns[c]
	if text == "" {
		return errEmpty
	}
	if c.isFlag() {
		if v, ok := parseFlag(text); ok {
			rec.set(c, v)
			seen.Step = 1
			return nil
		}
	}
	v, n, err := parseCell(text, c, r.mark)
	if err == nil && r.lostMark(c, v, rec) {
		err = errLostMark
	}
	if err != nil {
		return fmt.Errorf("%.40q is %w", text, err)
	}
	rec.set(c, v)
	seen.last = v
	if written, needed := n.Scientific(); !c.inBillionths() && v != 0 {
		seen.Digits, seen.Longest = max(seen.Digits, written), max(seen.Longest, needed)
	}
	seen.bits |= v
	if seen.Step == 0 {
		seen.Step = 1e18
	}
	for v%seen.Step != 0 {
		seen.Step /= 10
	}
	return nil
}

// lostMark catches a spreadsheet that expected decimal commas, and so took 1.025 for 1025.
func (r *Reader) lostMark(c Column, v int64, rec *Record) bool {
	const second = 1e9
	if !c.inBillionths() || c == Speed || r.rows.table == nil || v < 1000*second || v%second != 0 {
		return false
	}
	if c == Dt {
		return rec.Has(Steps) && rec.Get(Steps) < v/second // No model rate is under 1 Hz.
	}
	return r.columns[c].last > 0 && v/500 > r.columns[c].last
}

// Precision returns what the records so far show of a column.
func (r *Reader) Precision(c Column) Precision { return r.columns[c].Precision }

// Warnings says what has been left out so far, and why.
func (r *Reader) Warnings() (warnings []string) {
	for c := range numColumns {
		seen := &r.columns[c]
		if seen.bad.count > 0 {
			warnings = append(warnings, seen.bad.describe("the "+c.String()+" of ", "values of "+c.String()))
		}
		if seen.empty.count > 0 && seen.Step != 0 {
			warnings = append(warnings, seen.empty.describe("the "+c.String()+" of ", "values of "+c.String()))
		}
	}
	return r.rows.warnings(warnings)
}

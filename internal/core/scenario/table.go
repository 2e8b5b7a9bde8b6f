package scenario

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/props"
)

const (
	// MaxColumns is how many signals one table can feed.
	MaxColumns = 4096
	// markRows is how many rows at least are looked at to see how a table spells numbers.
	markRows = 1000
	// mostWords is how many different texts of a column are checked before the first step.
	mostWords = 64
)

// Variables returns the paths of an FMU's variable, for each FMU that has one of that name. An array has several.
type Variables func(name string) [][]string

// A table is a CSV file of inputs. It keeps no rows: each [rowReader] reads them anew.
type table struct {
	name string
	data io.ReaderAt

	layout     sheet.Layout
	header     []string
	headerLine int
	timeAt     int
	mark       byte
	// widths has the number of signals that each cell of a row feeds, and columns has those signals in order.
	widths  []int
	columns []*column
}

// A column is one signal's part of a table.
type column struct {
	use
	// These cells stand for all of the column's, when it is checked against the signal's type and range.
	first, least, greatest, fraction sample
	words                            []sample
}

type sample struct {
	cell
	line int
}

type row struct {
	time  float64
	line  int
	cells []cell
}

// openTable reads the whole table once, so that any mistake in it is found before the first step.
func openTable(name string, data io.ReaderAt, variables Variables) (*table, error) {
	t := &table{name: name, data: data}
	for _, stage := range []func() error{t.findHeader, func() error { return t.nameColumns(variables) }, t.findMark} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	r, err := t.rows()
	for count := 0; err == nil; count++ {
		var next row
		if next, err = r.next(); errors.Is(err, io.EOF) && count > 0 {
			return t, nil
		}
		for i, c := range next.cells {
			t.columns[i].note(sample{c, next.line})
		}
	}
	if errors.Is(err, io.EOF) {
		err = t.errorf(t.headerLine, "there are no rows below the header")
	}
	return nil, err
}

func (t *table) place(line int) string { return fmt.Sprintf("%s:%d", t.name, line) }

func (t *table) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %w", t.place(line), fmt.Errorf(format, args...))
}

// findHeader looks for a line that has a time column and another. A title may well hold the word "time",
// so the header is the last such line above the first row.
func (t *table) findHeader() error {
	r, err := t.rows()
	if err != nil {
		return err
	}
	for range sheet.MaxPreamble + 2 {
		line, err := r.line()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if cells := t.layout.Split(line.Text); t.timeAt < len(cells) && t.header != nil {
			if time := parseCell(cells[t.timeAt], '.'); time.isNumber() {
				break
			}
		}
		t.tryHeader(line)
	}
	if t.header == nil {
		return fmt.Errorf("%s: none of its first %d lines is a header, with time (in seconds) and another column",
			t.name, sheet.MaxPreamble)
	}
	return nil
}

func (t *table) tryHeader(line sheet.Line) {
	for _, separator := range []byte(sheet.Separators) {
		// Spaces separate only in a line that has nothing else that could, and is no remark below a header.
		if separator == ' ' && (strings.ContainsAny(line.Text, ",;\t|") || t.header != nil && t.layout.IsComment(line.Text)) {
			return
		}
		layout := sheet.Layout{Separator: separator}
		// NumPy writes a header as a remark.
		cells := layout.Split(strings.TrimLeft(line.Text, "# "))
		timeAt := slices.IndexFunc(cells, isTimeName)
		if filled := sheet.Filled(cells); timeAt >= 0 && filled > 1 {
			t.header, t.headerLine, t.timeAt = slices.Clone(cells[:filled]), line.Number, timeAt
			t.layout = sheet.Layout{Separator: separator, Columns: filled, NumberFirst: timeAt == 0}
			return
		}
	}
}

func isTimeName(name string) bool {
	parts := sheet.Words(name)
	return len(parts) > 0 && parts[0] == "time" && (len(parts) == 1 || isSeconds(strings.Join(parts[1:], " ")))
}

func isSeconds(unit string) bool {
	return slices.Contains([]string{"s", "sec", "seconds"}, strings.Join(sheet.Words(unit), " "))
}

// nameColumns leaves out a column without a name, such as the row numbers that pandas writes.
func (t *table) nameColumns(variables Variables) error {
	t.widths = make([]int, len(t.header))
	for i, name := range t.header {
		if i == t.timeAt || name == "" {
			continue
		}
		paths, err := pathsOf(name, variables)
		if err != nil {
			return t.errorf(t.headerLine, "the column %.80q %w", name, err)
		}
		for _, path := range paths {
			t.columns = append(t.columns, &column{use: use{path: path, place: t.place(t.headerLine)}})
		}
		t.widths[i] = len(paths)
	}
	if n := len(t.columns); n == 0 || n > MaxColumns {
		return t.errorf(t.headerLine, "it names %d signals, and a table takes 1 to %d", n, MaxColumns)
	}
	return nil
}

func pathsOf(name string, variables Variables) ([]string, error) {
	switch found := variables(name); {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("is ambiguous: write %s or %s", found[0][0], found[1][0])
	case !strings.Contains(name, "/"):
		return nil, errors.New("is neither a path, which starts with /, nor a variable of an FMU")
	}
	path, err := props.Resolve("/", name)
	if err != nil {
		return nil, fmt.Errorf("is not a path: %w", err)
	}
	return []string{path}, nil
}

// findMark reads on until some number proves the decimal mark. Between commas it is a point, unless proved otherwise.
func (t *table) findMark() error {
	var marks sheet.Marks
	r, err := t.rows()
	for count := 0; err == nil; count++ {
		if count >= markRows && (marks.Decimal() != 0 || t.layout.Separator == ',') {
			break
		}
		var cells []string
		cells, _, err = r.cells()
		for _, text := range cells {
			marks.Add(text)
		}
	}
	if t.mark = marks.Decimal(); t.mark == 0 && t.layout.Separator == ',' {
		t.mark = '.'
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (c *column) note(s sample) {
	if c.first.line == 0 {
		c.first = s
	}
	if !s.isNumber() {
		if len(c.words) < mostWords && !slices.ContainsFunc(c.words, func(w sample) bool { return w.text == s.text }) {
			c.words = append(c.words, s)
		}
		return
	}
	x := s.value.Float()
	if c.least.line == 0 || x < c.least.value.Float() {
		c.least = s
	}
	if c.greatest.line == 0 || x > c.greatest.value.Float() {
		c.greatest = s
	}
	if c.fraction.line == 0 && x != math.Trunc(x) {
		c.fraction = s
	}
}

// verify checks each column against its signal.
func (t *table) verify() error {
	for _, c := range t.columns {
		if err := c.verifyWrite(); err != nil {
			return err
		}
		for _, s := range append([]sample{c.first, c.fraction, c.least, c.greatest}, c.words...) {
			if s.line == 0 {
				continue
			}
			if err := c.admit(s.cell); err != nil {
				return t.errorf(s.line, "%w", err)
			}
		}
	}
	return nil
}

package sheet

import (
	"strings"
	"unicode"
)

// Separators are those that may stand between cells. A run of spaces counts as one.
const Separators = ",;\t| "

// A Layout is how a file's lines are cut into cells.
type Layout struct {
	Separator byte
	// Columns is the number of cells in the header, or 0 while that is being looked for.
	Columns int

	cells []string
}

// Split returns a line's cells, which are valid until the next call. Unlike encoding/csv
// it takes one line at a time, so that a stray quote cannot swallow the rest of the file.
func (l *Layout) Split(line string) []string {
	// A spreadsheet that expected another separator saves each line as one quoted cell.
	inner := strings.TrimRight(line, ",;\t")
	oneCell := len(inner) > 2 && inner[0] == '"' && strings.IndexByte(inner[1:], '"') == len(inner)-2
	if oneCell && l.Columns != 1 && strings.IndexByte(inner, l.Separator) >= 0 {
		line = inner[1 : len(inner)-1]
	}
	l.cells = l.cells[:0]
	for start, quoted, i := 0, false, 0; i <= len(line); i++ {
		if i < len(line) && (quoted || line[i] != l.Separator) {
			quoted = quoted != (line[i] == '"')
			continue
		}
		cell := strings.TrimSpace(line[start:i])
		if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = strings.TrimSpace(strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`))
		}
		start = i + 1
		if cell != "" || l.Separator != ' ' {
			l.cells = append(l.cells, cell)
		}
	}
	return l.cells
}

// IsComment reports whether a line below the header is a remark or a row that was commented out. A whole
// row whose first cell merely starts with #, as a spreadsheet's #DIV/0! does, is neither.
func (l *Layout) IsComment(line string) bool {
	rest, hashed := strings.CutPrefix(strings.TrimSpace(line), "#")
	if !hashed {
		return false
	}
	if rest == "" || unicode.IsSpace(rune(rest[0])) || unicode.IsDigit(rune(rest[0])) {
		return true
	}
	cells := l.Split(line)
	return len(cells) < l.Columns || Filled(cells) < 2
}

// Filled returns the number of cells up to the last one that is not empty.
func Filled(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

// IsMissing reports whether a cell stands for no value: it is empty, a word such as NA, or a spreadsheet's error.
func IsMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "-", "na", "n/a", "n.a.", "nan", "-nan", "null", "none":
		return true
	}
	return cell[0] == '#'
}

// Words returns the words of a column's name in lower case, so that "Late (ns)" equals "late_ns".
func Words(name string) []string {
	isGap := func(r rune) bool { return strings.ContainsRune(" \t\u00a0\ufeff_-()[]#", r) }
	return strings.FieldsFunc(strings.ToLower(name), isGap)
}

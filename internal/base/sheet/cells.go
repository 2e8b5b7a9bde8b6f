package sheet

import (
	"slices"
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
	// NumberFirst says that the first column is known to hold numbers.
	NumberFirst bool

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

// IsComment reports whether a line below the header is a remark. A whole row is none, even if its first cell
// starts with #, as a name or a spreadsheet's #DIV/0! may. The exception is a # in front of a cell
// that must be a number, which can only mean that the row was commented out.
func (l *Layout) IsComment(line string) bool {
	rest, hashed := strings.CutPrefix(strings.TrimSpace(line), "#")
	if !hashed {
		return false
	}
	cells := l.Split(line)
	if len(cells) < l.Columns || !slices.ContainsFunc(cells[1:], isValue) {
		return true
	}
	if l.Separator == ' ' && cells[0] == "#" {
		return true
	}
	return l.NumberFirst && (unicode.IsSpace(rune(rest[0])) || unicode.IsDigit(rune(rest[0])))
}

// isValue tells a cell of a row from the words of a remark.
func isValue(cell string) bool {
	return cell != "" && (IsMissing(cell) || unicode.IsDigit(rune(cell[0])))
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

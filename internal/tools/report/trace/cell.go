package trace

import (
	"errors"
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
)

var errWhole = errors.New("not a whole number")

// parseCell reads a column's number. mark is the file's decimal mark, or 0 if that is unknown.
func parseCell(text string, c Column, mark byte) (int64, sheet.Number, error) {
	n, err := sheet.ParseNumber(text, mark, !c.inBillionths())
	if err != nil {
		return 0, n, err
	}
	if c.inBillionths() {
		v, _, err := n.Scaled(9)
		return v, n, err
	}
	v, exact, err := n.Scaled(0)
	// Scientific notation shows the noise of a float64: 1.2300000000000001e+02.
	if digits, _ := n.Scientific(); err == nil && !exact && digits < 16 {
		err = errWhole
	}
	return v, n, err
}

// parseFlag knows the words that spreadsheets write in the commoner languages.
func parseFlag(text string) (v int64, ok bool) {
	switch strings.ToLower(text) {
	case "false", "0", "no", "falsch", "faux", "falso", "onwaar":
		return 0, true
	case "true", "1", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return 1, true
	}
	return 0, false
}

package sheet

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// Reasons why a cell has no value. Each completes the sentence "the cell is ...".
var (
	ErrNumber    = errors.New("not a number")
	ErrRange     = errors.New("too large")
	ErrAmbiguous = errors.New("ambiguous, since nothing shows whether the mark is for decimals or for thousands")
)

// MaxValue is the year 2116 in nanoseconds. It keeps the difference of two values within an int64.
const MaxValue = math.MaxInt64 / 2

// A Number is digits x 10^exp. It is kept in decimal, as a float64 cannot hold an
// instant in nanoseconds.
type Number struct {
	negative   bool
	digits     uint64
	count      int // of significant digits as written
	exp        int
	scientific bool
}

// ParseNumber reads text in any locale's spelling. mark is the file's decimal mark,
// or 0 if unknown; whole says that the column holds no fractions.
func ParseNumber(text string, mark byte, whole bool) (n Number, err error) {
	if n.push(text, false) {
		return n, nil
	}
	n = Number{}
	text = strings.TrimPrefix(text, "'") // How a spreadsheet marks a number as text.
	if strings.HasPrefix(text, `="`) {
		text = strings.Trim(text[1:], `"`)
	}
	for _, sign := range [...][2]string{{"-"}, {"\u2212"}, {"+"}, {"(", ")"}, {"", "-"}} {
		if len(text) > 1 && strings.HasPrefix(text, sign[0]) && strings.HasSuffix(text, sign[1]) {
			text, n.negative = text[len(sign[0]):len(text)-len(sign[1])], sign[0] != "+"
			break
		}
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exp, err := strconv.ParseInt(text[i+1:], 10, 16)
		if err != nil {
			return n, ErrNumber
		}
		text, n.exp, n.scientific = text[:i], int(exp), true
	}
	point, err := decimalPoint(text, mark, whole, n.scientific)
	if err != nil {
		return n, err
	}
	integer, fraction := ungroup(text[:point], mark), text[min(point+1, len(text)):]
	if integer == "" && fraction == "" || integer != "" && !n.push(integer, false) ||
		fraction != "" && !n.push(fraction, true) {
		return n, ErrNumber
	}
	return n, nil
}

// push appends digits, and reports whether there were some and nothing else.
func (n *Number) push(digits string, fraction bool) bool {
	for _, c := range []byte(digits) {
		switch {
		case c < '0' || c > '9':
			return false
		case n.count < 19:
			n.digits = n.digits*10 + uint64(c-'0')
			if n.digits != 0 {
				n.count++
			}
			if fraction {
				n.exp--
			}
		case !fraction:
			n.exp++
		}
	}
	return digits != ""
}

// decimalPoint returns where text's decimal mark is, or its length if it has none.
func decimalPoint(text string, mark byte, whole, scientific bool) (int, error) {
	last := strings.LastIndexAny(text, ".,")
	switch {
	case last < 0, strings.IndexByte(text, text[last]) < last:
		return len(text), nil
	case scientific, !couldBeThousands(text, last), text[last] == mark:
		return last, nil
	case mark != 0, whole && !strings.HasSuffix(text, "000"):
		return len(text), nil
	}
	return 0, ErrAmbiguous
}

// couldBeThousands is true for 1.234, and false for 0.234, 1.23 and 1234.567.
func couldBeThousands(text string, mark int) bool {
	return mark >= 1 && mark <= 3 && len(text) == mark+4 && text[0] != '0'
}

// ungroup takes out marks that stand between groups of three digits. Anything else
// stays, for the caller to refuse.
func ungroup(text string, mark byte) string {
	i := strings.IndexFunc(text, func(r rune) bool { return r < '0' || r > '9' })
	if i < 1 || i > 3 || text[i] == mark {
		return text
	}
	for _, separator := range [...]string{",", ".", " ", "'", "\u2019", "\u00a0", "\u202f", "\xa0"} {
		if !strings.HasPrefix(text[i:], separator) {
			continue
		}
		groups := strings.Split(text, separator)
		for _, group := range groups[1:] {
			if len(group) != 3 {
				return text
			}
		}
		return strings.Join(groups, "")
	}
	return text
}

// Marks finds a file's decimal mark from the cells that prove it.
type Marks struct{ points, commas int }

// Add takes a cell, which need not be a number.
func (m *Marks) Add(text string) {
	text = strings.Trim(text, "+-\u2212()'=\"")
	last := strings.LastIndexAny(text, ".,")
	if last < 0 || strings.IndexByte(text, text[last]) < last {
		return
	}
	if _, err := ParseNumber(text, 0, false); err != nil {
		return
	}
	if text[last] == '.' {
		m.points++
	} else {
		m.commas++
	}
}

// Decimal returns the mark that most cells proved, or 0 if none did.
func (m *Marks) Decimal() byte {
	switch {
	case m.points > m.commas:
		return '.'
	case m.commas > 0:
		return ','
	}
	return 0
}

// Scientific returns the significant digits that a number in scientific notation was written
// with, and how many its whole part has. Both are 0 for any other number.
func (n Number) Scientific() (written, needed int) {
	if !n.scientific {
		return 0, 0
	}
	return n.count, n.count + n.exp
}

// Float returns the double that is nearest to n, or an infinity.
func (n Number) Float() float64 {
	var buf [48]byte
	text := strconv.AppendInt(append(strconv.AppendUint(buf[:0], n.digits, 10), 'e'), int64(n.exp), 10)
	x, _ := strconv.ParseFloat(string(text), 64) // Its only error is that of an infinity.
	if n.negative {
		return -x
	}
	return x
}

// Scaled returns n x 10^shift, rounded, and whether the result is exact.
func (n Number) Scaled(shift int) (v int64, exact bool, err error) {
	digits, exp := n.digits, n.exp+shift
	for ; exp > 0 && digits != 0; exp-- {
		if digits > MaxValue/10 {
			return 0, false, ErrRange
		}
		digits *= 10
	}
	exact = true
	var dropped uint64
	for ; exp < 0 && digits+dropped != 0; exp++ {
		digits, dropped = digits/10, digits%10
		exact = exact && dropped == 0
	}
	digits += dropped / 5
	if digits > MaxValue {
		return 0, false, ErrRange
	}
	if n.negative {
		return -int64(digits), exact, nil
	}
	return int64(digits), exact, nil
}

package steadyclock

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/base/units"
)

// These bounds keep tick arithmetic within 128 bits, and keep rates far enough
// apart that a float64 identifies one.
const (
	maxHz          = 100_000
	maxDenominator = 100_000
)

// A Rate is an exact frequency in hertz, from 0 to 100,000, with a denominator
// of at most 100,000. Equal rates compare equal with ==. The zero Rate is 0 Hz.
type Rate struct{ num, den int64 }

// Hz returns a whole rate. It is meant for constants and panics outside
// 0 to 100,000; check other input with [NewRate] or [ParseRate].
func Hz(n int64) Rate {
	r, err := NewRate(n, 1)
	if err != nil {
		panic("steadyclock.Hz: " + err.Error())
	}
	return r
}

// NewRate returns the rate num/den.
func NewRate(num, den int64) (Rate, error) {
	if den <= 0 {
		return Rate{}, errors.New("a rate's denominator must be positive")
	}
	return exactRate(big.NewRat(num, den))
}

// A rangeError is a [strconv.ErrRange], so that a caller with a narrower range can state its own.
type rangeError struct{}

func (rangeError) Error() string { return fmt.Sprintf("a rate must be from 0 to %d Hz", maxHz) }
func (rangeError) Unwrap() error { return strconv.ErrRange }

func exactRate(q *big.Rat) (Rate, error) {
	switch {
	case q.Sign() == 0:
		return Rate{}, nil
	case q.Sign() < 0 || q.Cmp(big.NewRat(maxHz, 1)) > 0:
		return Rate{}, rangeError{}
	case q.Denom().Cmp(big.NewInt(maxDenominator)) > 0:
		return Rate{}, errors.New("a rate is exact: give at most 5 decimals, or a fraction such as 60000/1001")
	}
	return Rate{q.Num().Int64(), q.Denom().Int64()}, nil
}

var fractionSyntax = regexp.MustCompile(`^(\d{1,18})\s*/\s*(\d{1,18})$`)

// ParseRate reads a whole number (120), a decimal (59.94) or a fraction
// (60000/1001). Leading zeros never mean octal. The error for a rate outside
// 0 to 100,000 wraps [strconv.ErrRange].
func ParseRate(s string) (Rate, error) {
	s = strings.TrimSpace(s)
	if m := fractionSyntax.FindStringSubmatch(s); m != nil {
		// 18 digits always fit.
		num, _ := strconv.ParseInt(m[1], 10, 64)
		den, _ := strconv.ParseInt(m[2], 10, 64)
		return NewRate(num, den)
	}
	hz, err := units.ParseDecimal(s) // Overflow gives an infinity, which exactRate refuses.
	if errors.Is(err, strconv.ErrSyntax) {
		return Rate{}, errors.New("not a rate such as 120, 59.94 or 60000/1001")
	}
	if r := NearestRate(hz); r.Float() == hz {
		return r, nil
	}
	return exactRate(new(big.Rat).SetFloat64(max(-1, min(hz, maxHz+1))))
}

// NearestRate returns a Rate as close to hz as the limits allow, and undoes
// [Rate.Float] exactly. NaN gives 0.
func NearestRate(hz float64) Rate {
	if !(hz > 0) {
		return Rate{}
	}
	// Convergents of the continued fraction are the best approximations.
	rest := new(big.Rat).SetFloat64(max(1.0/maxDenominator, min(hz, maxHz)))
	best, before := Rate{1, 0}, Rate{0, 1}
	for {
		whole := new(big.Int).Quo(rest.Num(), rest.Denom())
		if whole.Cmp(big.NewInt(maxHz)) > 0 {
			return best
		}
		a := whole.Int64()
		next := Rate{a*best.num + before.num, a*best.den + before.den}
		if next.den > maxDenominator {
			return best
		}
		best, before = next, best
		rest.Sub(rest, new(big.Rat).SetInt(whole))
		if rest.Sign() == 0 {
			return best
		}
		rest.Inv(rest)
	}
}

// Fraction returns the rate in lowest terms.
func (r Rate) Fraction() (num, den int64) { return r.num, max(r.den, 1) }

// IsZero reports whether the rate is 0 Hz.
func (r Rate) IsZero() bool { return r.num == 0 }

// Float returns the rate in hertz, for display and publishing.
func (r Rate) Float() float64 { return float64(r.num) / float64(max(r.den, 1)) }

// Seconds returns how long that many steps last. The rate must not be zero.
func (r Rate) Seconds(steps int64) float64 {
	return float64(steps) * float64(r.den) / float64(r.num)
}

// MarshalText returns the text of [Rate.String].
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads what [ParseRate] does.
func (r *Rate) UnmarshalText(text []byte) error {
	parsed, err := ParseRate(string(text))
	if err != nil {
		return fmt.Errorf("%.40q: %w", text, err)
	}
	*r = parsed
	return nil
}

// UnmarshalJSON takes a number as well as a string, since people write 120 without quotes.
func (r *Rate) UnmarshalJSON(data []byte) error {
	// Before Rate had a text form, encoding/json wrote it as {}.
	if string(data) == "null" || string(data) == "{}" {
		return nil
	}
	// Some encoders write a slash as \/.
	return r.UnmarshalText([]byte(strings.ReplaceAll(strings.Trim(string(data), `"`), `\/`, "/")))
}

// String returns the shortest exact spelling that [ParseRate] reads back.
func (r Rate) String() string {
	num, den := r.Fraction()
	if maxDenominator%den == 0 {
		return strconv.FormatFloat(r.Float(), 'f', -1, 64)
	}
	return fmt.Sprintf("%d/%d", num, den)
}

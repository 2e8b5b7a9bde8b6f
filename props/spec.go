package props

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/base/units"
)

// Access says who may write a declared property, and when.
type Access uint8

const (
	// Output is written by its owner alone.
	Output Access = iota
	// Live is a setting that may change at any time.
	Live
	// Startup is a setting that may change until [Tree.Seal].
	Startup
)

// String returns "output", "live" or "startup".
func (a Access) String() string { return [...]string{"output", "live", "startup"}[min(a, Startup)] }

// A Spec declares a property. Validation, flags and documentation all come from it.
type Spec struct {
	// Path holds [N] for the index of a list or a table.
	Path    string
	Access  Access
	Meaning string
	// Type is worked out from the handle's if it is [None].
	Type Type
	Unit string
	// Default is written as a user would. Empty means 0, false or no text.
	Default string
	// Min and Max bound a number, unless both are 0. For no upper bound, Max is math.Inf(1).
	Min, Max float64
	// Choices lists the words allowed. They match in any letter case.
	Choices []string
	// Parse, if set, replaces the checks above and returns what to store.
	Parse func(Value) (Value, error)
	// Aliases are other paths to the same property.
	Aliases []string
	// Flag names a command-line flag for a setting, and Metavar the flag's value.
	Flag, Metavar string
	// File marks a setting that names a file, which no output of the session may replace.
	File bool
}

// Range describes the values allowed, or is empty if any value of the type is.
func (s Spec) Range() string {
	if s.Min == 0 && s.Max == 0 {
		return strings.Join(s.Choices, ", ")
	}
	return Of(s.Min).String() + " to " + Of(s.Max).String()
}

// Check returns v as the setting would store it. Unlike [Value.As] it refuses
// junk, NaN, a fraction for a whole number and anything out of range.
func (s Spec) Check(v Value) (Value, error) {
	if s.Access == Output {
		return Value{}, fmt.Errorf("%w: it is an output", ErrReadOnly)
	}
	checked, err := s.convert(v)
	if err != nil {
		return Value{}, fmt.Errorf("refused \"%s\": %w", shorten(v.String(), 200), err)
	}
	return checked, nil
}

func (s Spec) convert(v Value) (Value, error) {
	text := strings.TrimSpace(v.String())
	switch {
	case s.Parse != nil:
		return s.Parse(v)
	case len(s.Choices) > 0:
		if i := slices.IndexFunc(s.Choices, func(c string) bool { return strings.EqualFold(c, text) }); i >= 0 {
			return Of(s.Choices[i]), nil
		}
		return Value{}, errors.New("not one of " + s.Range())
	case s.Type == String:
		return Of(text), nil
	case s.Type == Bool:
		switch strings.ToLower(text) {
		case "true", "1", "yes", "on":
			return Of(true), nil
		case "false", "0", "no", "off":
			return Of(false), nil
		}
		return Value{}, errors.New("not true or false")
	}
	return s.number(text)
}

func (s Spec) number(text string) (Value, error) {
	f, err := units.ParseDecimal(text)
	switch {
	case err != nil:
		return Value{}, errors.New("not a finite number")
	case (s.Min != 0 || s.Max != 0) && (f < s.Min || f > s.Max):
		return Value{}, errors.New(strings.TrimSpace("out of the range " + s.Range() + " " + s.Unit))
	case s.Type == Float && math.IsInf(float64(float32(f)), 0):
		return Value{}, errors.New("too large")
	case s.Type.real():
		return Of(f + 0).As(s.Type), nil // Adding 0 turns -0 into 0.
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		n = int64(f)
		if f != math.Trunc(f) {
			return Value{}, errors.New("not a whole number")
		} else if math.Abs(f) >= 1<<53 { // A float64 may have changed its last digits.
			return Value{}, errors.New("too large")
		}
	}
	if stored := Of(n).As(s.Type); stored.Int() == n {
		return stored, nil
	}
	return Value{}, errors.New("too large")
}

// admit returns the value to store when v is written to n, whose value is old.
func (n *Node) admit(old, v Value) (Value, error) {
	target := n.resolve()
	r, keeper := target.rules.Load(), target.keeper.Load()
	switch {
	case n.locked.Load(), target.locked.Load():
		return Value{}, ErrLocked
	case len(v.text) > MaxText:
		return Value{}, fmt.Errorf("the text is %w of %d bytes", ErrLimit, MaxText)
	case r == nil && keeper != nil:
		return (*keeper).Admit(v)
	case r == nil && old.typ == Unspecified:
		return v, nil
	case r == nil:
		return v.As(old.typ), nil
	}
	v, err := r.spec.Check(v)
	if err == nil && r.spec.Access == Startup && n.tree.sealed.Load() && v != n.Value() {
		return Value{}, errStartup
	}
	return v, err
}

var errStartup = fmt.Errorf("%w while running: it is read at start", ErrReadOnly)

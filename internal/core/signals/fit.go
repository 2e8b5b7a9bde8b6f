package signals

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// ExactBelow is where a double starts to round whole numbers.
const ExactBelow = 1 << 53

// Fit converts v to a type. Unlike [props.Value.As] it refuses junk, a fraction for a whole
// number, and any number but 0 or 1 for a bool. It only ever rounds to a real type.
func Fit(v props.Value, to props.Type) (props.Value, error) {
	switch {
	case v.Type() == to:
		return v, nil
	case to == props.String:
		return props.Of(v.String()), nil
	}
	number, ok := asNumber(v)
	fitted := number.As(to)
	if IsReal(to) {
		ok = ok && math.IsInf(fitted.Float(), 0) == math.IsInf(number.Float(), 0)
	} else {
		// The largest long rounds to 2^63 as a double, and so would pass for it.
		ok = ok && fitted.Float() == number.Float() && (!IsReal(number.Type()) || number.Float() < 1<<63)
	}
	if !ok {
		return props.Value{}, fmt.Errorf("refused %.80q: it does not fit a signal of type %v", v.String(), to)
	}
	return fitted, nil
}

// follow converts v for a signal that no model has given a type. Such a signal stays text, a bool or a number,
// as it was before. A number of another type widens it to a double, so that a start value of 0 does not cut 0.7.
func follow(v, old props.Value) (props.Value, error) {
	before := old.Type()
	if before == props.Unspecified && v.Type() == props.String {
		// Clients send text for a value without a type. A number from --prop must not turn into a string by that.
		if _, wasNumber := asNumber(old); wasNumber {
			return props.Untyped(v.String()), nil
		}
	}
	switch before {
	case v.Type(), props.None, props.Unspecified:
		return v, nil
	case props.Bool, props.String:
		return Fit(v, before)
	}
	if number, ok := asNumber(v); ok && number.Type() == props.Long && math.Abs(number.Float()) >= ExactBelow {
		return number, nil
	}
	return Fit(v, props.Double)
}

// asNumber reads text as a number or a bool, and returns any other value as it is.
func asNumber(v props.Value) (_ props.Value, ok bool) {
	if !IsText(v.Type()) {
		return v, true
	}
	text := strings.TrimSpace(v.String())
	if on := strings.EqualFold(text, "true"); on || strings.EqualFold(text, "false") {
		return props.Of(on), true
	}
	x, err := strconv.ParseFloat(text, 64)
	if math.Abs(x) >= ExactBelow {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return props.Of(n), true
		}
	}
	return props.Of(x), err == nil
}

// IsText reports whether a type holds text.
func IsText(t props.Type) bool { return t == props.String || t == props.Unspecified }

// IsReal reports whether a type holds fractions.
func IsReal(t props.Type) bool { return t == props.Float || t == props.Double }

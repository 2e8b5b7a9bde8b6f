package scenario

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// A cell is a value as a user wrote it. A signal that holds text takes the text, so that 007 stays 007.
type cell struct {
	text string
	// value is a number or a bool if the text is one. It is the zero Value for a number that is ambiguous.
	value props.Value
}

// parseCell reads text whose decimal mark is mark, or 0 if that is unknown.
func parseCell(text string, mark byte) cell {
	if on := strings.EqualFold(text, "true"); on || strings.EqualFold(text, "false") {
		return cell{text, props.Of(on)}
	}
	n, err := sheet.ParseNumber(text, mark, false)
	if errors.Is(err, sheet.ErrAmbiguous) {
		return cell{text: text}
	}
	x := n.Float()
	if err != nil || math.IsInf(x, 0) {
		return cell{text, props.Of(text)}
	}
	if math.Abs(x) >= signals.ExactBelow {
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
			return cell{text, props.Of(whole)}
		} else if _, err := strconv.ParseUint(text, 10, 64); err == nil {
			return cell{text, props.Of(text)} // Only an FMU's UInt64 can hold all its digits.
		}
	}
	return cell{text, props.Of(x)}
}

func (c cell) isNumber() bool { return c.value.Type() == props.Double || c.value.Type() == props.Long }

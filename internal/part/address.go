package part

import (
	"strings"

	"github.com/fgtime/fgtime/internal/link"
	"github.com/fgtime/fgtime/props"
)

// ParseAddress is the [props.Spec.Parse] of a [link.Address]. Empty means off.
func ParseAddress(v props.Value) (props.Value, error) { return parseOptional(v, link.Address) }

// ParseDestination is ParseAddress for a [link.Destination].
func ParseDestination(v props.Value) (props.Value, error) { return parseOptional(v, link.Destination) }

func parseOptional(v props.Value, parse func(string) (string, error)) (props.Value, error) {
	text := strings.TrimSpace(v.String())
	if text == "" {
		return props.Of(""), nil
	}
	addr, err := parse(text)
	return props.Of(addr), err
}

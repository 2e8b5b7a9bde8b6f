package feature

import (
	"strings"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/props"
)

// ParseAddress is the [props.Spec.Parse] of a [netio.Address]. Empty means off.
func ParseAddress(v props.Value) (props.Value, error) { return parseOptional(v, netio.Address) }

// ParseDestination is ParseAddress for a [netio.Destination].
func ParseDestination(v props.Value) (props.Value, error) { return parseOptional(v, netio.Destination) }

func parseOptional(v props.Value, parse func(string) (string, error)) (props.Value, error) {
	text := strings.TrimSpace(v.String())
	if text == "" {
		return props.Of(""), nil
	}
	addr, err := parse(text)
	return props.Of(addr), err
}

package channel

import (
	"net"
	"strings"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/props"
)

// Split returns the fields of an option, of which there is at least one.
func Split(text string) []string {
	fields := strings.Split(text, ",")
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	return fields
}

// Address joins a HOST and a PORT field into a [netio.Address], to send to or to bind.
func Address(host, port string, send bool) (string, error) {
	text := net.JoinHostPort(strings.Trim(host, "[]"), port)
	if send {
		return netio.Destination(text)
	}
	return netio.Address(text)
}

// Checker returns the [props.Spec.Parse] of a list of options. An empty item is off.
func Checker[T any](parse func(string) (T, error)) func(props.Value) (props.Value, error) {
	return func(v props.Value) (_ props.Value, err error) {
		text := strings.TrimSpace(v.String())
		if text != "" {
			_, err = parse(text)
		}
		return props.Of(text), err
	}
}

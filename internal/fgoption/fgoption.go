// Package fgoption reads the parts of FlightGear's comma-separated link options.
package fgoption

import (
	"errors"
	"net"
	"strings"

	"github.com/fgtime/fgtime/internal/link"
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

// Address joins a HOST and a PORT field into a [link.Address], to send to or to bind.
func Address(host, port string, send bool) (string, error) {
	addr, err := link.Address(net.JoinHostPort(strings.Trim(host, "[]"), port))
	if err == nil && send && strings.Trim(port, "0") == "" {
		err = errors.New("nothing can be sent to port 0")
	}
	return addr, err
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

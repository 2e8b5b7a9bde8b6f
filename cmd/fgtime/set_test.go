package main

import (
	"testing"

	"github.com/fgtime/fgtime/props"
)

func TestAWriteStuckIfThePropertyWentOnFromIt(t *testing.T) {
	number, text := props.Of[float64], props.Of[string]
	for name, c := range map[string]struct {
		before, sent, now props.Value
		want              bool
	}{
		"unchanged":       {number(9), number(1), number(9), false},
		"written again":   {number(9), number(9), number(9), true},
		"elapsed time":    {number(100), number(5), number(100.03), false},
		"set far ahead":   {number(100), number(500), number(100.03), false},
		"a climb":         {number(100), number(5000), number(5000.2), true},
		"a flag put back": {props.Of(true), props.Of(false), props.Of(true), false},
		"a date that runs": {text("2026-12-25T13:58:19"), text("2020-06-21T12:00:00"), text("2020-06-21T12:00:01"),
			true},
		"a computed text": {text("13:58:19"), text("12:00:00"), text("13:58:20"), false},
	} {
		if got := stuck(c.before, c.sent, c.now); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

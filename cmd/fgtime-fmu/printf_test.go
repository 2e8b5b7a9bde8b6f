package main

import (
	"math"
	"testing"
	"unsafe"
)

var word = []byte("mass\x00")

func TestSprintfFormatsAsCDoes(t *testing.T) {
	text, minusTwo := uintptr(unsafe.Pointer(&word[0])), uintptr(0xdead_0000_ffff_fffe)
	for _, c := range []struct {
		format string
		args   varargs
		want   string
	}{
		{"%s is %g at %d", varargs{[]uintptr{text, 7}, []float64{1.0 / 3}}, "mass is 0.333333 at 7"},
		{"%d %u", varargs{words: []uintptr{minusTwo, minusTwo}}, "-2 4294967294"},
		{"%#x %ld", varargs{words: []uintptr{255, 1 << 40}}, "0xff 1099511627776"},
		{"%-6s|%.2s|%*d|%c", varargs{words: []uintptr{text, text, 3, 5, 'x'}}, "mass  |ma|  5|x"},
		{"%.1lf then %i", varargs{words: []uintptr{uintptr(math.Float64bits(2.5)), 4}}, "2.5 then 4"},
		{"50% stall, 100%%, %n", varargs{words: []uintptr{1}}, "50% stall, 100%, %n"},
		{"too few: %s%d", varargs{}, "too few: 0"},
	} {
		if got := sprintf(c.format, &c.args); got != c.want {
			t.Errorf("%s gave %q, not %q", c.format, got, c.want)
		}
	}
}

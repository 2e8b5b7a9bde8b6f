package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// varargs are the arguments after a C format, as the registers and the stack held them.
type varargs struct {
	words []uintptr
	// reals is nil on a system that passes them among the words.
	reals []float64
}

func (a *varargs) word() (word uintptr) {
	if len(a.words) > 0 {
		word, a.words = a.words[0], a.words[1:]
	}
	return word
}

func (a *varargs) real() (x float64) {
	if len(a.reals) == 0 {
		return math.Float64frombits(uint64(a.word()))
	}
	x, a.reals = a.reals[0], a.reals[1:]
	return x
}

// conversion leaves out the space flag: in a message that is formatted already, "50% stall" is no string.
var conversion = regexp.MustCompile(`%([-+#0]*(?:\d{0,3}|\*))(\.(?:\d{0,3}|\*))?([hljzt]*)([diuxXocspeEfFgG%])`)

// sprintf formats a message of FMI 2's logger, which takes the arguments of C's printf.
func sprintf(format string, args *varargs) string {
	return conversion.ReplaceAllStringFunc(format, func(match string) string {
		parts := conversion.FindStringSubmatch(match)
		spec, wide, verb := "%"+parts[1]+parts[2], strings.ContainsAny(parts[3], "ljzt"), parts[4]
		for strings.Contains(spec, "*") {
			spec = strings.Replace(spec, "*", strconv.Itoa(int(int32(args.word()))), 1)
		}
		switch verb {
		case "%":
			return "%"
		case "s":
			return fmt.Sprintf(spec+"s", cText(args.word(), maxLogText))
		case "p":
			return fmt.Sprintf("%#x", args.word())
		case "e", "E", "f", "F", "g", "G":
			if parts[2] == "" {
				spec += ".6"
			}
			return fmt.Sprintf(spec+verb, args.real())
		}
		return formatInteger(spec, verb, wide, uint64(args.word()))
	})
}

// formatInteger ignores the upper half of a word that holds a C int, which is undefined.
func formatInteger(spec, verb string, wide bool, word uint64) string {
	signed := int64(word)
	if !wide {
		signed, word = int64(int32(word)), uint64(uint32(word))
	}
	switch verb {
	case "d", "i":
		return fmt.Sprintf(spec+"d", signed)
	case "u":
		return fmt.Sprintf(spec+"d", word)
	}
	return fmt.Sprintf(spec+verb, word)
}

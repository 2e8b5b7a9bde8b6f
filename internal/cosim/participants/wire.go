package participants

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// The protocol's version and limits.
const (
	version       = "1"
	maxLine       = 64 << 10
	maxProperties = 256 // each way
)

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// A join is a participant's first line.
type join struct {
	name     string
	period   int64
	late     stepper.Late
	get, set []string
}

func parseJoin(line string, rate steadyclock.Rate) (join, error) {
	j := join{period: 1}
	words := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
	if len(words) < 2 || words[0] != "join" {
		return j, fmt.Errorf("the first line must be like \"join %s name=NAME period=1\", not %.40q", version, line)
	}
	if words[1] != version {
		return j, fmt.Errorf("this fgtime speaks version %s of the protocol, not %.20q", version, words[1])
	}
	var seen []string
	for _, word := range words[2:] {
		key, value, _ := strings.Cut(word, "=")
		if slices.Contains(seen, key) {
			return j, fmt.Errorf("%s is given twice", key)
		}
		seen = append(seen, key)
		if err := j.option(key, value, rate); err != nil {
			return j, fmt.Errorf("%.80q: %w", word, err)
		}
	}
	if !nameSyntax.MatchString(j.name) {
		return j, errors.New("name= must have 1 to 64 letters, digits, dots, _ or -")
	}
	return j, nil
}

func (j *join) option(key, value string, rate steadyclock.Rate) (err error) {
	switch key {
	case "name":
		j.name = value
	case "period":
		j.period, err = stepper.ParsePeriod(value, rate)
	case "late":
		if j.late = stepper.Late(value); j.late != stepper.Go && j.late != stepper.Hold {
			err = errors.New("not go or hold")
		}
	case "get":
		j.get, err = parsePaths(value)
	case "set":
		j.set, err = parsePaths(value)
	default:
		err = errors.New("not name=, period=, late=, get= or set=")
	}
	return err
}

func parsePaths(list string) ([]string, error) {
	if list == "" {
		return nil, nil
	}
	paths := strings.Split(list, ",")
	if len(paths) > maxProperties {
		return nil, fmt.Errorf("over the limit of %d properties", maxProperties)
	}
	for i, path := range paths {
		var err error
		if paths[i], err = props.Resolve("/", path); err != nil {
			return nil, err
		}
		if paths[i] == "/" {
			return nil, fmt.Errorf("path %d is empty", i+1)
		}
	}
	return paths, nil
}

// parseDone reads the words after "done" into outputs, and returns the step.
func parseDone(words []string, outputs []props.Value) (int64, error) {
	if len(words) != 1+len(outputs) {
		return 0, fmt.Errorf("done takes the step and %d values, one for each path of set=, but has %d words after it",
			len(outputs), len(words))
	}
	step, err := strconv.ParseInt(words[0], 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a step number", words[0])
	}
	for i, word := range words[1:] {
		if outputs[i], err = parseValue(word); err != nil {
			return 0, fmt.Errorf("value %d of step %d: %w", i+1, step, err)
		}
	}
	return step, nil
}

func parseValue(word string) (props.Value, error) {
	switch {
	case word == "-":
		return props.Value{}, nil
	case strings.EqualFold(word, "true"), strings.EqualFold(word, "false"):
		return props.Of(strings.EqualFold(word, "true")), nil
	case word == "-nan": // C prints that.
		return props.Of(math.NaN()), nil
	case len(word) >= 2 && word[0] == '"' && word[len(word)-1] == '"':
		text, err := url.PathUnescape(word[1 : len(word)-1])
		if len(text) > props.MaxQuotaText {
			err = fmt.Errorf("the text is over the limit of %d bytes", props.MaxQuotaText)
		}
		return props.Of(text), err
	}
	x, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return props.Value{}, fmt.Errorf("%.40q is not a number, true, false, \"text\" or -", word)
	}
	// A number is a double, so that a first value of 0 does not fix a whole type,
	// unless a double would lose digits.
	if math.Abs(x) >= 1<<53 {
		if n, err := strconv.ParseInt(word, 10, 64); err == nil {
			return props.Of(n), nil
		}
	}
	return props.Of(x), nil
}

func appendValue(line []byte, v props.Value) []byte {
	if v.Type() == props.Unspecified {
		// It came from a flag or a file, where a number is text too.
		if typed, err := parseValue(v.String()); err == nil && typed.Type() != props.None &&
			typed.Type() != props.String {
			v = typed
		}
	}
	switch v.Type() {
	case props.Float, props.Double:
		return append(line, v.String()...)
	case props.String, props.Unspecified:
		return append(append(append(line, '"'), url.PathEscape(v.String())...), '"')
	default:
		return strconv.AppendInt(line, v.Int(), 10)
	}
}

func appendGrant(line []byte, g *stepper.Grant) []byte {
	line = strconv.AppendInt(append(line, "step "...), g.Step, 10)
	line = strconv.AppendFloat(append(line, ' '), g.Sim, 'f', -1, 64)
	line = strconv.AppendFloat(append(line, ' '), g.Dt, 'f', -1, 64)
	line = strconv.AppendInt(append(line, ' '), int64(g.Tick), 10)
	line = strconv.AppendInt(append(line, ' '), int64(g.Instant), 10)
	for _, v := range g.Inputs {
		line = appendValue(append(line, ' '), v)
	}
	return append(line, '\n')
}

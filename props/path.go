package props

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Limits of a tree.
const (
	MaxNodes = 200_000
	MaxDepth = 32
	// MaxPath and MaxText are in bytes.
	MaxPath = 512
	MaxText = 64 << 10
)

// Errors to test for with errors.Is.
var (
	ErrPath     = errors.New("not a property path")
	ErrNotFound = errors.New("no such property")
	ErrReadOnly = errors.New("read-only")
	// ErrLocked is for a node with write="n", where FlightGear fails silently.
	ErrLocked = errors.New("write-protected")
	ErrLimit  = errors.New("over the limit")
)

// An Error is a refusal that concerns one path.
type Error struct {
	Path string
	Err  error
	// Write is the position of the refused write in a call of [Tree.Apply].
	Write int
}

func (e *Error) Error() string { return shorten(e.Path, 120) + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// shorten makes a user's text fit on a line of an error message.
func shorten(s string, limit int) string {
	if len(s) > limit {
		s = strings.ToValidUTF8(s[:limit], "") + "..."
	}
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}

// A step is one name of a path, with its index.
type step struct {
	name  string
	index int
}

func (s step) String() string {
	if s.index == 0 {
		return s.name
	}
	return s.name + "[" + strconv.Itoa(s.index) + "]"
}

// Resolve returns path in the form that [Node.Path] gives: absolute, without
// "." and "..", and without [0]. A relative path starts at base.
func Resolve(base, path string) (string, error) {
	full := path
	if !strings.HasPrefix(path, "/") {
		full = base + "/" + path
	}
	steps, err := parsePath(full)
	if err != nil {
		return "", &Error{Path: path, Err: err}
	}
	return joinSteps(steps), nil
}

func joinSteps(steps []step) string {
	var b strings.Builder
	for _, s := range steps {
		b.WriteByte('/')
		b.WriteString(s.String())
	}
	if b.Len() == 0 {
		return "/"
	}
	return b.String()
}

func parsePath(path string) ([]step, error) {
	// There is room for a base and a relative path, each at the limit.
	if len(path) > 2*MaxPath+1 {
		return nil, errLongPath
	}
	var steps []step
	for part := range strings.SplitSeq(path, "/") {
		switch part {
		case "", ".":
		case "..":
			if len(steps) == 0 {
				return nil, fmt.Errorf("%w: it goes above the root", ErrPath)
			}
			steps = steps[:len(steps)-1]
		default:
			s, err := parseStep(part)
			if err != nil {
				return nil, err
			}
			steps = append(steps, s)
		}
	}
	if len(steps) > MaxDepth {
		return nil, fmt.Errorf("%w: %w of %d levels", ErrPath, ErrLimit, MaxDepth)
	}
	if len(path) >= MaxPath && len(joinSteps(steps)) > MaxPath {
		return nil, errLongPath
	}
	return steps, nil
}

var errLongPath = fmt.Errorf("%w: %w of %d bytes", ErrPath, ErrLimit, MaxPath)

func parseStep(part string) (step, error) {
	name, rest, indexed := strings.Cut(part, "[")
	valid := name != ""
	for i, c := range []byte(name) {
		letter := c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_'
		valid = valid && (letter || i > 0 && (c >= '0' && c <= '9' || c == '-' || c == '.'))
	}
	if !valid {
		return step{}, fmt.Errorf(
			"%w: the name \"%s\" must start with a letter or _ and go on with letters, digits, _, - or dots",
			ErrPath, shorten(name, 40))
	}
	if !indexed {
		return step{name: name}, nil
	}
	digits, closed := strings.CutSuffix(rest, "]")
	index, err := strconv.ParseUint(digits, 10, 31)
	if !closed || err != nil {
		return step{}, fmt.Errorf("%w: the index of %s must be a whole number from 0 up, in brackets",
			ErrPath, shorten(name, 40))
	}
	return step{name, int(index)}, nil
}

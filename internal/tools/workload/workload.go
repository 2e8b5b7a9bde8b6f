// Package workload reads what `fgtime simulate` plays: a script of work times and
// property writes, or a frame-time capture from PresentMon or MangoHud.
package workload

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/conductor"
)

const (
	// maxLine is in bytes.
	maxLine = 64 << 10
	// maxWork is the longest time that one line may give.
	maxWork = 366 * 24 * time.Hour
)

// A Step is one line: a write if Write is set, and otherwise a frame's work.
type Step struct {
	Work time.Duration
	// Write is PATH=VALUE.
	Write string
}

// A Reader reads steps one at a time, in fixed memory.
type Reader struct {
	// App picks one application from a capture of several.
	App string
	// Warn is told of rows that are left out.
	Warn func(string)

	name    string
	lines   *bufio.Scanner
	line    int
	cutOff  bool // whether the last line had no end
	started bool
	capture *capture
}

// NewReader reads in, which errors call name.
func NewReader(in io.Reader, name string) *Reader {
	r := &Reader{name: name, Warn: func(string) {}, lines: bufio.NewScanner(files.NewTextReader(in))}
	r.lines.Buffer(nil, maxLine+1)
	r.lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		r.cutOff = advance > 0 && data[advance-1] != '\n'
		return advance, token, err
	})
	return r
}

// Place names the line last read.
func (r *Reader) Place() string { return fmt.Sprintf("%s: line %d", r.name, r.line) }

// Next returns the next step, or [io.EOF].
func (r *Reader) Next() (Step, error) {
	for {
		text, err := r.nextLine()
		if errors.Is(err, io.EOF) && r.capture != nil {
			return Step{}, r.capture.finish(r)
		} else if err != nil {
			return Step{}, err
		}
		first := !r.started
		r.started = true
		if r.capture != nil {
			if work, ok, err := r.capture.row(r, text); ok || err != nil {
				return Step{Work: work}, r.placed(err)
			}
			continue
		}
		step, err := scriptLine(text)
		if first && errors.Is(err, errNotNumber) {
			// It may be the start of a capture.
			err = r.placed(err) // before findHeader moves on to later lines
			if r.findHeader(text) {
				continue
			}
			return Step{}, fmt.Errorf("%w; nor is this a capture with a frame-time column", err)
		}
		if first && err == nil && r.App != "" {
			err = errors.New("--app is for a PresentMon capture, and this is a script")
		}
		return step, r.placed(err)
	}
}

func (r *Reader) placed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.Place(), err)
}

// nextLine skips blank lines, blank rows and comments.
func (r *Reader) nextLine() (string, error) {
	for r.lines.Scan() {
		r.line++
		if text := r.lines.Text(); strings.Trim(text, " \t,;\"\u00a0\x1a") != "" &&
			!strings.HasPrefix(strings.TrimSpace(text), "#") {
			return text, nil
		}
	}
	r.line++
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return "", r.placed(fmt.Errorf("longer than the limit of %d bytes", maxLine))
	case err != nil:
		return "", r.placed(err)
	}
	return "", io.EOF
}

var errNotNumber = errors.New("is not a number of milliseconds")

func scriptLine(text string) (Step, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "/") {
		// A value may hold a #, so only one after a space starts a comment.
		if comment := commentSyntax.FindStringIndex(text); comment != nil {
			text = text[:comment[0]]
		}
		path, value, ok := strings.Cut(text, "=")
		if !ok {
			return Step{}, fmt.Errorf("%.80q is not /path=value", text)
		}
		return Step{Write: strings.TrimSpace(path) + "=" + strings.TrimSpace(value)}, nil
	}
	text, _, _ = strings.Cut(text, "#")
	// A capture's header may start with such a word too, but has separators.
	if verb, _, _ := strings.Cut(text, " "); slices.Contains(conductor.Verbs, strings.ToLower(verb)) && !strings.ContainsAny(text, ",;") {
		return Step{Write: conductor.CommandPath + "=" + strings.TrimSpace(text)}, conductor.Check(text)
	}
	ms, err := number(text)
	if err != nil {
		return Step{}, fmt.Errorf("%w or /path=value", err)
	}
	work, err := workOf(ms)
	return Step{Work: work}, err
}

var commentSyntax = regexp.MustCompile(`\s#`)

func number(text string) (float64, error) {
	text = strings.Trim(strings.TrimSpace(text), `"`)
	x, err := units.ParseDecimal(text)
	if err != nil {
		return 0, fmt.Errorf("%.80q %w", text, errNotNumber)
	}
	return x, nil
}

func workOf(ms float64) (time.Duration, error) {
	if ms < 0 || ms > units.Millis(maxWork) {
		return 0, fmt.Errorf("%g ms is not from 0 to a year", ms)
	}
	return units.FromMillis(ms), nil
}

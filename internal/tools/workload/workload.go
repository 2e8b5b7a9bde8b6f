// Package workload reads what `fgtime simulate` plays: a script of work times and
// property writes, or a frame-time capture from PresentMon, CapFrameX or MangoHud.
package workload

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/sheet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/conductor"
)

// maxWork is the longest time that one line may give.
const maxWork = 366 * 24 * time.Hour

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
	in      io.Reader
	lines   *sheet.Lines // nil until the first step
	ahead   []sheet.Line // lines that were read ahead
	failure error        // what ended the reading ahead
	line    sheet.Line
	capture *capture
}

// NewReader reads in, which errors call name.
func NewReader(in io.Reader, name string) *Reader {
	return &Reader{name: name, in: in, Warn: func(string) {}}
}

// Place names the line last read.
func (r *Reader) Place() string { return fmt.Sprintf("%s: line %d", r.name, r.line.Number) }

// Next returns the next step, or [io.EOF].
func (r *Reader) Next() (Step, error) {
	if r.lines == nil {
		if err := r.start(); err != nil {
			return Step{}, err
		}
	}
	if r.capture != nil {
		work, err := r.capture.next(r)
		return Step{Work: work}, err
	}
	if err := r.nextScriptLine(); err != nil {
		return Step{}, err
	}
	step, err := scriptLine(r.line.Text)
	return step, r.placed(err)
}

// start tells a capture from a script. It reads ahead only if the first line does not look like a script's,
// because someone may be typing the script.
func (r *Reader) start() (err error) {
	r.lines, err = sheet.NewLines(r.in)
	if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	if err := r.nextScriptLine(); err != nil {
		return err
	}
	r.ahead = append(r.ahead, r.line)
	_, err = scriptLine(r.line.Text)
	// CapFrameX starts its logs with lines such as //GameName=game.exe.
	if err != nil || strings.HasPrefix(r.line.Text, "//") {
		r.capture = findCapture(r)
	}
	switch {
	case r.capture != nil:
		return nil
	case errors.Is(err, errNotNumber):
		return r.placed(fmt.Errorf("%w; nor is this a capture with a frame-time column", err))
	case err == nil && r.App != "":
		return r.placed(errors.New("--app is for a PresentMon capture, and this is a script"))
	}
	return nil
}

func (r *Reader) placed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", r.Place(), err)
}

// peek returns up to n of the lines to come.
func (r *Reader) peek(n int) []sheet.Line {
	for len(r.ahead) < n && r.failure == nil {
		line, err := r.lines.Next()
		switch {
		case errors.Is(err, io.EOF) && r.lines.Truncated:
			r.failure = fmt.Errorf("%s: the compressed data is cut short", r.name)
		case errors.Is(err, io.EOF):
			r.failure = err
		case err != nil:
			r.failure = fmt.Errorf("%s: line %d: %w", r.name, line.Number, err)
		case strings.Trim(line.Text, " \t,;|\"\u00a0") != "":
			r.ahead = append(r.ahead, line)
		}
	}
	return r.ahead[:min(n, len(r.ahead))]
}

// nextLine moves to the next line that is not blank.
func (r *Reader) nextLine() error {
	if len(r.peek(1)) == 0 {
		return r.failure
	}
	r.line, r.ahead = r.ahead[0], r.ahead[1:]
	return nil
}

// nextScriptLine skips comments too.
func (r *Reader) nextScriptLine() error {
	for {
		if err := r.nextLine(); err != nil || !strings.HasPrefix(strings.TrimSpace(r.line.Text), "#") {
			return err
		}
	}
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
	text = strings.Trim(strings.TrimSpace(text), `"`)
	// A capture's header may start with a command's word too, but has separators.
	verb, _, _ := strings.Cut(text, " ")
	if slices.Contains(conductor.Verbs, strings.ToLower(verb)) && !strings.ContainsAny(text, ",;") {
		return Step{Write: conductor.CommandPath + "=" + text}, conductor.Check(text)
	}
	ms, err := units.ParseDecimal(text)
	if err != nil {
		return Step{}, fmt.Errorf("%.80q %w or /path=value", text, errNotNumber)
	}
	work, err := workOf(ms)
	return Step{Work: work}, err
}

var commentSyntax = regexp.MustCompile(`\s#`)

func workOf(ms float64) (time.Duration, error) {
	if ms < 0 || ms > units.Millis(maxWork) {
		return 0, fmt.Errorf("%g ms is not from 0 to a year", ms)
	}
	return units.FromMillis(ms), nil
}

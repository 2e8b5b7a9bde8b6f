// Package sheet reads the lines, cells and numbers of CSV files as loggers and spreadsheets
// save them, in any locale. What the columns mean is left to its callers.
package sheet

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/fgtime/fgtime/internal/base/files"
)

// Limits of a file.
const (
	// MaxLine is in bytes.
	MaxLine = 64 << 10
	// MaxPreamble is how many lines may come before the header.
	MaxPreamble = 100
)

// ErrLong is the error for a line over [MaxLine]. Reading may go on with the next line.
var ErrLong = fmt.Errorf("longer than the limit of %d bytes", MaxLine)

// A Line is one line of a file, without its line end and the spaces around it.
type Line struct {
	Text string
	// Number counts from 1.
	Number int
	// Unended marks a last line without a line end, which a crash may have cut short.
	Unended bool
}

// Lines reads a text file, gzipped or not, in fixed memory.
type Lines struct {
	// Truncated is set once compressed data has ended too early.
	Truncated bool

	in     *bufio.Reader
	number int
	inLong bool // whether the rest of a line over the limit is still to be skipped
}

// NewLines starts reading in. It refuses a workbook.
func NewLines(in io.Reader) (*Lines, error) {
	raw := bufio.NewReader(in)
	in = raw
	// Two bytes tell these kinds apart, and someone who types the input may not have sent more.
	switch magic, _ := raw.Peek(2); string(magic) {
	case "\x1f\x8b":
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, err
		}
		in = unzipped
	case "PK", "\xd0\xcf":
		if magic, _ := raw.Peek(4); string(magic) == "PK\x03\x04" || string(magic) == "\xd0\xcf\x11\xe0" {
			return nil, errors.New("a workbook or a zip file: save the sheet as CSV")
		}
	}
	return &Lines{in: bufio.NewReaderSize(files.NewTextReader(in), MaxLine+1)}, nil
}

// Next returns the next line, or [io.EOF]. With any other error, the result has the number of the line at fault.
func (l *Lines) Next() (Line, error) {
	text, err := l.in.ReadSlice('\n')
	for l.inLong && (err == nil || errors.Is(err, bufio.ErrBufferFull)) {
		l.inLong = err != nil
		text, err = l.in.ReadSlice('\n')
	}
	if l.inLong {
		text = nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		l.Truncated, err = true, io.EOF
		l.in.Reset(strings.NewReader(""))
	}
	l.number++
	line := Line{Number: l.number, Unended: err != nil}
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		l.inLong = true
		return line, ErrLong
	case err != nil && (len(text) == 0 || !errors.Is(err, io.EOF)):
		return line, err
	}
	// After a power cut, a file system fills what was not written with zeros.
	line.Text = string(bytes.Trim(text, " \n\x00\x1a\ufeff"))
	return line, nil
}

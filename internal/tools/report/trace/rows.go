package trace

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

// Limits of a trace.
const (
	// maxLine is in bytes.
	maxLine = 64 << 10
	// maxPreamble is how many lines may come before the header or the first JSON record.
	maxPreamble = 100
)

var errLong = fmt.Errorf("it is longer than the limit of %d bytes", maxLine)

// rows cuts a file into rows of cells.
type rows struct {
	in      *bufio.Reader
	line    int
	ended   bool   // whether the last line read had its line end
	table   *table // nil for JSON Lines
	held    string // a first record, read while looking for a header
	skipped tally
	notes   []string
}

func openRows(in io.Reader) (*rows, error) {
	raw := bufio.NewReader(in)
	in = raw
	switch magic, _ := raw.Peek(4); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		var err error
		in, err = gzip.NewReader(raw)
		if err != nil {
			return nil, err
		}
	case string(magic) == "PK\x03\x04", string(magic) == "\xd0\xcf\x11\xe0":
		return nil, errors.New("a workbook or a zip file, not a trace: save the sheet as CSV")
	}
	r := &rows{in: bufio.NewReaderSize(files.NewTextReader(in), maxLine+1)}
	return r, r.start()
}

// start reads up to the first record.
func (r *rows) start() error {
	for blank := true; r.line <= maxPreamble; {
		line, err := r.readLine()
		switch {
		case errors.Is(err, io.EOF) && blank:
			return errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return errNotATrace
		case err != nil:
			return fmt.Errorf("line %d: %w", max(r.line, 1), err)
		case strings.HasPrefix(line, "{"):
			r.held = line
			return nil
		case strings.HasPrefix(line, "[{"), line == "[":
			return errors.New("a JSON array, not one record a line: convert it with jq -c '.[]'")
		}
		blank = blank && line == ""
		r.table, err = findHeader(line)
		if err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		} else if r.table != nil {
			return nil
		}
		r.table = headless(line)
		if r.table != nil {
			r.held, r.notes = line, append(r.notes,
				"there is no header, so the columns are taken in the order in which fgtime writes them")
			return nil
		}
	}
	return errNotATrace
}

var errNotATrace = fmt.Errorf(
	"not a trace: no JSON record, and no header with columns such as frame and late_ns, within %d lines", maxPreamble+1)

func (r *rows) readLine() (string, error) {
	line, err := r.in.ReadSlice('\n')
	if errors.Is(err, io.ErrUnexpectedEOF) {
		r.notes, err = append(r.notes, "the compressed data is cut short"), io.EOF
		r.in.Reset(strings.NewReader(""))
	}
	if len(line) == 0 {
		return "", err
	}
	r.line++
	r.ended = err == nil
	if errors.Is(err, bufio.ErrBufferFull) {
		return "", errLong
	} else if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	// After a power cut, a file system fills what was not written with zeros.
	return string(bytes.Trim(line, " \n\x00\x1a\ufeff")), nil
}

// next returns io.EOF after the last row.
func (r *rows) next(into *row) error {
	for {
		line := r.held
		var err error
		r.held = ""
		if line == "" {
			line, err = r.readLine()
		}
		*into = row{line: r.line}
		switch {
		case errors.Is(err, errLong):
			for more := bufio.ErrBufferFull; errors.Is(more, bufio.ErrBufferFull); {
				_, more = r.in.ReadSlice('\n')
			}
		case err != nil:
			return err
		case strings.TrimSpace(line) == "", line[0] == '#':
			continue
		case r.table == nil:
			err = readJSON(line, into)
		default:
			err = r.table.read(line, into)
		}
		switch {
		case err == nil:
			if t := r.table; t != nil && !r.ended && len(t.cells) == t.lastRead()+1 &&
				!t.columns[t.lastRead()].isFlag() {
				r.notes = append(r.notes,
					fmt.Sprintf("line %d has no line end: if the file was cut there, its %s is wrong",
						r.line, t.columns[t.lastRead()]))
			}
			return nil
		case errors.Is(err, errBlank):
		case !r.ended && !errors.Is(err, errLong):
			r.notes = append(r.notes, fmt.Sprintf("the trace is cut short in line %d, which is left out", r.line))
		default:
			r.skipped.add(r.line, err)
		}
	}
}

// A tally counts faults of one kind, and keeps the first.
type tally struct {
	count, line int
	reason      error
}

func (t *tally) add(line int, reason error) {
	t.count++
	if t.count == 1 || line < t.line {
		t.line, t.reason = line, reason
	}
}

func (t *tally) describe(one, many string) string {
	if t.count == 1 {
		return fmt.Sprintf("%sline %d is left out: %v", one, t.line, t.reason)
	}
	return fmt.Sprintf("%d %s are left out, the first at line %d: %v", t.count, many, t.line, t.reason)
}

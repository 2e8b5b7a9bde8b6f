package scenario

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/sheet"
)

// A rowReader goes through a table from its start, in fixed memory.
type rowReader struct {
	*table
	lines    *sheet.Lines
	splitter sheet.Layout
	// last is the row before, whose line is 0 if there is none.
	last row
}

func (t *table) rows() (*rowReader, error) {
	lines, err := sheet.NewLines(io.NewSectionReader(t.data, 0, math.MaxInt64))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.name, err)
	}
	layout := sheet.Layout{Separator: t.layout.Separator, Columns: t.layout.Columns, NumberFirst: t.layout.NumberFirst}
	return &rowReader{table: t, lines: lines, splitter: layout}, nil
}

// line returns the next line, or [io.EOF].
func (r *rowReader) line() (sheet.Line, error) {
	line, err := r.lines.Next()
	switch {
	case r.lines.Truncated:
		return line, r.errorf(line.Number, "the compressed file is cut short")
	case err != nil && !errors.Is(err, io.EOF):
		return line, r.errorf(line.Number, "%w", err)
	}
	return line, err
}

// cells returns those of the next row. It passes over blank rows, remarks, a row of units and the header again.
func (r *rowReader) cells() (cells []string, number int, err error) {
	for {
		line, err := r.line()
		if err != nil {
			return nil, 0, err
		}
		if line.Number <= r.headerLine || r.splitter.IsComment(line.Text) {
			continue
		}
		cells = r.splitter.Split(line.Text)
		filled := sheet.Filled(cells)
		switch {
		case filled == 0, slices.Equal(cells[:filled], r.header):
		case len(cells) < len(r.header) || filled > len(r.header):
			return nil, 0, r.errorf(line.Number, "it has %d cells, where the header has %d", len(cells), len(r.header))
		case line.Number == r.headerLine+1 && isSeconds(cells[r.timeAt]):
		default:
			return cells, line.Number, nil
		}
	}
}

// next returns the next row, or [io.EOF].
func (r *rowReader) next() (row, error) {
	texts, line, err := r.cells()
	if err != nil {
		return row{}, err
	}
	next := row{line: line, cells: make([]cell, 0, len(r.columns))}
	if next.time, err = r.time(texts[r.timeAt]); err != nil {
		return row{}, r.errorf(line, "the time %.80q %w", texts[r.timeAt], err)
	}
	for i, width := range r.widths {
		if width == 1 {
			next.cells = append(next.cells, parseCell(texts[i], r.mark))
		} else if width > 1 {
			// FMI's tools write an array in one cell, with spaces.
			items := strings.Fields(texts[i])
			if len(items) != width {
				return row{}, r.errorf(line, "the array %.80s has %d values, and the cell %d", r.header[i], width, len(items))
			}
			for _, item := range items {
				next.cells = append(next.cells, parseCell(item, r.mark))
			}
		}
	}
	r.last = next
	return next, nil
}

func (r *rowReader) time(text string) (float64, error) {
	n, err := sheet.ParseNumber(text, r.mark, false)
	switch sec := n.Float(); {
	case err != nil:
		return 0, fmt.Errorf("is %w", err)
	case math.Abs(sec) > maxSec:
		return 0, fmt.Errorf("is over the limit of %.0f s: a table counts sim time from 0", maxSec)
	case r.last.line != 0 && sec < r.last.time:
		return 0, fmt.Errorf("is before that of line %d: sort the rows by time", r.last.line)
	default:
		return sec, nil
	}
}

package ticfile

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/fgtime/fgtime/lockstep"
)

// DumpFormats are what [File.Dump] can write.
func DumpFormats() []string { return []string{"text", "csv", "jsonl"} }

// A column of a dump. No value needs escaping: all are numbers or our own words.
type column struct {
	name   string
	width  int
	quoted bool
	value  func(r *lockstep.Record, player int) any
}

func (f *File) columns() []column {
	type record = lockstep.Record
	columns := []column{
		{"tic", 7, false, func(r *record, _ int) any { return r.Gametic }},
		{"player", 6, false, func(_ *record, player int) any { return player + 1 }},
	}
	if f.Demo == nil {
		columns = append(columns, column{
			"checksum", 16, true, func(r *record, _ int) any { return fmt.Sprintf("%016x", r.Checksum) },
		})
	}
	if !f.HasDoomCommands() {
		return append(columns, column{
			"command", 0, true, func(r *record, player int) any { return fmt.Sprintf("%x", r.Commands[player]) },
		})
	}
	return append(columns,
		column{"forward", 7, false, func(r *record, player int) any { return decode(r.Commands[player]).Forward }},
		column{"side", 4, false, func(r *record, player int) any { return decode(r.Commands[player]).Side }},
		column{"turn", 6, false, func(r *record, player int) any { return decode(r.Commands[player]).Turn }},
		column{"chat", 4, false, func(r *record, player int) any { return decode(r.Commands[player]).Chat }},
		column{
			"buttons", 7, false, func(r *record, player int) any { return byte(decode(r.Commands[player]).Buttons) },
		},
		column{"actions", 0, true, func(r *record, player int) any { return decode(r.Commands[player]).Buttons }},
	)
}

// Dump writes one row for each command. The rows before any damage are written too.
func (f *File) Dump(out io.Writer, format string) error {
	w, columns := bufio.NewWriter(out), f.columns()
	cells := make([]string, len(columns))
	row := func(value func(column) any) error {
		for i, c := range columns {
			cells[i] = c.cell(format, value(c))
		}
		var err error
		switch format {
		case "csv":
			_, err = fmt.Fprintln(w, strings.Join(cells, ","))
		case "jsonl":
			_, err = fmt.Fprintf(w, "{%s}\n", strings.Join(cells, ","))
		default:
			_, err = fmt.Fprintln(w, strings.TrimRight(strings.Join(cells, " "), " "))
		}
		return err
	}
	if format != "jsonl" {
		_ = row(func(c column) any { return c.name }) // Flush returns any error.
	}
	err := f.each(func(r lockstep.Record) (err error) {
		for player, command := range r.Commands {
			if command != nil {
				err = row(func(c column) any { return c.value(&r, player) })
			}
		}
		return err
	})
	if failed := w.Flush(); failed != nil {
		return failed
	}
	return err
}

func (c column) cell(format string, value any) string {
	switch {
	case format == "csv":
		return fmt.Sprint(value)
	case format == "jsonl" && c.quoted:
		return fmt.Sprintf(`"%s":"%v"`, c.name, value)
	case format == "jsonl":
		return fmt.Sprintf(`"%s":%v`, c.name, value)
	}
	return fmt.Sprintf("%*v", c.width, value)
}

// Package catalog prints property declarations, for people, docs and programs.
package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/fgtime/fgtime/props"
)

// An Entry is one declaration as it is printed.
type Entry struct {
	Path    string   `json:"path"`
	Type    string   `json:"type"`
	Access  string   `json:"access"`
	Unit    string   `json:"unit,omitempty"`
	Default string   `json:"default,omitempty"`
	Range   string   `json:"range,omitempty"`
	Flag    string   `json:"flag,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	Meaning string   `json:"meaning"`
}

// Entries returns the declarations whose path holds filter, by directory.
func Entries(specs []props.Spec, filter string) []Entry {
	var entries []Entry
	for _, spec := range specs {
		if !strings.Contains(strings.ToLower(spec.Path+" "+strings.Join(spec.Aliases, " ")), strings.ToLower(filter)) {
			continue
		}
		e := Entry{
			Path: spec.Path, Type: spec.Type.String(), Access: spec.Access.String(), Unit: spec.Unit,
			Default: spec.Default, Range: spec.Range(), Aliases: spec.Aliases, Meaning: spec.Meaning,
		}
		if spec.Access != props.Output {
			e.Default = cmp.Or(e.Default, props.Value{}.As(spec.Type).String())
		}
		if spec.Flag != "" {
			e.Flag = "--" + spec.Flag
		}
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.directory(), b.directory()) })
	return entries
}

func (e Entry) directory() string { return e.Path[:strings.LastIndexByte(e.Path, '/')+1] }

func (e Entry) notes(code func(string) string) string {
	notes := e.Meaning
	if e.Flag != "" {
		notes += ". Flag " + code(e.Flag)
	}
	for _, alias := range e.Aliases {
		notes += ". Also " + code(alias)
	}
	return notes
}

// Text writes aligned columns.
func Text(out io.Writer, entries []Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PATH\tTYPE\tACCESS\tUNIT\tDEFAULT\tMEANING")
	for _, e := range entries {
		notes := e.notes(func(s string) string { return s })
		if e.Range != "" {
			notes += ". Takes " + e.Range
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			e.Path, e.Type, e.Access, cmp.Or(e.Unit, "-"), cmp.Or(e.Default, "-"), notes)
	}
	return table.Flush()
}

// JSON writes an array.
func JSON(out io.Writer, entries []Entry) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(entries)
}

// Markdown writes a table for each directory.
func Markdown(out io.Writer, entries []Entry) error {
	var page strings.Builder
	code := func(s string) string { return "`" + s + "`" }
	for i, e := range entries {
		if i == 0 || e.directory() != entries[i-1].directory() {
			fmt.Fprintf(&page, "\n### %s\n\n", code(e.directory()))
			page.WriteString(
				"| Name | Type | Access | Unit | Default | Range | Meaning |\n|---|---|---|---|---|---|---|\n")
		}
		for _, cell := range []string{
			code(e.Path[len(e.directory()):]), e.Type, e.Access, e.Unit, e.Default, e.Range, e.notes(code),
		} {
			fmt.Fprintf(&page, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		page.WriteString("|\n")
	}
	_, err := io.WriteString(out, page.String())
	return err
}

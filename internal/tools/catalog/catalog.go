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

// Text writes aligned columns.
func Text(out io.Writer, entries []Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PATH\tTYPE\tACCESS\tUNIT\tDEFAULT\tMEANING")
	for _, e := range entries {
		notes := e.Meaning
		if e.Flag != "" {
			notes += ". Flag " + e.Flag
		}
		for _, alias := range e.Aliases {
			notes += ". Also " + alias
		}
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

// Markdown writes a list for each directory. A setting with a flag leaves its meaning to that flag's help.
func Markdown(out io.Writer, entries []Entry) error {
	var page strings.Builder
	for i, e := range entries {
		if i == 0 || e.directory() != entries[i-1].directory() {
			fmt.Fprintf(&page, "\n### `%s`\n\n", e.directory())
		}
		notes := e.Meaning
		if e.Flag != "" {
			notes = "`" + e.Flag + "`"
		}
		for _, alias := range e.Aliases {
			notes += ". Also `" + alias + "`"
		}
		fmt.Fprintf(&page, "- `%s` (%s): %s\n", e.Path[len(e.directory()):], e.facts(), notes)
	}
	_, err := io.WriteString(out, page.String())
	return err
}

// facts sums up what an entry holds, as in "**live** double; Hz; 0 to 100000; default 60".
func (e Entry) facts() string {
	facts := []string{e.Type, e.Unit, e.Range}
	if e.Access != props.Output.String() {
		facts[0] = "**" + e.Access + "** " + e.Type
		if e.Default != "" {
			facts = append(facts, "default "+e.Default)
		}
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), "; ")
}

package fmu

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/cosim/fmu/archive"
	"github.com/fgtime/fgtime/props"
)

// Show writes a table of an FMU's variables and their paths. It takes [NAME=]FILE, and runs none of the FMU's code.
func Show(out io.Writer, text string) error {
	name, file := splitFile(text)
	a, err := archive.Open(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	defer a.Close()
	variables, err := layOut(a.Description, Root+"/"+name, func(string) props.Value { return props.Value{} })
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	libraries := cmp.Or(strings.Join(a.Platforms(), ", "), "no system")
	fmt.Fprintf(table, "%s: FMI %d, with libraries for %s\n", words.Printable(a.Model), a.FMI, words.Printable(libraries))
	fmt.Fprintf(table, "%s\n\n", times(a.Description))
	fmt.Fprintln(table, "property\ttype\tcausality\tset\tstart\tunit\tdescription")
	for _, v := range variables {
		for i, path := range v.paths {
			start := ""
			if len(v.Start) > 0 {
				start = v.start(i).String()
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", path, v.typeName(), words.Printable(v.Causality), v.when(),
				words.Printable(start), words.Printable(v.Unit.Name), words.Printable(v.described()))
			for _, alias := range v.aliases {
				fmt.Fprintf(table, "%s\t\t\t\t\t\tthe same as %s\n", alias[i], path)
			}
		}
	}
	return table.Flush()
}

// times says when the FMU starts and stops, and how it steps.
func times(d *archive.Description) string {
	stop, step := "no stop time", "any step size"
	if d.StopTime > d.StartTime {
		stop = fmt.Sprintf("default stop time %v s", d.StopTime)
	}
	if d.FixedStep() > 0 {
		step = fmt.Sprintf("fixed step %v s", d.FixedStep())
	}
	return fmt.Sprintf("start time %v s, %s, %s", d.StartTime, stop, step)
}

// described puts a name in another script in front of the description, since the path has nothing of it.
func (v *variable) described() string {
	if strings.ContainsFunc(v.Name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.TrimSuffix(v.Name+": "+v.Description, ": ")
	}
	return v.Description
}

// when says when the variable can be set.
func (v *variable) when() string {
	switch {
	case v.Live():
		return "live"
	case v.Settable():
		return "at start"
	}
	return "never"
}

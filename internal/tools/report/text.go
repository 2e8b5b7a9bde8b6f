package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
)

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i, s := range r.sections() {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintln(out, s.Title)
		for _, warning := range s.Warnings {
			fmt.Fprintf(out, "  %-9s %s\n", "WARNING", warning)
		}
		for _, b := range s.Blocks {
			for _, f := range b.Facts {
				fmt.Fprintf(out, "  %-9s %s\n", f.Label, f.Text)
			}
			for _, bar := range b.Bars {
				line := fmt.Sprintf("%12s%-20s %8d %8s  %s", "",
					bar.Label, bar.Frames, bar.Percent(), strings.Repeat("#", int(math.Ceil(bar.Share/4))))
				fmt.Fprintln(out, strings.TrimRight(line, " "))
			}
		}
	}
	return out.Flush()
}

// WriteJSON writes the report as one object.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}

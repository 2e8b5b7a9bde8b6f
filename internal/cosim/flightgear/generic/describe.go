package generic

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"text/tabwriter"
)

// Describe writes a table of each direction's fields, with byte offsets if they are binary.
func (d *Definition) Describe(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	gap := ""
	for _, out := range []bool{true, false} {
		if l, err := d.layout(out); err == nil {
			fmt.Fprintf(table, "%s%s: %s\n", gap, section(out), l.summary(out))
			l.describeChunks(table)
			gap = "\n"
		}
	}
	return table.Flush()
}

func (l *layout) summary(out bool) string {
	if !l.binary {
		return fmt.Sprintf("text, separated by %q and ended by %q", l.separator, l.lineEnd)
	}
	size, order := strconv.Itoa(l.length), "big-endian"
	if out {
		size = strconv.Itoa(l.packedSize())
	}
	for _, c := range l.chunks {
		if c.kind == kindString {
			size = "at least " + strconv.Itoa(l.packedSize())
		}
	}
	if l.order().Uint16([]byte{1, 0}) == 1 {
		order = "little-endian"
	}
	return fmt.Sprintf("binary, %s bytes, %s%s%s", size, order,
		[...]string{"", ", with its length as a footer", fmt.Sprintf(", with the footer %#08x", l.magic)}[l.footer],
		[...]string{"", ", wrapped in KISS", ", wrapped in STX and ETX"}[l.wrapper])
}

func (l *layout) describeChunks(w io.Writer) {
	heading := "FIELD"
	if l.binary {
		heading = "OFFSET"
	}
	fmt.Fprintln(w, heading+"\tTYPE\tPROPERTY\tNAME")
	offset, more := 0, ""
	for i, c := range l.chunks {
		at := strconv.Itoa(i + 1)
		if l.binary {
			at = strconv.Itoa(offset) + more
		}
		offset += c.kind.size()
		if c.kind == kindString {
			more = "+"
		}
		value := cmp.Or(c.path, "-")
		if c.constant != "" {
			value = strconv.Quote(c.constant)
		}
		if c.factor != 1 {
			value += fmt.Sprintf(" * %g", c.factor)
		}
		if c.offset != 0 {
			value += fmt.Sprintf(" + %g", c.offset)
		}
		name := strconv.Quote(c.name)
		fmt.Fprintf(w, "%s\t%v\t%s\t%s\n", at, c.kind, value, name[1:len(name)-1])
	}
}

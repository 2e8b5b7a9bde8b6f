package generic

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/generic/printf"
	"github.com/fgtime/fgtime/props"
)

func readLayout(top *element, out bool) *layout {
	n := top.one(section(out))
	if n == nil {
		return nil
	}
	e := top.element(n)
	l := &layout{
		separator: e.separator("var_separator"), lineEnd: e.separator("line_separator"),
		preamble: e.escaped("preamble"), postamble: e.escaped("postamble"),
		binary:    e.flag("binary_mode"),
		hostOrder: e.choice("byte_order", "network", "host") == 1,
		wrapper:   wrapper(e.choice("wrapper", "none", "kiss", "stxetx")),
	}
	e.word("binary_footer", l.readFooter)
	for _, n := range e.all("chunk") {
		if len(l.chunks) == maxChunks {
			e.fail(n, "over the limit of %d chunks", maxChunks)
			break
		}
		l.chunks = append(l.chunks, readChunk(e.element(n), l.binary, out))
	}
	l.length = l.packedSize()
	e.word("record_length", func(text string) error {
		length, err := strconv.Atoi(text)
		if l.binary && !out && (err != nil || length < l.bareLength() || length > maxRecord) {
			return fmt.Errorf("not a number of bytes from %d, which the chunks take, to %d", l.bareLength(), maxRecord)
		}
		if length < l.length {
			length += footerSize // It was counted as FlightGear counts, without the footer.
		}
		l.length = length
		return nil
	})
	e.finish()
	switch {
	case len(l.chunks) == 0:
		return nil
	case l.binary:
		l.preamble, l.postamble = "", ""
	case len(l.chunks) > 1 && l.separator == "":
		e.fail(n, "several chunks of text need a <var_separator>")
	}
	return l
}

func (l *layout) readFooter(text string) error {
	name, value, _ := strings.Cut(strings.ToLower(text), ",")
	magic, err := strconv.ParseUint(strings.TrimSpace(value), 0, 32)
	name = strings.TrimSpace(name)
	switch {
	case name == "none":
	case name == "length":
		l.footer = lengthFooter
	case name == "magic" && err == nil:
		l.footer, l.magic = magicFooter, uint32(magic)
	default:
		return errors.New("not none, length or magic,0x12345678")
	}
	return nil
}

func readChunk(e *element, binary, out bool) chunk {
	c := chunk{
		factor: e.number("factor", 1), offset: e.number("offset", 0),
		min: e.number("min", 0), max: e.number("max", 0), wrap: e.flag("wrap"), relative: e.flag("relative"),
	}
	e.word("name", func(text string) error { c.name = text; return nil })
	e.raw("const", func(text string) error { c.constant = text; return nil })
	e.word("node", func(text string) (err error) {
		c.path, err = props.Resolve("/", text)
		return errors.Unwrap(err)
	})
	if c.constant != "" {
		c.path = ""
	}
	typed := false
	e.word("type", func(text string) (err error) {
		typed = true
		c.kind, err = parseKind(text)
		if err != nil {
			e.warnings = append(e.warnings,
				fmt.Sprintf("%s: <type> %.60q is %v: it is read as int, as in FlightGear", e.place(e.node), text, err))
			c.kind = kindInt
		}
		return nil
	})
	c.format, _ = printf.Parse("%s") // By default, a value of any type is printed in full.
	e.raw("format", func(text string) (err error) {
		if !binary && out {
			err = c.readFormat(text, typed)
		}
		return err
	})
	if binary && !out && c.kind == kindString {
		e.fail(e.node, "a binary input cannot hold a string")
	}
	e.finish()
	return c
}

func (c *chunk) readFormat(text string, typed bool) (err error) {
	c.format, err = printf.Parse(unescape(text))
	if err != nil {
		return err
	}
	switch {
	case c.kind == kindString && c.format.Numeric():
		return errors.New("a string needs %s")
	case typed || c.format.Whole() || c.format.Literal():
	case c.format.Numeric():
		c.kind = kindDouble
	default:
		c.kind = kindString
	}
	return nil
}

func parseKind(text string) (kind, error) {
	if strings.EqualFold(text, "boolean") { // FlightGear's older spelling.
		return kindBool, nil
	}
	for k := range kinds {
		if strings.EqualFold(text, k.String()) {
			return k, nil
		}
	}
	return 0, errors.New("not int, long, word, byte, bool, float, double, fixed or string")
}

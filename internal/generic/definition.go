package generic

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/printf"
	"github.com/fgtime/fgtime/props"
)

//go:embed builtin/*.xml
var builtins embed.FS

// Builtin returns the XML of a built-in definition, and whether there is one of that name.
func Builtin(name string) ([]byte, bool) {
	text, err := builtins.ReadFile("builtin/" + name + ".xml")
	return text, err == nil
}

// A Definition says how records are laid out in each direction.
type Definition struct {
	// File is where it came from.
	File string
	// Warnings name elements that were ignored.
	Warnings []string

	output, input *layout // nil if absent
}

// Load reads the definition that name stands for: a built-in one, a file, or one
// in the Protocol folder of FlightGear's data. If fgRoot is empty, that is $FG_ROOT
// or Debian's folder. A relative name is also looked for beside the config file, if any.
func Load(name, fgRoot, config string) (*Definition, error) {
	if text, ok := Builtin(name); ok {
		return parseDefinition(name+".xml", text)
	}
	folders := []string{""}
	if !filepath.IsAbs(name) {
		data := cmp.Or(fgRoot, os.Getenv("FG_ROOT"), "/usr/share/games/flightgear")
		folders = slices.Compact([]string{".", filepath.Dir(config), filepath.Join(data, "Protocol")})
	}
	for _, folder := range folders {
		// With the extension first: a recording often has the definition's bare name.
		for _, file := range []string{filepath.Join(folder, name+".xml"), filepath.Join(folder, name)} {
			if info, err := os.Stat(file); err == nil && !info.IsDir() {
				return parseDefinition(file, nil)
			}
		}
	}
	if filepath.IsAbs(name) {
		return nil, fmt.Errorf("%s: no such definition file", name)
	}
	return nil, fmt.Errorf("no definition %q in %s; timestamp and timestamp-binary are built in", name, strings.Join(folders, " or "))
}

func parseDefinition(file string, text []byte) (*Definition, error) {
	d, err := readDocument(file, text)
	if err != nil {
		return nil, err
	}
	def := &Definition{File: file}
	if n := d.element(d.root).one("generic"); n != nil {
		top := d.element(n)
		def.output, def.input = readLayout(top, true), readLayout(top, false)
		top.finish()
	}
	if d.err != nil {
		return nil, d.err
	}
	if def.output == nil && def.input == nil {
		return nil, fmt.Errorf("%s: no <generic> with an <output> or <input> of chunks", file)
	}
	def.Warnings = d.warnings
	return def, nil
}

func section(out bool) string {
	if out {
		return "output"
	}
	return "input"
}

func (d *Definition) layout(out bool) (*layout, error) {
	l := d.input
	if out {
		l = d.output
	}
	if l == nil {
		return nil, fmt.Errorf("%s has no <%s> of chunks", d.File, section(out))
	}
	return l, nil
}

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
		if l.binary && !out && (err != nil || length < l.length || length > maxRecord) {
			return fmt.Errorf("not a number of bytes from %d, which the chunks take, to %d", l.length, maxRecord)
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
	switch name = strings.TrimSpace(name); {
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
		return err
	})
	c.format, _ = printf.Parse("%s") // That shows any type in full.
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
	if c.format, err = printf.Parse(unescape(text)); err != nil {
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

package generic

import (
	"cmp"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
func Load(name, fgRoot string, configs ...string) (*Definition, error) {
	if text, ok := Builtin(name); ok {
		return parseDefinition(name+".xml", text)
	}
	folders := []string{""}
	if !filepath.IsAbs(name) {
		data := cmp.Or(fgRoot, os.Getenv("FG_ROOT"), "/usr/share/games/flightgear")
		folders = []string{"."}
		for _, config := range slices.Backward(configs) {
			folders = append(folders, filepath.Dir(config))
		}
		folders = slices.Compact(append(folders, filepath.Join(data, "Protocol")))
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
	return nil, fmt.Errorf("no definition %q in %s; timestamp and timestamp-binary are built in",
		name, strings.Join(folders, " or "))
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

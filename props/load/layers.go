package load

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/internal/textfile"
	"github.com/fgtime/fgtime/props"
)

// layers stacks the sources in a fresh viper. Each of its keys is a path, or the
// path of a whole list, so that a stronger layer replaces a list and does not mix with it.
type layers struct {
	*document
	viper *viper.Viper
	file  string
	order []string          // paths as they first appeared, with repeats
	env   map[string]string // the variable that is bound to each path
	err   error
}

// key hides from viper what it would change: letter case and dots.
func key(path string) string { return hex.EncodeToString([]byte(path)) }

func (l *layers) readFile(text []byte) (err error) {
	if text == nil {
		if text, err = l.open(l.file); err != nil {
			return err
		}
	} else if l.size = len(text); l.size > MaxSize {
		return fmt.Errorf("%s: larger than the limit of %d bytes", l.file, MaxSize)
	} else if text, err = io.ReadAll(textfile.NewReader(bytes.NewReader(text))); err != nil {
		return err
	}
	// One codec serves every format, and picks by the file's name and text.
	l.viper.SetConfigType("yaml")
	if err := l.viper.ReadConfig(bytes.NewReader(text)); l.err == nil {
		return err
	}
	return l.err
}

func (d *document) open(file string) ([]byte, error) {
	if len(d.files) == MaxFiles {
		return nil, fmt.Errorf("%s: over the limit of %d files", file, MaxFiles)
	}
	text, err := textfile.Read(file, MaxSize)
	if d.size += len(text); d.size > MaxSize {
		return nil, fmt.Errorf("%s: it takes the config over the limit of %d bytes", file, MaxSize)
	}
	d.files = append(d.files, file)
	return text, err
}

// Decode makes layers a viper.Codec.
func (l *layers) Decode(text []byte, into map[string]any) error {
	if l.err = formatOf(l.file, text)(l.document, l.file, text); l.err != nil {
		return l.err
	}
	for _, e := range l.entries {
		if l.err = l.check(e); l.err != nil {
			return l.err
		}
		path := l.slot(e.Path)
		l.order = append(l.order, path)
		group, _ := into[key(path)].([]*entry)
		into[key(path)] = append(group, e)
	}
	return nil
}

// Encode makes layers a viper.Codec.
func (*layers) Encode(map[string]any) ([]byte, error) { return nil, errors.ErrUnsupported }

func formatOf(file string, text []byte) func(*document, string, []byte) error {
	start := bytes.TrimSpace(text)
	switch ext := strings.ToLower(filepath.Ext(file)); {
	case ext == ".yaml", ext == ".yml":
		return readYAML
	case ext == ".toml":
		return readTOML
	case ext == ".json":
		return readJSON
	case ext == ".xml", bytes.HasPrefix(start, []byte("<")):
		return readXML
	case bytes.HasPrefix(start, []byte("{")):
		return readJSON
	case readTOML(newDocument(&names{}), file, text) == nil:
		return readTOML
	}
	return readYAML
}

// slot returns the path under which viper holds the entry for path.
func (l *layers) slot(path string) string {
	if spec, declared := l.names.spec(path); declared && isList(spec) {
		return withoutIndices(path)
	}
	return path
}

// check validates an entry even if a stronger layer hides it, and warns of a near miss.
func (l *layers) check(e *entry) error {
	fail := func(reason error) error {
		return fmt.Errorf("%s: %w", e.place, &props.Error{Path: e.Path, Err: reason})
	}
	spec, declared := l.names.spec(e.Path)
	empty := e.Value.Type() == props.None
	switch {
	case len(e.literal) > props.MaxText:
		return fail(fmt.Errorf("the text is %w of %d bytes", props.ErrLimit, props.MaxText))
	case !declared && l.names.above(e.Path) != "":
		return fail(errors.New(l.names.above(e.Path) + " takes a value, not keys"))
	case !declared && l.names.branches[e.Path] && strings.TrimSpace(e.literal) != "" && !empty:
		l.warn("%s: %s holds other settings, and a value there has no effect", e.place, e.Path)
	case !declared:
		if meant := l.names.suggest(e.Path); meant != "" && !l.names.branches[e.Path] {
			l.warn("%s: %s is not a setting; did you mean %s?", e.place, e.Path, meant)
		}
	case spec.Access != props.Output && strings.Contains(e.Path[:strings.LastIndexByte(e.Path, '/')], "["):
		return fail(errors.New("a key above it is repeated, but the only such setting is " + spec.Path))
	case strings.Contains(e.Path, "[") && !strings.Contains(spec.Path, "["):
		return fail(errors.New(spec.Path + " takes one value, not a list"))
	case e.Alias != "", empty && spec.Type == props.String && len(spec.Choices) == 0:
	case empty:
		return fail(errors.New("no value is given"))
	default:
		v, err := spec.Check(props.Untyped(e.literal))
		if err != nil {
			return fail(err)
		}
		e.Value = v
	}
	return nil
}

func (l *layers) readFlag(f Flag) error {
	path, err := l.child("/", f.Path, f.Name)
	if err != nil {
		return err
	}
	// Writing to an alias sets what it leads to. Apply refuses a loop.
	for hops := 0; hops <= props.MaxDepth && l.byPath[path] != nil && l.byPath[path].Alias != ""; hops++ {
		path = l.byPath[path].Alias
	}
	group, err := l.group(path, f)
	if err != nil {
		return err
	}
	if spec, _ := l.names.spec(path); isList(spec) {
		slot := l.slot(path)
		others, err := l.winner(slot)
		if err != nil {
			return err
		}
		// An item with an index joins the others. A whole list replaces all but such items.
		joins := slot != path || strings.HasSuffix(f.Path, "[0]")
		for _, e := range group {
			e.joined = joins
		}
		others = slices.DeleteFunc(slices.Clone(others), func(old *entry) bool {
			return !joins && !old.joined || slices.ContainsFunc(group, func(e *entry) bool { return e.Path == old.Path })
		})
		path, group = slot, append(others, group...)
	}
	l.order = append(l.order, path)
	l.viper.Set(key(path), group)
	return nil
}

// group turns a flag or a variable into checked entries.
func (l *layers) group(path string, f Flag) ([]*entry, error) {
	var group []*entry
	for i, text := range f.Values {
		e := &entry{Write: props.Write{Path: path, Value: props.Untyped(text).As(f.Type), Retype: f.Type != props.None}, place: f.Name, literal: text}
		if i > 0 {
			e.Path = fmt.Sprintf("%s[%d]", path, i)
		}
		if old := l.byPath[e.Path]; old != nil && !e.Retype && old.Value.Type() != props.None {
			// Text over a typed value from the file keeps the type, unless that would change it.
			if kept := e.Value.As(old.Value.Type()); kept.String() == text {
				e.Value = kept
			}
		}
		if err := l.check(e); err != nil {
			return nil, err
		}
		group = append(group, e)
	}
	return group, nil
}

// winner returns the entries of the strongest layer that sets path.
func (l *layers) winner(path string) ([]*entry, error) {
	switch won := l.viper.Get(key(path)).(type) {
	case []*entry:
		return won, nil
	case string:
		f := Flag{Name: l.env[path], Values: []string{won}}
		if spec, _ := l.names.spec(path); isList(spec) {
			f.Values = strings.Split(won, ";")
		}
		return l.group(path, f)
	}
	return nil, nil
}

func (l *layers) resolve() (*Config, error) {
	c := &Config{Files: l.files}
	done := map[string]bool{}
	for _, path := range l.order {
		if done[path] {
			continue
		}
		done[path] = true
		group, err := l.winner(path)
		if err != nil {
			return nil, err
		}
		for _, e := range group {
			c.Writes, c.Places = append(c.Writes, e.Write), append(c.Places, e.place)
		}
	}
	c.Warnings = l.warnings
	return c, nil
}

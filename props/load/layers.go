package load

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/viper"

	"github.com/fgtime/fgtime/internal/base/files"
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

// key encodes a path as a viper key, because viper would lower its case and split it at dots.
func key(path string) string { return hex.EncodeToString([]byte(path)) }

func (l *layers) readFile(text []byte) (err error) {
	switch {
	case text == nil:
		text, err = l.open(l.file)
	case len(text) > MaxSize:
		err = fmt.Errorf("%s: larger than the limit of %d bytes", l.file, MaxSize)
	default:
		l.size = len(text)
		text, err = io.ReadAll(files.NewTextReader(bytes.NewReader(text)))
	}
	if err != nil {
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
	if len(d.files) == maxFiles {
		return nil, fmt.Errorf("%s: over the limit of %d files", file, maxFiles)
	}
	text, err := files.ReadText(file, MaxSize)
	d.size += len(text)
	if d.size > MaxSize {
		return nil, fmt.Errorf("%s: it takes the config over the limit of %d bytes", file, MaxSize)
	}
	d.files = append(d.files, file)
	return text, err
}

// Decode makes layers a viper.Codec.
func (l *layers) Decode(text []byte, into map[string]any) error {
	l.err = formatOf(l.file, text)(l.document, l.file, text)
	if l.err != nil {
		l.err = withHint(l.err, text)
		return l.err
	}
	if len(l.entries) == 0 {
		l.warn("%s sets nothing", l.file)
	}
	for _, e := range l.entries {
		l.err = l.check(e)
		if l.err != nil {
			return l.err
		}
		path := l.slot(e.Path)
		l.order = append(l.order, path)
		group, _ := into[key(path)].([]*entry)
		into[key(path)] = append(group, e)
	}
	return nil
}

// withHint points at a no-break space, which comes with text from a web page and cannot be seen.
func withHint(err error, text []byte) error {
	if before, _, found := bytes.Cut(text, []byte("\u00a0")); found {
		return fmt.Errorf("%w (line %d has a no-break space)", err, 1+bytes.Count(before, []byte("\n")))
	}
	return err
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

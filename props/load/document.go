package load

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/props"
)

// An entry is one write and where it was asked for.
type entry struct {
	props.Write
	place string
	// literal is the value as it was typed, which a declared setting checks in
	// place of what the file format made of it.
	literal string
	// joined marks a flag for one item of a list.
	joined bool
}

// A document is what one file says, in its order. Every format decodes to one.
type document struct {
	names    *names
	entries  []*entry
	byPath   map[string]*entry
	files    []string
	size     int
	visits   int
	expanded int
	warnings []string
	listKey  string
}

func newDocument(names *names) *document {
	return &document{names: names, byPath: map[string]*entry{}}
}

// visit counts a key of that many bytes against the limits.
func (d *document) visit(size int, place string) error {
	d.visits++
	if d.visits > props.MaxNodes {
		return fmt.Errorf("%s: over the limit of %d keys", place, props.MaxNodes)
	}
	return d.expand(size, place)
}

func (d *document) expand(size int, place string) error {
	d.expanded += size
	if d.expanded > maxExpanded {
		return fmt.Errorf("%s: written out in full, the paths and values are over the limit of %d bytes",
			place, maxExpanded)
	}
	return nil
}

func (d *document) warn(format string, args ...any) {
	if len(d.warnings) < maxWarnings {
		d.warnings = append(d.warnings, fmt.Sprintf(format, args...))
	}
}

// child returns the path of key under parent, spelt as it is declared.
func (d *document) child(parent, key, place string) (string, error) {
	if err := d.visit(len(parent)+len(key), place); err != nil {
		return "", err
	}
	key = strings.TrimLeft(strings.TrimSpace(key), "/")
	path, err := props.Resolve(parent, key)
	if err != nil {
		return "", fmt.Errorf("%s: in %s: %w", place, parent, err)
	}
	if path == parent || !strings.HasPrefix(path, strings.TrimSuffix(parent, "/")+"/") {
		return "", fmt.Errorf("%s: in %s: the key %.80q names nothing below it", place, parent, key)
	}
	return d.names.spell(path), nil
}

// item returns the path of item i of the list at path.
func (d *document) item(path string, i int, place string) (string, error) {
	if strings.HasSuffix(path, "]") {
		return "", fmt.Errorf("%s: %s: a key with an index cannot hold a list", place, path)
	}
	return d.child("/", fmt.Sprintf("%s[%d]", path, i), place)
}

// add records a value, which the file must not have given before.
func (d *document) add(path string, v props.Value, literal, place string) error {
	if first := d.byPath[path]; first != nil {
		return duplicate(path, place, first.place)
	}
	d.put(&entry{Write: props.Write{Path: path, Value: v}, place: place, literal: literal})
	return d.expand(len(literal), place)
}

// empty records an empty mapping or list, so that a setting can refuse it and not treat it as absent.
func (d *document) empty(path, place string) error {
	if path == "/" {
		return nil
	}
	return d.add(path, props.Value{}, "", place)
}

func (d *document) put(e *entry) {
	d.byPath[e.Path] = e
	d.entries = append(d.entries, e)
}

// keys catches a key that is given twice in one mapping.
type keys map[string]string

func (k keys) claim(path, place string) error {
	if first, ok := k[path]; ok {
		return duplicate(path, place, first)
	}
	k[path] = place
	return nil
}

func duplicate(path, place, first string) error {
	if first == place {
		return fmt.Errorf("%s: %s: duplicate key", place, path)
	}
	return fmt.Errorf("%s: %s: duplicate key, first given at %s", place, path, first)
}

func nestedList(path, place string) error {
	return fmt.Errorf("%s: %s: a list cannot hold a list", place, path)
}

// number types a decimal literal: int if it fits, else long, else double.
func number(literal string) (props.Value, bool) {
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return whole(n), true
	}
	f, err := strconv.ParseFloat(literal, 64)
	return props.Of(f), err == nil
}

func whole(n int64) props.Value {
	if n >= math.MinInt32 && n <= math.MaxInt32 {
		return props.Of(int32(n))
	}
	return props.Of(n)
}

func at(file string, line int) string { return file + ":" + strconv.Itoa(line) }

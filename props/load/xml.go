package load

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/fgtime/fgtime/props"
)

// An xmlReader reads one PropertyList file.
type xmlReader struct {
	*document
	file    string
	decoder *xml.Decoder
	chain   []string // the files that include this one
	// given holds what this file has set. It may overwrite an include, but not itself.
	given keys
	depth int
}

// indices holds the next free index of each name within one element.
type indices map[string]int

var declaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)

func readXML(d *document, file string, text []byte) error {
	return readPropertyList(d, file, text, "/", nil)
}

func readPropertyList(d *document, file string, text []byte, under string, chain []string) error {
	if !utf8.Valid(text) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(text) // Every byte is a character in it.
	}
	// The text is UTF-8 by now, whatever its declaration says, and FlightGear's parser takes any version.
	if found := declaration.Find(text); found != nil {
		text = append(bytes.Repeat([]byte("\n"), bytes.Count(found, []byte("\n"))), text[len(found):]...)
	}
	r := &xmlReader{
		document: d, file: file, decoder: xml.NewDecoder(bytes.NewReader(text)), chain: chain, given: keys{},
	}
	for read := false; ; {
		token, err := r.decoder.Token()
		switch root, isElement := token.(xml.StartElement); {
		case errors.Is(err, io.EOF) && read:
			return nil
		case errors.Is(err, io.EOF):
			return fmt.Errorf("%s: no <PropertyList> element", file)
		case err != nil:
			return fmt.Errorf("%s: %w", file, err)
		case isElement && (read || !strings.EqualFold(root.Name.Local, "PropertyList")):
			return fmt.Errorf("%s: found <%s>, but the only top element must be <PropertyList>",
				r.place(), root.Name.Local)
		case isElement:
			read = true
			if _, _, err := r.content(root, under, indices{}); err != nil {
				return err
			}
		}
	}
}

func (r *xmlReader) place() string {
	line, _ := r.decoder.InputPos()
	return at(r.file, line)
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if strings.EqualFold(a.Name.Local, name) {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

// content reads an element's include, children and text.
func (r *xmlReader) content(e xml.StartElement, path string, next indices) (text string, leaf bool, err error) {
	r.depth++
	if r.depth > 2*props.MaxDepth {
		return "", false, fmt.Errorf("%s: nested over the limit of %d levels", r.place(), props.MaxDepth)
	}
	defer func() { r.depth-- }()
	leaf = true
	if name := attribute(e, "include"); name != "" {
		leaf = false
		if err := r.include(name, path); err != nil {
			return "", false, err
		}
	}
	var chars []byte
	for {
		token, err := r.decoder.Token()
		if err != nil {
			return "", false, fmt.Errorf("%s: %w", r.file, err)
		}
		switch t := token.(type) {
		case xml.CharData:
			chars = append(chars, t...)
		case xml.StartElement:
			leaf = false
			if err := r.element(t, path, next); err != nil {
				return "", false, err
			}
		case xml.EndElement:
			return string(chars), leaf, nil
		}
	}
}

func (r *xmlReader) element(e xml.StartElement, parent string, next indices) error {
	place := r.place()
	path, err := r.child(parent, e.Name.Local, place)
	if err != nil {
		return err
	}
	if strings.EqualFold(attribute(e, "omit-node"), "y") {
		return r.lift(e, parent, next)
	}
	index := next[path]
	if n := attribute(e, "n"); n != "" {
		index, err = strconv.Atoi(n)
		if err != nil || index < 0 {
			return fmt.Errorf("%s: %s: n=%.20q is not an index", place, path, n)
		}
	} else if spec, declared := r.names.spec(path); declared && index > 0 && !isList(spec) {
		return duplicate(path, place, r.given[path])
	}
	next[path] = max(next[path], index+1)
	if index > 0 {
		path, err = r.item(path, index, place)
		if err != nil {
			return err
		}
	}
	text, leaf, err := r.content(e, path, indices{})
	if err != nil || !leaf {
		return err
	}
	return r.leaf(e, path, text, place)
}

// lift implements omit-node. It reads the element under a temporary name, and then gives its children the
// next free indices of the parent.
func (r *xmlReader) lift(e xml.StartElement, parent string, next indices) error {
	standIn, err := r.child(parent, "_"+strconv.Itoa(r.visits), r.place())
	if err != nil {
		return err
	}
	first := len(r.entries)
	if _, _, err := r.content(e, standIn, indices{}); err != nil {
		return err
	}
	lifted := slices.Clone(r.entries[first:])
	r.entries = r.entries[:first]
	moved := map[string]string{}
	for _, en := range lifted {
		delete(r.byPath, en.Path)
		child, rest, _ := strings.Cut(en.Path[len(standIn)+1:], "/")
		if moved[child] == "" {
			name, _, _ := strings.Cut(child, "[")
			path, err := r.child(parent, name, en.place)
			if err != nil {
				return err
			}
			moved[child] = fmt.Sprintf("%s[%d]", path, next[path])
			next[path]++
		}
		en.Path, err = r.child("/", moved[child]+"/"+rest, en.place)
		if err != nil {
			return err
		}
	}
	for _, en := range lifted {
		if inside, ok := strings.CutPrefix(en.Alias, standIn+"/"); ok {
			child, rest, _ := strings.Cut(inside, "/")
			en.Alias, err = r.child("/", cmp.Or(moved[child], parent+"/"+child)+"/"+rest, en.place)
			if err != nil {
				return err
			}
		}
		if _, declared := r.names.spec(en.Path); declared {
			if err := r.given.claim(en.Path, en.place); err != nil {
				return err
			}
		}
		r.overwrite(en)
	}
	return nil
}

func (r *xmlReader) leaf(e xml.StartElement, path, text, place string) (err error) {
	if err := r.given.claim(path, place); err != nil {
		// FlightGear's own files repeat an index, and it takes the last.
		if _, declared := r.names.spec(path); declared {
			return err
		}
		r.warn("%v", err)
	}
	en := &entry{Write: props.Write{Path: path, Value: props.Untyped(text)}, place: place, literal: text}
	en.Lock = strings.EqualFold(attribute(e, "write"), "n")
	switch name, alias := attribute(e, "type"), attribute(e, "alias"); {
	case alias != "":
		en.Alias, err = props.Resolve(path, alias)
		if err != nil {
			return fmt.Errorf("%s: %s: its alias: %w", place, path, err)
		}
		en.Alias, en.Value = r.names.spell(en.Alias), props.Value{}
	case name == "vec3d", name == "vec4d":
		en.Value, en.Retype = props.Of(text), true
	case name != "":
		typ, known := props.ParseType(name)
		if !known {
			return fmt.Errorf("%s: %s: type=%.20q is not bool, int, long, float, double, string or unspecified",
				place, path, name)
		}
		en.Value, en.Retype = en.Value.As(typ), true
	}
	r.overwrite(en)
	return nil
}

// overwrite records en. If an include has set the same path, en takes that entry's place in
// the order, and also its type unless en names one.
func (r *xmlReader) overwrite(en *entry) {
	old := r.byPath[en.Path]
	if old == nil {
		r.put(en)
		return
	}
	if !en.Retype && old.Retype && en.Alias == "" {
		en.Value, en.Retype = en.Value.As(old.Value.Type()), true
	}
	*old = *en
}

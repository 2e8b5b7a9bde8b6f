package generic

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

// A document is a PropertyList being read as a definition. It keeps the first
// error, so that its readers can go on without checking each value.
type document struct {
	file     string
	root     *props.Node
	places   map[string]string
	err      error
	warnings []string
}

// readDocument reads a file, or text that stands in for it.
func readDocument(file string, text []byte) (*document, error) {
	tree := props.New()
	loaded, err := load.Into(tree, load.Sources{File: file, Text: text})
	if err != nil {
		return nil, err
	}
	d := &document{file: file, root: tree.Root(), places: map[string]string{}}
	for i, w := range slices.Backward(loaded.Writes) {
		for n, _ := tree.Find(w.Path); n != nil; n = n.Parent() {
			d.places[n.Path()] = loaded.Places[i]
		}
	}
	return d, nil
}

// An element is a node's children by lower-case name. Reading a child removes it from unread.
type element struct {
	*document
	node   *props.Node
	unread map[string][]*props.Node
}

func (d *document) element(n *props.Node) *element {
	e := &element{document: d, node: n, unread: map[string][]*props.Node{}}
	for _, child := range n.Children() {
		name := strings.ToLower(child.Name())
		e.unread[name] = append(e.unread[name], child)
	}
	return e
}

func (d *document) place(n *props.Node) string {
	if place, ok := d.places[n.Path()]; ok {
		return place
	}
	return d.file
}

func (d *document) fail(n *props.Node, format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%s: <%s>: %w", d.place(n), n.Name(), fmt.Errorf(format, args...))
	}
}

func (e *element) all(name string) []*props.Node {
	nodes := e.unread[name]
	delete(e.unread, name)
	return nodes
}

// one returns the child of that name, or nil.
func (e *element) one(name string) *props.Node {
	nodes := e.all(name)
	if len(nodes) == 0 {
		return nil
	}
	if len(nodes) > 1 {
		e.fail(nodes[1], "given twice")
	}
	return nodes[0]
}

// raw calls use with the text of a child, unless the child is absent or empty.
func (e *element) raw(name string, use func(string) error) {
	if n := e.one(name); n != nil && n.Value().String() != "" {
		if err := use(n.Value().String()); err != nil {
			e.fail(n, "%.60q: %w", n.Value().String(), err)
		}
	}
}

// word is like raw, but trims the text first.
func (e *element) word(name string, use func(string) error) {
	e.raw(name, func(text string) error {
		text = strings.TrimSpace(text)
		if text == "" {
			return nil
		}
		return use(text)
	})
}

// choice returns the index of a child's text among choices, or 0 without one.
func (e *element) choice(name string, choices ...string) (index int) {
	e.word(name, func(text string) error {
		if i := slices.Index(choices, strings.ToLower(text)); i >= 0 {
			index = i
			return nil
		}
		return errors.New("not one of " + strings.Join(choices, ", "))
	})
	return index
}

func (e *element) flag(name string) (on bool) {
	e.word(name, func(text string) error {
		v, err := props.Spec{Access: props.Live, Type: props.Bool}.Check(props.Untyped(text))
		on = v.Bool()
		return errors.Unwrap(err)
	})
	return on
}

func (e *element) number(name string, fallback float64) float64 {
	e.word(name, func(text string) (err error) {
		fallback, err = parseNumber(text)
		return err
	})
	return fallback
}

// escaped returns a child's text with its backslash escapes undone.
func (e *element) escaped(name string) (text string) {
	e.raw(name, func(raw string) error { text = unescape(raw); return nil })
	return text
}

func (e *element) separator(name string) string {
	text := e.escaped(name)
	named := map[string]string{
		"newline": "\n", "tab": "\t", "space": " ", "carriagereturn": "\r", "formfeed": "\f", "verticaltab": "\v",
	}
	if character, ok := named[strings.ToLower(strings.TrimSpace(text))]; ok {
		return character
	}
	return text
}

// finish warns of the children that nothing read, which may be misspelt.
func (e *element) finish() {
	e.all("comment")
	e.all("name")
	for _, name := range slices.Sorted(maps.Keys(e.unread)) {
		n := e.unread[name][0]
		e.warnings = append(e.warnings,
			fmt.Sprintf("%s: <%s> means nothing in <%s>", e.place(n), n.Name(), e.node.Name()))
	}
}

var escape = regexp.MustCompile(`\\([abfnrtv\\"']|x[[:xdigit:]]{1,2}|[0-7]{1,3})`)

// unescape undoes C's backslash escapes, and leaves any other backslash as it is.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(s string) string {
		if i := strings.IndexByte(`abfnrtv\"'`, s[1]); i >= 0 {
			return "\a\b\f\n\r\t\v\\\"'"[i : i+1]
		}
		digits, base := s[1:], 8
		if s[1] == 'x' {
			digits, base = s[2:], 16
		}
		code, _ := strconv.ParseUint(digits, base, 16) // The pattern has checked it.
		return string([]byte{byte(code)})
	})
}

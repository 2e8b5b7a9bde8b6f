package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/serve/commands"
	"github.com/fgtime/fgtime/props"
)

// maxBody bounds a request's body and a WebSocket's message, in bytes.
const maxBody = 64 << 10

// A posted is a node as a client sends it. Other keys are ignored, as in FlightGear.
type posted struct {
	Path     string          `json:"path"`
	Name     string          `json:"name"`
	Index    int             `json:"index"`
	Value    json.RawMessage `json:"value"`
	Children []posted        `json:"children"`
}

// readBody also takes the UTF-16 and byte order marks of a file posted from Windows.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(files.NewTextReader(http.MaxBytesReader(w, r.Body, maxBody)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fmt.Errorf("the body is %w of %d bytes", props.ErrLimit, maxBody)
	}
	return bytes.TrimSpace(body), err
}

// decode reads one JSON object. Its errors name JSON's types, not Go's.
func decode(text []byte, into any) error {
	if !utf8.Valid(text) {
		return badRequest("not JSON: the text is not UTF-8")
	}
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return badRequest("not JSON: %v at byte %d", err, syntax.Offset)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return badRequest("expected a JSON object, not %.40s", wrong.Value)
		}
		return badRequest("%.80q cannot be a JSON %.40s, at byte %d", wrong.Field, wrong.Value, wrong.Offset)
	}
	return err
}

// valueOf reads a value for a node that has the type target. A number is a
// double, as in FlightGear, except where that would round a long.
func valueOf(raw json.RawMessage, target props.Type) (props.Value, error) {
	text := string(raw)
	switch raw[0] {
	case 't', 'f':
		return props.Of(raw[0] == 't'), nil
	case '"':
		err := json.Unmarshal(raw, &text)
		return props.Of(text), err
	case 'n', '[', '{':
		return props.Value{}, badRequest("the value %.40s is not a number, a string, true or false", text)
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && target == props.Long {
		return props.Of(n), nil
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return props.Value{}, badRequest("the value %.40s is too large", text)
	}
	return props.Of(x), nil
}

func writeOf(tree *props.Tree, path string, raw json.RawMessage) (props.Write, error) {
	w := props.Write{Path: path}
	if raw == nil {
		return w, nil
	}
	var err error
	w.Value, err = valueOf(raw, tree.Get(path).Type())
	if err != nil {
		return w, &props.Error{Path: path, Err: err}
	}
	return w, nil
}

// step returns the node's name and index as one step of a path.
func (p *posted) step() (string, error) {
	switch {
	case p.Name == "":
		return "", badRequest(`a child needs a "name"`)
	case strings.Contains(p.Name, "/") || p.Name[0] == '.':
		return "", badRequest(`the name %.40q must be one step of a path; nest "children" for more`, p.Name)
	case p.Index == 0:
		return p.Name, nil
	}
	return fmt.Sprintf("%s[%d]", p.Name, p.Index), nil
}

// writesAt returns what posting p to the node at path asks for.
func (p *posted) writesAt(tree *props.Tree, path string) ([]props.Write, error) {
	switch {
	// A name means a child, unless the path shows that a client is posting back a node that it read.
	case p.Name != "" && p.Path != path:
		return (&posted{Children: []posted{*p}}).collect(nil, tree, path)
	case p.Value == nil && p.Children == nil:
		return nil, badRequest(`the body has neither "value" nor "children"`)
	}
	return p.collect(nil, tree, path)
}

func (p *posted) collect(writes []props.Write, tree *props.Tree, path string) ([]props.Write, error) {
	w, err := writeOf(tree, path, p.Value)
	if err != nil {
		return nil, err
	}
	writes = append(writes, w)
	for i := range p.Children {
		child := &p.Children[i]
		at, err := child.step()
		if err != nil {
			return nil, &props.Error{Path: path, Err: err}
		}
		at, err = props.Resolve("/", strings.TrimSuffix(path, "/")+"/"+at)
		if err != nil {
			return nil, err
		}
		writes, err = child.collect(writes, tree, at)
		if err != nil {
			return nil, err
		}
	}
	return writes, nil
}

// argsOf reads the arguments of one of FlightGear's commands.
func argsOf(children []posted) (commands.Args, error) {
	args := commands.Args{}
	for _, child := range children {
		name, err := child.step()
		if err != nil {
			return nil, err
		}
		if child.Value == nil {
			return nil, badRequest("the argument %.40q has no value", name)
		}
		args[name], err = valueOf(child.Value, props.None)
		if err != nil {
			return nil, fmt.Errorf("the argument %.40q: %w", name, err)
		}
	}
	return args, nil
}

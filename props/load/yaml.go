package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fgtime/fgtime/props"
)

type yamlReader struct {
	*document
	file string
}

var (
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
	// The parser reads nearly all of YAML 1.2, but refuses a file that says so.
	version12 = regexp.MustCompile(`\A((?:[ \t]*(?:#.*)?\n|%.*\n)*%YAML[ \t]+1)\.2\b`)
)

func readYAML(d *document, file string, text []byte) error {
	if len(text) > maxYAML {
		return fmt.Errorf("%s: larger than the limit of %d bytes for YAML", file, maxYAML)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(version12.ReplaceAll(text, []byte("$1.1"))))
	for read := false; ; {
		var top yaml.Node
		if err := decoder.Decode(&top); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			reason := strings.TrimPrefix(err.Error(), "yaml: ")
			if tabIndent.Match(text) {
				reason += " (YAML is indented with spaces, and this file has tabs)"
			}
			return fmt.Errorf("%s: %s", file, reason)
		}
		switch root := top.Content[0]; {
		case root.Tag == "!!null":
		case read:
			return fmt.Errorf("%s: a second YAML document; a config has one", at(file, root.Line))
		case root.Kind == yaml.SequenceNode && d.listKey != "":
			read = true
			if err := (yamlReader{d, file}).value("/"+d.listKey, root, at(file, root.Line)); err != nil {
				return err
			}
		case root.Kind != yaml.MappingNode:
			return fmt.Errorf("%s: the top must be keys with values, such as \"sim: {model-hz: 120}\"",
				at(file, root.Line))
		default:
			read = true
			if err := (yamlReader{d, file}).mapping("/", root, keys{}, 0); err != nil {
				return err
			}
		}
	}
}

// mapping reads n's own keys, and then those of any "<<" that are not among them.
func (r yamlReader) mapping(path string, n *yaml.Node, seen keys, merges int) error {
	var bases []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], unalias(n.Content[i+1])
		place := at(r.file, key.Line)
		if key.Tag == "!!merge" {
			if err := r.visit(0, place); err != nil {
				return err
			}
			if value.Kind == yaml.SequenceNode {
				bases = append(bases, value.Content...)
			} else {
				bases = append(bases, value)
			}
			continue
		}
		child, err := r.child(path, unalias(key).Value, place)
		if err != nil {
			return err
		}
		if _, overridden := seen[child]; overridden && merges > 0 {
			continue
		}
		if err := seen.claim(child, place); err != nil {
			return err
		}
		if err := r.value(child, value, place); err != nil {
			return err
		}
	}
	for _, base := range bases {
		if err := r.visit(0, at(r.file, n.Line)); err != nil {
			return err
		}
		base = unalias(base)
		if base.Kind != yaml.MappingNode || merges > props.MaxDepth {
			return fmt.Errorf("%s: %s: << must name a mapping, through at most %d others",
				at(r.file, n.Line), path, props.MaxDepth)
		}
		if err := r.mapping(path, base, seen, merges+1); err != nil {
			return err
		}
	}
	return nil
}

func (r yamlReader) value(path string, n *yaml.Node, place string) error {
	switch {
	case n.Kind != yaml.ScalarNode && len(n.Content) == 0:
		return r.empty(path, place)
	case n.Kind == yaml.MappingNode:
		return r.mapping(path, n, keys{}, 0)
	case n.Kind == yaml.SequenceNode:
		for i, item := range n.Content {
			place = at(r.file, item.Line)
			item = unalias(item)
			if item.Kind == yaml.SequenceNode {
				return nestedList(path, place)
			}
			child, err := r.item(path, i, place)
			if err == nil {
				err = r.value(child, item, place)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return r.add(path, yamlScalar(n), n.Value, place)
}

func yamlScalar(n *yaml.Node) props.Value {
	var (
		b bool
		i int64
		f float64
	)
	// Decimal comes first, since YAML would read 0120 as octal.
	switch decimal, isDecimal := number(n.Value); {
	case n.Tag == "!!null":
		return props.Value{}
	case n.Tag == "!!bool" && n.Decode(&b) == nil:
		return props.Of(b)
	case (n.Tag == "!!int" || n.Tag == "!!float") && isDecimal:
		return decimal
	case n.Tag == "!!int" && n.Decode(&i) == nil:
		return whole(i)
	case n.Tag == "!!float" && n.Decode(&f) == nil:
		return props.Of(f)
	}
	return props.Of(n.Value)
}

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

package load

import (
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/fgtime/fgtime/internal/base/yamldoc"
	"github.com/fgtime/fgtime/props"
)

type yamlReader struct {
	*document
	file string
}

func readYAML(d *document, file string, text []byte) error {
	if len(text) > maxYAML {
		return fmt.Errorf("%s: larger than the limit of %d bytes for YAML", file, maxYAML)
	}
	root, err := yamldoc.Parse(file, text)
	switch {
	case err != nil || root == nil:
		return err
	case root.Kind == yaml.SequenceNode && d.listKey != "":
		return yamlReader{d, file}.value("/"+d.listKey, root, at(file, root.Line))
	case root.Kind != yaml.MappingNode:
		return fmt.Errorf("%s: the top must be keys with values, such as \"sim: {model-hz: 120}\"", at(file, root.Line))
	}
	return yamlReader{d, file}.mapping("/", root, keys{}, 0)
}

// mapping reads n's own keys, and then those of any "<<" that are not among them.
func (r yamlReader) mapping(path string, n *yaml.Node, seen keys, merges int) error {
	var bases []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], yamldoc.Unalias(n.Content[i+1])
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
		child, err := r.child(path, yamldoc.Unalias(key).Value, place)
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
		base = yamldoc.Unalias(base)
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
			item = yamldoc.Unalias(item)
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

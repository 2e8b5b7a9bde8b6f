package record

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// parseProperty keeps a path as it was typed, [0] included, since that is the name of its field.
func parseProperty(v props.Value) (props.Value, error) {
	path := strings.TrimSpace(v.String())
	if path == "" {
		return props.Of(""), nil
	}
	resolved, err := props.Resolve("/", path)
	if resolved == "/" {
		return v, errors.New("not the path of a property")
	}
	return props.Of("/" + strings.TrimPrefix(path, "/")), errors.Unwrap(err)
}

// maxColumns is how many values a record can have from --record.
const maxColumns = 4096

// Columns are the recorded properties, and the names of their fields.
type Columns struct {
	Names []string
	Nodes []*props.Node
}

// Bind finds the properties of --record, and makes those that are missing, for a model to fill later. It may
// be called again when a model has filled a folder. An output keeps the columns that its first record had.
func (o *Outputs) Bind(tree *props.Tree) (*Columns, error) {
	columns, seen := &Columns{}, map[*props.Node]bool{}
	add := func(name string, n *props.Node) {
		if !seen[n] {
			seen[n], columns.Names, columns.Nodes = true, append(columns.Names, name), append(columns.Nodes, n)
		}
	}
	var given []*props.Node
	for _, path := range o.properties.Get() {
		n, err := tree.Make(path)
		if err != nil {
			return nil, fmt.Errorf("--record: %w", err)
		}
		if slices.Contains(given, n) {
			return nil, fmt.Errorf("--record %s is given twice", path)
		}
		given = append(given, n)
		if isFolder(n) {
			eachBelow(n, func(below *props.Node) { add(below.Path(), below) })
		} else {
			add(path, n)
		}
		if len(columns.Nodes) > maxColumns {
			return nil, fmt.Errorf("--record %s: that makes %d values, over the limit of %d",
				path, len(columns.Nodes), maxColumns)
		}
	}
	o.columns.Store(columns)
	return columns, nil
}

func isFolder(n *props.Node) bool { return n.Value().Type() == props.None && len(n.Children()) > 0 }

// eachBelow visits the properties below n by name and index, since the order of their making may vary.
func eachBelow(n *props.Node, visit func(*props.Node)) {
	children := n.Children()
	slices.SortFunc(children, func(a, b *props.Node) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Index(), b.Index()))
	})
	for _, child := range children {
		if !isFolder(child) {
			visit(child)
		}
		eachBelow(child, visit)
	}
}

// warnOfEmpty names the columns that have no value at the end of a session.
func warnOfEmpty(env *feature.Env, columns *Columns) {
	for _, n := range columns.Nodes {
		if isFolder(n) {
			env.Log.Warn().Str("path", n.Path()).
				Msg("a recorded folder was still empty at the first record, so its properties are left out")
		} else if n.Value().Type() == props.None {
			env.Log.Warn().Str("path", n.Path()).Msg("a recorded property never had a value: is its path right?")
		}
	}
}

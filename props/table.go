package props

import (
	"fmt"
	"slices"
	"strings"
)

// A Table is outputs that repeat, one row to a T: path, path[1] and so on.
type Table[T any] struct {
	tree   *Tree
	path   string
	fields []Field[T]
}

// DeclareTable adds a table with no rows. Nobody else can make nodes in it. path is
// that of the first row, without an index; a mistake in it or in a field's path panics.
func DeclareTable[T any](t *Tree, path string, fields ...Field[T]) *Table[T] {
	if strings.HasSuffix(path, "]") {
		panic("props: the path of a table takes no index, since each row adds its own: " + path)
	}
	for _, field := range fields {
		if _, err := parsePath(path + "/" + field.Path); err != nil {
			panic(fmt.Sprintf("props: declaring %s in the table %s: %v", field.Path, path, err))
		}
	}
	table := &Table[T]{tree: t, path: path, fields: slices.Clone(fields)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tables[path] = true
	for i := range table.fields {
		spec := &table.fields[i].Spec
		spec.Path = path + "[N]/" + spec.Path
		t.specs = append(t.specs, spec)
	}
	return table
}

// A Row is one row of a [Table].
type Row[T any] struct {
	table *Table[T]
	node  *Node
	cells []*Node
}

// Row makes the row of that index, or finds it, and publishes item in it.
// It waits for the tree's readers, so keep it off a hot path.
func (tb *Table[T]) Row(index int, item *T) *Row[T] {
	tb.tree.mu.Lock()
	defer tb.tree.mu.Unlock()
	row := &Row[T]{table: tb, node: tb.tree.own(fmt.Sprintf("%s[%d]", tb.path, index))}
	for i := range tb.fields {
		spec := &tb.fields[i].Spec
		n := tb.tree.own(row.node.path + spec.Path[len(tb.path)+len("[N]"):])
		n.rules.Store(&rules{spec: spec})
		row.cells = append(row.cells, n)
	}
	row.Publish(item)
	return row
}

// Publish is [Node.Publish] for every field.
func (r *Row[T]) Publish(item *T) {
	for i, n := range r.cells {
		n.Publish(r.table.fields[i].Get(item))
	}
}

// Remove takes the row out of the tree.
func (r *Row[T]) Remove() {
	t := r.table.tree
	t.mu.Lock()
	defer t.mu.Unlock()
	if !r.node.removed.Load() {
		t.detach(r.node)
	}
}

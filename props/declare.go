package props

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Declare adds a property with its default. A mistake in spec is one in the
// program, so it panics, as does declaring a path twice.
func Declare[T Scalar](t *Tree, spec Spec) Handle[T] {
	var zero T
	spec.Type = cmp.Or(spec.Type, Of(zero).typ)
	first := Value{}.As(spec.Type)
	if spec.Default != "" {
		var err error
		if first, err = spec.convert(Untyped(spec.Default)); err != nil {
			panic(fmt.Sprintf("props: the default of %s: %v", spec.Path, err))
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.declare(&rules{spec: &spec})
	t.journal.store(n, first)
	return Handle[T]{n}
}

func (t *Tree) declare(r *rules) *Node {
	n := t.own(r.spec.Path)
	if n.target.Load() != nil || !n.rules.CompareAndSwap(nil, r) {
		panic("props: " + r.spec.Path + " is declared twice")
	}
	t.specs = append(t.specs, r.spec)
	for _, path := range r.spec.Aliases {
		alias := t.own(path)
		alias.target.Store(n)
		n.aliases = append(n.aliases, alias)
	}
	return n
}

// Specs returns every declaration, in the order in which they were made.
func (t *Tree) Specs() []Spec {
	t.mu.RLock()
	defer t.mu.RUnlock()
	specs := make([]Spec, len(t.specs))
	for i, s := range t.specs {
		specs[i] = *s
	}
	return specs
}

// Seal ends start-up. From then on a [Startup] setting refuses any new value.
func (t *Tree) Seal() { t.sealed.Store(true) }

// MaxListItems is how many items a [List] holds.
const MaxListItems = 64

// A List is a [Startup] setting that repeats: name, name[1], name[2] and so on.
type List struct {
	tree         *Tree
	parent, name string
}

// DeclareList adds a list of strings. The spec's Path ends with [N].
func DeclareList(t *Tree, spec Spec) List {
	path, ok := strings.CutSuffix(spec.Path, "[N]")
	if !ok {
		panic("props: the path of a list must end with [N]: " + spec.Path)
	}
	spec.Type, spec.Access = String, Startup
	t.mu.Lock()
	defer t.mu.Unlock()
	t.specs = append(t.specs, &spec)
	t.lists[path] = &spec
	cut := strings.LastIndexByte(path, '/')
	return List{t, t.own(path[:cut]).path, path[cut+1:]}
}

// Get returns the items that are not empty, by index.
func (l List) Get() []string {
	parent, err := l.tree.Find(l.parent)
	if err != nil {
		return nil // With no items, nothing kept it from being removed.
	}
	children := parent.Children()
	slices.SortFunc(children, func(a, b *Node) int { return a.Index() - b.Index() })
	var items []string
	for _, n := range children {
		if item := n.Value().String(); n.Name() == l.name && item != "" {
			items = append(items, item)
		}
	}
	return items
}

// A Field is an output that shows part of a T.
type Field[T any] struct {
	Spec
	Get func(*T) Value
}

// Show returns a Field whose type is that of get's result. In a [Table], path
// is relative to the row.
func Show[T any, V Scalar](path, unit, meaning string, get func(*T) V) Field[T] {
	var zero V
	return Field[T]{
		Spec: Spec{Path: path, Type: Of(zero).typ, Unit: unit, Meaning: meaning},
		Get:  func(item *T) Value { return Of(get(item)) },
	}
}

// A Table is outputs that repeat, one row to a T: path, path[1] and so on.
type Table[T any] struct {
	tree   *Tree
	path   string
	fields []Field[T]
}

// DeclareTable adds a table with no rows. Nobody else can make nodes in it.
func DeclareTable[T any](t *Tree, path string, fields ...Field[T]) *Table[T] {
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

package feature

import "github.com/fgtime/fgtime/props"

// A Panel is outputs that all show parts of one T.
type Panel[T any] struct {
	fields []props.Field[T]
	nodes  []*props.Node
}

// DeclarePanel declares fields whose paths are relative to folder. They show a zero T at first.
func DeclarePanel[T any](tree *props.Tree, folder string, fields ...props.Field[T]) *Panel[T] {
	p := &Panel[T]{fields: fields}
	for _, f := range fields {
		f.Path = folder + "/" + f.Path
		p.nodes = append(p.nodes, props.Declare[string](tree, f.Spec).Node)
	}
	p.Publish(new(T))
	return p
}

// Publish shows item.
func (p *Panel[T]) Publish(item *T) {
	for i, n := range p.nodes {
		n.Publish(p.fields[i].Get(item))
	}
}

// Rows is a table that shows a slice.
type Rows[T any] struct {
	table *props.Table[T]
	rows  []*props.Row[T]
}

// DeclareRows declares a table with no rows.
func DeclareRows[T any](tree *props.Tree, path string, fields ...props.Field[T]) *Rows[T] {
	return &Rows[T]{table: props.DeclareTable(tree, path, fields...)}
}

// Publish shows items, adding and removing rows to match. It is not for the frame goroutine.
func (r *Rows[T]) Publish(items []T) {
	for i := range items {
		if i < len(r.rows) {
			r.rows[i].Publish(&items[i])
		} else {
			r.rows = append(r.rows, r.table.Row(i, &items[i]))
		}
	}
	for _, gone := range r.rows[len(items):] {
		gone.Remove()
	}
	r.rows = r.rows[:len(items)]
}

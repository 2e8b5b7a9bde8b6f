package props

import (
	"cmp"
	"fmt"
)

// Declare adds a property with its default. A mistake in spec is one in the
// program, so it panics, as does declaring a path twice.
//
// If the path has a value already, the property keeps it, unless spec refuses it:
// then the default applies. Declare before loading a user's file, so that the
// loader refuses such a value with its line.
func Declare[T Scalar](t *Tree, spec Spec) Handle[T] {
	var zero T
	spec.Type = cmp.Or(spec.Type, Of(zero).typ)
	if spec.Min > spec.Max && spec.Access != Output {
		panic(fmt.Sprintf("props: %s has Min %v above Max %v; for no upper bound, set Max to math.Inf(1)",
			spec.Path, spec.Min, spec.Max))
	}
	first := Value{}.As(spec.Type)
	if spec.Default != "" {
		var err error
		first, err = spec.convert(Untyped(spec.Default))
		if err != nil {
			panic(fmt.Sprintf("props: the default of %s: %v", spec.Path, err))
		}
	}
	if loaded := t.Get(spec.Path); loaded.typ != None {
		if kept, err := spec.convert(loaded); err == nil {
			first = kept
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

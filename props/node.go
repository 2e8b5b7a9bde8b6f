package props

import (
	"slices"
	"sync/atomic"
)

// A Node is one property. It stays valid after it is removed from its tree, but
// nothing else sees it then.
type Node struct {
	tree   *Tree
	parent *Node
	step   step
	path   string

	cell    atomic.Pointer[cell]
	target  atomic.Pointer[Node] // set on an alias
	rules   atomic.Pointer[rules]
	keeper  atomic.Pointer[Keeper]
	locked  atomic.Bool
	removed atomic.Bool

	bound, protected atomic.Bool // see Handle.Publish

	// The rest is guarded by tree.mu.
	children []*Node
	aliases  []*Node
	quota    *Quota
}

// A cell holds values of one type. A number changes in place and allocates
// nothing; anything else takes a new cell.
type cell struct {
	typ  Type
	text string
	bits atomic.Uint64
}

// rules are what a declaration attaches to a node. They are replaced as a whole.
type rules struct {
	spec    *Spec
	source  source // set on a field of a stream
	field   int
	control []*control
}

// Name returns the last name of the path, without its index.
func (n *Node) Name() string { return n.step.name }

// Index returns the node's index among siblings of the same name.
func (n *Node) Index() int { return n.step.index }

// Path returns the absolute path, leaving out every [0].
func (n *Node) Path() string { return n.path }

// Parent returns nil for the root.
func (n *Node) Parent() *Node { return n.parent }

// Children returns the node's children in the order of their making.
func (n *Node) Children() []*Node {
	n.tree.mu.RLock()
	defer n.tree.mu.RUnlock()
	return slices.Clone(n.children)
}

// Spec returns the declaration of the node, or of the one that it is an alias of.
func (n *Node) Spec() (Spec, bool) {
	if r := n.resolve().rules.Load(); r != nil {
		return *r.spec, true
	}
	return Spec{}, false
}

// Value returns the node's value. It neither waits nor allocates.
func (n *Node) Value() Value {
	n = n.resolve()
	if r := n.rules.Load(); r != nil && r.source != nil {
		return r.source.newest(r.field)
	}
	c := n.cell.Load()
	if c == nil {
		return Value{}
	}
	return Value{typ: c.typ, bits: c.bits.Load(), text: c.text}
}

// Check returns what [Node.Set] would store, or why it would refuse. It does not run the guards.
func (n *Node) Check(v Value) (Value, error) {
	if v.typ == None {
		return n.Value(), nil
	}
	v, err := n.admit(n.Value(), v)
	if err != nil {
		return Value{}, &Error{Path: n.path, Err: err}
	}
	return v, nil
}

// Set writes as [Tree.Apply] does. Writing a number to a plain node waits for
// no reader and allocates nothing.
func (n *Node) Set(v Value) error { return n.set(v, false) }

// set with retype gives a plain node the type of v.
func (n *Node) set(v Value, retype bool) error {
	target := n.resolve()
	switch declared := target.rules.Load() != nil; {
	case v.typ == None:
		return nil
	case declared && n.removed.Load():
		// Apply goes by path, and would create a new node there.
		return &Error{Path: n.path, Err: ErrNotFound}
	case declared:
		return n.tree.Apply(Write{Path: n.path, Value: v})
	}
	old := n.Value()
	if retype {
		old = Value{}
	}
	v, err := n.admit(old, v)
	if err != nil {
		return &Error{Path: n.path, Err: err}
	}
	n.tree.journal.store(target, v)
	return nil
}

// Publish is how the owner of a declared node sets it. It skips validation,
// guards and hooks, and tells subscribers only of a value that differs. Like
// Set, it is fit for a hot path.
func (n *Node) Publish(v Value) {
	n = n.resolve()
	if n.Value() != v {
		n.tree.journal.store(n, v)
	}
}

// Target returns the node whose value n shares as an alias, or else n.
func (n *Node) Target() *Node { return n.resolve() }

func (n *Node) resolve() *Node {
	for target := n.target.Load(); target != nil; target = n.target.Load() {
		n = target
	}
	return n
}

// put stores a value. Only the journal calls it, so that all writes have one order.
func (n *Node) put(v Value) {
	c := n.cell.Load()
	if c != nil && c.typ == v.typ && c.text == v.text {
		c.bits.Store(v.bits)
		return
	}
	c = &cell{typ: v.typ, text: v.text}
	c.bits.Store(v.bits)
	n.cell.Store(c)
}

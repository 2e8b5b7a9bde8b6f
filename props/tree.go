package props

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// A Tree is a set of properties. Paths given to it start at its root.
type Tree struct {
	// Locks are taken in this order: writing, mu, the journal's.
	writing sync.Mutex   // held from an Apply's guards to its commit functions
	mu      sync.RWMutex // the structure
	root    *Node
	nodes   map[string]*Node
	specs   []*Spec
	// Indexed declarations, by their path up to the [N].
	lists   map[string]*Spec
	tables  map[string]bool
	sealed  atomic.Bool
	journal journal
	hub     hub

	controls int // how many have been attached
	hooks    hookQueue
}

// New returns a tree that has only its root.
func New() *Tree {
	t := &Tree{lists: map[string]*Spec{}, tables: map[string]bool{}}
	t.root = &Node{tree: t, path: "/"}
	t.nodes = map[string]*Node{"/": t.root}
	t.journal.wakeup = make(chan struct{}, 1)
	t.hub.tree = t
	return t
}

// Root returns the node at "/".
func (t *Tree) Root() *Node { return t.root }

// Find returns the node at path. The error is [ErrPath] or [ErrNotFound].
func (t *Tree) Find(path string) (*Node, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if n := t.nodes[path]; n != nil {
		return n, nil // Most paths come in their plain form, and need no parsing.
	}
	full, err := Resolve("/", path)
	if err != nil {
		return nil, err
	}
	if n := t.nodes[full]; n != nil {
		return n, nil
	}
	return nil, &Error{Path: path, Err: ErrNotFound}
}

// Get returns the value at path, or the zero Value if there is no such node.
func (t *Tree) Get(path string) Value {
	if n, err := t.Find(path); err == nil {
		return n.Value()
	}
	return Value{}
}

// Set writes one value, making the node if need be.
func (t *Tree) Set(path string, v Value) error { return t.Apply(Write{Path: path, Value: v}) }

// Make returns the node at path, which it makes without a value if need be.
func (t *Tree) Make(path string) (*Node, error) {
	if n, err := t.Find(path); err == nil {
		return n, nil
	}
	if err := t.Apply(Write{Path: path}); err != nil {
		return nil, err
	}
	return t.Find(path)
}

// reach returns the node at steps. It passes each node that it has to make to
// adopt, which may refuse it.
func (t *Tree) reach(steps []step, adopt func(*Node) error) (*Node, error) {
	n := t.root
	for _, s := range steps {
		path := childPath(n, s)
		child := t.nodes[path]
		if child == nil {
			child = &Node{tree: t, parent: n, step: s, path: path}
			if err := adopt(child); err != nil {
				return nil, err
			}
			t.nodes[path] = child
			n.children = append(n.children, child)
		}
		n = child
	}
	return n, nil
}

// own finds or creates the node at a path. The path comes from the program, so a bad one panics.
func (t *Tree) own(path string) *Node {
	steps, err := parsePath(path)
	if err != nil {
		panic(fmt.Sprintf("props: declaring %s: %v", path, err))
	}
	n, _ := t.reach(steps, func(*Node) error { return nil })
	return n
}

func childPath(parent *Node, s step) string {
	if parent.parent == nil {
		return "/" + s.String()
	}
	return parent.path + "/" + s.String()
}

// detach removes n with all below it.
func (t *Tree) detach(n *Node) {
	// Undoing a failed Apply removes the newest child first, so search from the end.
	siblings := n.parent.children
	for i := len(siblings) - 1; i >= 0; i-- {
		if siblings[i] == n {
			n.parent.children = slices.Delete(siblings, i, i+1)
			break
		}
	}
	targets := map[*Node]bool{}
	n.walk(func(gone *Node) {
		gone.removed.Store(true)
		delete(t.nodes, gone.path)
		if gone.quota != nil {
			gone.quota.used--
		}
		if target := gone.target.Load(); target != nil {
			targets[target] = true
		}
	})
	for target := range targets {
		// Keep a removed alias that other aliases point through, so that their subscribers still get changes.
		target.aliases = slices.DeleteFunc(target.aliases,
			func(a *Node) bool { return a.removed.Load() && len(a.aliases) == 0 })
	}
}

func (n *Node) walk(visit func(*Node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

package props

// A Snapshot is a copy of part of a tree at one moment. All the fields of a
// [Stream] in it come from one item, and it never shows half of a [Tree.Apply].
type Snapshot struct {
	Node  *Node
	Value Value
	// NumChildren counts children even where the depth leaves them out.
	NumChildren int
	Children    []Snapshot
}

// Snapshot copies n and depth levels below it.
func (n *Node) Snapshot(depth int) Snapshot {
	n.tree.mu.RLock()
	defer n.tree.mu.RUnlock()
	var m moment
	return m.copy(n, depth)
}

// Values returns the values of nodes at one moment, as a [Snapshot] would.
func (t *Tree) Values(nodes ...*Node) []Value {
	t.mu.RLock()
	defer t.mu.RUnlock()
	var m moment
	values := make([]Value, len(nodes))
	for i, n := range nodes {
		values[i] = m.value(n)
	}
	return values
}

// A moment holds the item that each stream had when it was first read.
type moment map[source][]Value

func (m *moment) value(n *Node) Value {
	r := n.resolve().rules.Load()
	if r == nil || r.source == nil {
		return n.Value()
	}
	if *m == nil {
		*m = moment{}
	}
	if (*m)[r.source] == nil {
		(*m)[r.source] = r.source.capture()
	}
	return (*m)[r.source][r.field]
}

func (m *moment) copy(n *Node, depth int) Snapshot {
	s := Snapshot{Node: n, Value: m.value(n), NumChildren: len(n.children)}
	if depth > 0 && len(n.children) > 0 {
		s.Children = make([]Snapshot, len(n.children))
		for i, child := range n.children {
			s.Children[i] = m.copy(child, depth-1)
		}
	}
	return s
}

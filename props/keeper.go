package props

// A Keeper holds a plain node's value outside the tree, which then only shows it.
// Its methods may run with the tree locked, so they must not wait or call the tree.
type Keeper interface {
	// Admit returns the value that a write of v would give, or why it is refused.
	Admit(v Value) (Value, error)
	// Write takes each write to the node, in place of the tree.
	Write(v Value)
}

// Keep hands a plain node's writes to k. nil gives them back to the tree.
func (n *Node) Keep(k Keeper) {
	if k == nil {
		n.resolve().keeper.Store(nil)
	} else {
		n.resolve().keeper.Store(&k)
	}
}

// Show is how a node's [Keeper] changes what the tree shows. The zero Value unsets the node.
func (n *Node) Show(v Value) { n.tree.journal.record(n.resolve(), v) }

// Bound reports whether a program has a handle on the node from [Bind].
func (n *Node) Bound() bool { return n.resolve().bound.Load() }

package props

import "slices"

// A control is a guard or a hook on some settings.
type control struct {
	guard func(Pending) error
	hook  func()
}

// Pending is the values that a tree would hold if an Apply went through.
type Pending struct{ staged map[*Node]Value }

// Value returns what n would hold. The zero Pending gives what it holds now.
func (p Pending) Value(n *Node) Value {
	if v, ok := p.staged[n.resolve()]; ok {
		return v
	}
	return n.Value()
}

// Guard lets check refuse any Apply that writes one of the declared settings.
// It runs with the tree locked: it may read nodes that it already has, but not call the tree.
func (t *Tree) Guard(check func(Pending) error, settings ...*Node) {
	t.attach(&control{guard: check}, settings)
}

// OnWrite calls hook once after each Apply that writes one of the declared
// settings, even with the same value, and before that Apply returns. The hook
// may read the tree and publish; calling Apply, or Set on a setting, deadlocks.
func (t *Tree) OnWrite(hook func(), settings ...*Node) {
	t.attach(&control{hook: hook}, settings)
}

func (t *Tree) attach(c *control, settings []*Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, n := range settings {
		n = n.resolve()
		old := n.rules.Load()
		if old == nil {
			panic("props: " + n.path + " is not declared")
		}
		next := *old
		next.control = append(slices.Clone(old.control), c)
		n.rules.Store(&next)
	}
}

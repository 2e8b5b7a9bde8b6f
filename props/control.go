package props

import "slices"

// A control is one function that watches some settings: a guard, a commit function or a hook.
type control struct {
	guard  func(Pending) error
	commit func()
	hook   func()
	serial int // how many controls the tree had before this one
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

// OnCommit calls commit once for each Apply that writes one of the declared settings, as the last part of that Apply.
// No other Apply comes between a write's guards and its commit functions, so a guard can leave a result for one.
// commit may read the tree and call [Node.Publish], but would deadlock in an Apply. [Tree.OnWrite] has no such limit.
func (t *Tree) OnCommit(commit func(), settings ...*Node) {
	t.attach(&control{commit: commit}, settings)
}

func (t *Tree) attach(c *control, settings []*Node) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c.serial = t.controls
	t.controls++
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

// Checkpoint is for a start-up that may fail and be tried again. rollBack removes the guards
// and hooks that were added since, and undoes a later [Tree.Seal]. It changes no value.
func (t *Tree) Checkpoint() (rollBack func()) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	kept, sealed := t.controls, t.sealed.Load()
	isLater := func(c *control) bool { return c.serial >= kept }
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sealed.Store(sealed)
		for _, n := range t.nodes {
			old := n.rules.Load()
			if old == nil || len(old.control) == 0 {
				continue
			}
			next := *old
			next.control = slices.DeleteFunc(slices.Clone(old.control), isLater)
			n.rules.Store(&next)
		}
	}
}

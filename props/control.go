package props

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
)

// A control is a guard or a hook on some settings.
type control struct {
	guard   func(Pending) error
	hook    func()
	serial  int  // how many controls the tree had before this one
	running bool // guarded by tree.writing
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
// may read and write the tree, and is not called again for writes that it causes
// itself. Other goroutines' writes wait until it returns, so it must not wait for them.
func (t *Tree) OnWrite(hook func(), settings ...*Node) {
	t.attach(&control{hook: hook}, settings)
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

// run calls the hook, unless the hook itself caused this write. The caller holds t.writing.
func (c *control) run(t *Tree) {
	if c.hook == nil || c.running {
		return
	}
	c.running = true
	outer := t.hookCaller.Swap(goroutineID())
	defer func() {
		t.hookCaller.Store(outer)
		c.running = false
	}()
	c.hook()
}

// inHook reports whether the caller is inside a hook, and so holds t.writing already.
func (t *Tree) inHook() bool {
	caller := t.hookCaller.Load()
	return caller != 0 && caller == goroutineID()
}

// goroutineID reads the number in the first line of a stack trace, "goroutine 7 [running]:".
// A hook takes no argument, so nothing else can tell its writes from those of other goroutines.
func goroutineID() uint64 {
	var trace [64]byte
	words := bytes.Fields(trace[:runtime.Stack(trace[:], false)])
	id, _ := strconv.ParseUint(string(words[1]), 10, 64)
	return id
}

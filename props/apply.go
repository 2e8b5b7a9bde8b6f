package props

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Write is one change to a tree. It creates the node if that is missing.
// With a zero Value it does nothing else.
type Write struct {
	Path  string
	Value Value
	// Retype makes a plain node take the type of Value instead of converting it.
	Retype bool
	// Alias makes the node share the value of the one at that absolute path.
	Alias string
	// Lock refuses later writes. On an alias it refuses only those made through it.
	Lock bool
	// Remove takes a plain node out, with all below it, after the other writes.
	Remove bool
}

// Apply makes all the writes, or none and returns an [*Error]. Readers see them
// together, and each hook runs once.
func (t *Tree) Apply(writes ...Write) error { return t.apply(nil, writes) }

// MaxQuotaText is the longest text, in bytes, that a [Quota] lets through.
const MaxQuotaText = 4096

// A Quota bounds the memory that clients of a tree can take.
type Quota struct {
	tree        *Tree
	limit, used int
}

// NewQuota returns a Quota that can make that many nodes. Removed ones do not count.
func (t *Tree) NewQuota(nodes int) *Quota { return &Quota{tree: t, limit: nodes} }

// Apply is [Tree.Apply], but fails with [ErrLimit] beyond the quota.
func (q *Quota) Apply(writes ...Write) error { return q.tree.apply(q, writes) }

// A batch is an Apply in progress. Nodes and aliases are created at once, and undone on failure.
// Values are staged until every write has been accepted.
type batch struct {
	tree      *Tree
	quota     *Quota
	undo      []func()
	staged    map[*Node]Value
	changes   []Change
	removals  []*Node
	controls  []*control
	lastWrite map[*control]*Error // the write that a guard's refusal is reported against
	changed   map[*control]bool   // whether one of its settings takes another value
}

func (t *Tree) apply(quota *Quota, writes []Write) error {
	b := batch{
		tree: t, quota: quota,
		staged: map[*Node]Value{}, lastWrite: map[*control]*Error{}, changed: map[*control]bool{},
	}
	if err := b.commit(writes); err != nil {
		return err
	}
	if t.hooks.add(&b) {
		t.hooks.run()
	}
	return nil
}

func (b *batch) commit(writes []Write) error {
	b.tree.writing.Lock()
	defer b.tree.writing.Unlock()
	if err := b.store(writes); err != nil {
		return err
	}
	for _, c := range b.controls {
		if c.commit != nil {
			c.commit()
		}
	}
	return nil
}

func (b *batch) store(writes []Write) error {
	b.tree.mu.Lock()
	defer b.tree.mu.Unlock()
	if err := b.stage(writes); err != nil {
		for _, undo := range slices.Backward(b.undo) {
			undo()
		}
		return err
	}
	for _, c := range b.changes {
		b.tree.journal.store(c.Node, c.Value)
	}
	for _, n := range b.removals {
		if !n.removed.Load() {
			b.tree.detach(n)
		}
	}
	return nil
}

func (b *batch) stage(writes []Write) error {
	for i, w := range writes {
		at := &Error{Path: w.Path, Write: i}
		at.Err = b.write(w, at)
		if at.Err != nil {
			return at
		}
	}
	for _, c := range b.controls {
		if c.guard == nil {
			continue
		}
		if err := c.guard(Pending{b.staged}); err != nil {
			b.lastWrite[c].Err = err
			return b.lastWrite[c]
		}
	}
	return nil
}

func (b *batch) write(w Write, at *Error) error {
	steps, err := parsePath(w.Path)
	if err != nil {
		return err
	}
	if w.Remove {
		return b.remove(b.tree.nodes[joinSteps(steps)])
	}
	n, err := b.tree.reach(steps, b.adopt)
	if err != nil {
		return err
	}
	if w.Alias != "" {
		if err := b.link(n, w.Alias); err != nil {
			return err
		}
	}
	if w.Value.typ != None {
		if err := b.set(n, w, at); err != nil {
			return err
		}
	}
	if w.Lock && !n.locked.Swap(true) {
		b.undo = append(b.undo, func() { n.locked.Store(false) })
	}
	return nil
}

func (b *batch) set(n *Node, w Write, at *Error) error {
	if b.quota != nil && len(w.Value.text) > MaxQuotaText {
		return fmt.Errorf("the text is %w of %d bytes", ErrLimit, MaxQuotaText)
	}
	before := Pending{b.staged}.Value(n)
	old := before
	if w.Retype {
		old = Value{}
	}
	v, err := n.admit(old, w.Value)
	if err != nil {
		return err
	}
	n = n.resolve()
	b.staged[n] = v
	b.changes = append(b.changes, Change{n, v})
	if r := n.rules.Load(); r != nil {
		for _, c := range r.control {
			if b.lastWrite[c] == nil {
				b.controls = append(b.controls, c)
			}
			if b.lastWrite[c] == nil || v != before {
				b.lastWrite[c] = at
			}
			if v != before {
				b.changed[c] = true
			}
		}
	}
	return nil
}

// adopt decides whether a new node may be made.
func (b *batch) adopt(n *Node) error {
	t := b.tree
	for up := n; up.parent != nil; up = up.parent {
		if len(t.tables) > 0 && t.tables[unindexed(up)] {
			return fmt.Errorf("%w: it is in a table of outputs", ErrReadOnly)
		}
	}
	if spec := t.specFor(n); spec != nil {
		if t.sealed.Load() {
			return errStartup
		}
		if n.step.index >= MaxListItems {
			return fmt.Errorf("%w of %d items", ErrLimit, MaxListItems)
		}
		n.rules.Store(&rules{spec: spec})
	}
	if len(t.nodes) >= MaxNodes {
		return fmt.Errorf("the tree is %w of %d nodes", ErrLimit, MaxNodes)
	}
	if q := b.quota; q != nil {
		if q.used >= q.limit {
			return fmt.Errorf("%w of %d nodes that clients may make", ErrLimit, q.limit)
		}
		q.used++
		n.quota = q
	}
	b.undo = append(b.undo, func() { t.detach(n) })
	return nil
}

// unindexed returns n's path without its last index.
func unindexed(n *Node) string {
	if n.step.index == 0 {
		return n.path
	}
	return n.path[:strings.LastIndexByte(n.path, '[')]
}

func (b *batch) link(n *Node, path string) error {
	steps, err := parsePath(path)
	if err != nil {
		return fmt.Errorf("its alias: %w", err)
	}
	target, err := b.tree.reach(steps, b.adopt)
	if err != nil {
		return fmt.Errorf("its alias: %w", err)
	}
	target = target.resolve()
	switch {
	case target == n:
		return errors.New("an alias cannot lead back to itself")
	case target == n.resolve():
		return nil
	case n.rules.Load() != nil:
		return errors.New("a declared property cannot become an alias")
	case n.locked.Load():
		return ErrLocked
	case n.target.Load() != nil:
		return errors.New("it is an alias of " + n.resolve().path + " already")
	case aliasDepth(n) > MaxDepth:
		return fmt.Errorf("a chain of aliases is %w of %d", ErrLimit, MaxDepth)
	}
	n.target.Store(target)
	target.aliases = append(target.aliases, n)
	b.undo = append(b.undo, func() {
		n.target.Store(nil)
		target.aliases = target.aliases[:len(target.aliases)-1]
	})
	return nil
}

// aliasDepth returns the length of the longest chain of aliases that ends at n.
func aliasDepth(n *Node) int {
	longest := 0
	for _, alias := range n.aliases {
		longest = max(longest, aliasDepth(alias))
	}
	return longest + 1
}

func (b *batch) remove(n *Node) (err error) {
	if n == nil {
		return ErrNotFound
	}
	n.walk(func(below *Node) {
		r := below.resolve().rules.Load()
		declared := r != nil && (below.target.Load() == nil || slices.Contains(r.spec.Aliases, below.path))
		if declared || below.parent == nil {
			err = fmt.Errorf("%w: %s cannot be removed", ErrReadOnly, below.path)
		}
	})
	b.removals = append(b.removals, n)
	return err
}

package props

import "sync"

// journalLimit is how many changes can wait to be handed to subscriptions.
const journalLimit = 1 << 16

// A Change is one write, as a [Subscription] gets it.
type Change struct {
	Node  *Node
	Value Value
}

// An entry is a change, and whether its node had left the tree by then.
type entry struct {
	Change
	gone bool
}

// The journal orders all writes. A writer only appends to it, so its cost does
// not grow with the number of subscribers.
type journal struct {
	mu      sync.Mutex
	open    bool // whether anyone subscribes
	changes []entry
	lost    int
	wakeup  chan struct{}
}

// store makes a write that was accepted.
func (j *journal) store(n *Node, v Value) {
	if keeper := n.keeper.Load(); keeper != nil {
		(*keeper).Write(v)
	} else {
		j.record(n, v)
	}
}

func (j *journal) record(n *Node, v Value) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n.put(v)
	switch {
	case !j.open:
	case len(j.changes) >= journalLimit:
		j.lost++
	default:
		j.changes = append(j.changes, entry{Change{n, v}, n.removed.Load()})
		notify(j.wakeup)
	}
}

// swap returns the changes so far, and uses spare as the buffer for the next ones.
func (j *journal) swap(spare []entry) (changes []entry, lost int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	changes, lost = j.changes, j.lost
	j.changes, j.lost = spare[:0], 0
	return changes, lost
}

func (j *journal) setOpen(open bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.open, j.changes, j.lost = open, nil, 0
}

// notify signals a channel of capacity 1 without blocking. If nobody is waiting, the next reader gets the signal.
func notify(wakeup chan struct{}) {
	select {
	case wakeup <- struct{}{}:
	default:
	}
}

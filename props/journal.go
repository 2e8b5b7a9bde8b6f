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
	bell    chan struct{}
}

func (j *journal) store(n *Node, v Value) {
	j.mu.Lock()
	defer j.mu.Unlock()
	n.put(v)
	switch {
	case !j.open:
	case len(j.changes) >= journalLimit:
		j.lost++
	default:
		j.changes = append(j.changes, entry{Change{n, v}, n.removed.Load()})
		ring(j.bell)
	}
}

// swap returns what has been written, and goes on in spare.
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

// ring wakes whoever waits on a channel with room for one, or will wait next.
func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

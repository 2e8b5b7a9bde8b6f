package props

import (
	"slices"
	"sync"
)

// maxHookCalls ends a round in which a hook never stops changing its own settings.
const maxHookCalls = 1000

// OnWrite calls hook after an Apply that writes one of the declared settings, even with the same value.
// No lock is held then, so the hook may read and write the tree.
//
// Hooks run one at a time, on the writer's goroutine, before its Apply returns. An Apply that is made while a hook
// runs, by that hook or by another goroutine, returns without waiting, and the first writer calls its hooks too.
// That writer calls a hook again only if a write has changed one of the hook's settings, and at most 1,000 times.
// To set its own setting without another call, a hook uses [Node.Publish].
func (t *Tree) OnWrite(hook func(), settings ...*Node) {
	t.attach(&control{hook: hook}, settings)
}

// A hookQueue holds the hooks that are due. A writer that finds it idle starts a round, and calls hooks until none
// is due. Writers that come during the round only add to the queue, which is why a hook can write without deadlock.
type hookQueue struct {
	mu    sync.Mutex
	due   []*control
	calls map[*control]int // in this round; nil between rounds
}

// add queues the hooks of a batch, and reports whether the caller has started a round and must call run.
func (q *hookQueue) add(b *batch) (started bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range b.controls {
		if c.hook == nil || slices.Contains(q.due, c) {
			continue
		}
		if calls := q.calls[c]; calls == 0 || b.changed[c] && calls < maxHookCalls {
			q.due = append(q.due, c)
		}
	}
	if q.calls != nil || len(q.due) == 0 {
		return false
	}
	q.calls = map[*control]int{}
	return true
}

// run calls hooks until the round ends.
func (q *hookQueue) run() {
	c := q.next()
	// An HTTP server recovers from a hook's panic, and later writes must still get their hooks.
	defer func() {
		if c != nil {
			q.run()
		}
	}()
	for ; c != nil; c = q.next() {
		c.hook()
	}
}

// next takes the first hook that is due. If there is none, it ends the round and returns nil.
func (q *hookQueue) next() *control {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.due) == 0 {
		q.calls = nil
		return nil
	}
	c := q.due[0]
	q.due = q.due[1:]
	q.calls[c]++
	return c
}

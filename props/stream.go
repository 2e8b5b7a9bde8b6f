package props

import (
	"slices"
	"sync"
	"sync/atomic"
)

// streamHistory is how many items a [Stream] keeps for readers that are behind.
const streamHistory = 4096

// A Stream publishes whole items, such as frames, from one goroutine that never
// waits. Its fields appear in the tree, and a [Cursor] reads every item in order.
// It keeps the last 4096 for readers that are behind.
type Stream[T any] struct {
	fields []Field[T]
	nodes  []*Node
	slots  []slot[T]
	head   atomic.Uint64 // the number of the newest item; 0 is a zero T
	count  uint64        // belongs to the publisher
	relay  relay
}

type slot[T any] struct {
	mu     sync.RWMutex
	number uint64
	count  uint64 // of items so far, which leaves out the slots that Publish stepped over
	item   T
}

// A source is a stream as its field nodes see it.
type source interface {
	newest(field int) Value
	capture() []Value
}

// DeclareStream adds fields as outputs. Until the first item they show a zero T.
func DeclareStream[T any](t *Tree, fields ...Field[T]) *Stream[T] {
	fields = slices.Clone(fields)
	s := &Stream[T]{fields: fields, slots: make([]slot[T], streamHistory)}
	s.relay.wakeup = make(chan struct{}, 1)
	t.hub.edit(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for i := range fields {
			s.nodes = append(s.nodes, t.declare(&rules{spec: &fields[i].Spec, source: s, field: i}))
		}
		t.hub.feeds = append(t.hub.feeds, &streamFeed[T]{stream: s})
	})
	return s
}

// Publish makes item the newest. It wakes nobody: call [Stream.Announce] once
// the urgent work is done.
func (s *Stream[T]) Publish(item *T) {
	for number := s.head.Load() + 1; ; number++ {
		// Skip a slot that a reader has locked. That happens only if the reader is 4096 items behind.
		if at := &s.slots[number%streamHistory]; at.mu.TryLock() {
			s.count++
			at.number, at.count, at.item = number, s.count, *item
			at.mu.Unlock()
			s.head.Store(number)
			return
		}
	}
}

// Announce wakes the readers. Its cost does not grow with their number.
func (s *Stream[T]) Announce() {
	if s.relay.active.Load() {
		notify(s.relay.wakeup)
	}
}

// Newest returns the last item published, and whether there is one.
func (s *Stream[T]) Newest() (item T, ok bool) {
	at := &s.slots[s.head.Load()%streamHistory]
	at.mu.RLock()
	defer at.mu.RUnlock()
	return at.item, at.number > 0
}

func (s *Stream[T]) newest(field int) Value {
	at := &s.slots[s.head.Load()%streamHistory]
	at.mu.RLock()
	defer at.mu.RUnlock()
	return s.fields[field].Get(&at.item)
}

func (s *Stream[T]) capture() []Value {
	item, _ := s.Newest()
	values := make([]Value, len(s.fields))
	for i := range s.fields {
		values[i] = s.fields[i].Get(&item)
	}
	return values
}

// A Cursor reads a stream's items in order, for one goroutine. Close it when done.
type Cursor[T any] struct {
	stream      *Stream[T]
	read, count uint64 // the last slot's number, and the last item's count
	ready       chan struct{}
}

// Follow returns a Cursor at the next item to be published.
func (s *Stream[T]) Follow() *Cursor[T] {
	at := &s.slots[s.head.Load()%streamHistory]
	at.mu.RLock()
	defer at.mu.RUnlock()
	return &Cursor[T]{stream: s, read: at.number, count: at.count}
}

// Next copies the next item, if there is one. missed counts those before it that
// were overwritten because the reader fell behind.
func (c *Cursor[T]) Next(item *T) (missed int, ok bool) {
	for head := c.stream.head.Load(); c.read < head; head = c.stream.head.Load() {
		if head-c.read > streamHistory {
			c.read = head - streamHistory
		}
		c.read++
		at := &c.stream.slots[c.read%streamHistory]
		at.mu.RLock()
		ok = at.number == c.read
		if ok {
			*item, missed, c.count = at.item, int(at.count-c.count-1), at.count
		}
		at.mu.RUnlock()
		if ok {
			return missed, true
		}
	}
	return 0, false
}

// Ready receives when Next may have something. A reader that polls and never
// calls it costs the publisher nothing.
func (c *Cursor[T]) Ready() <-chan struct{} {
	if c.ready == nil {
		c.ready = make(chan struct{}, 1)
		c.stream.relay.connect(c.ready, true)
		notify(c.ready)
	}
	return c.ready
}

// Close stops Ready.
func (c *Cursor[T]) Close() { c.stream.relay.connect(c.ready, false) }

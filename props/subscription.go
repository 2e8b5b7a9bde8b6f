package props

// QueueLimit is how many changes a [Subscription] keeps for a reader that is behind.
const QueueLimit = 4096

// A Subscription collects changes at some paths, in order. It goes by path, so
// it sees nodes that are made later. Close it when done.
type Subscription struct {
	hub   *hub
	ready chan struct{}

	// The rest is guarded by hub.mu.
	paths  map[string]bool
	queue  []Change // a ring once full, with the oldest at head
	head   int
	missed int
	seen   uint64 // the last delivery, so that overlapping paths give one change
}

// Subscribe returns a Subscription that watches nothing yet.
func (t *Tree) Subscribe() *Subscription {
	return &Subscription{hub: &t.hub, ready: make(chan struct{}, 1), paths: map[string]bool{}}
}

// Watch adds the node at path and, if deep, all below it. Every write counts,
// even of the same value; an output counts when its value differs.
func (s *Subscription) Watch(path string, deep bool) error {
	path, err := Resolve("/", path)
	if err == nil {
		s.hub.edit(func() { s.hub.add(s, path, deep) })
	}
	return err
}

// Unwatch cancels a Watch of that path.
func (s *Subscription) Unwatch(path string) {
	if path, err := Resolve("/", path); err == nil {
		s.hub.edit(func() { s.hub.drop(s, path) })
	}
}

// Close stops watching everything.
func (s *Subscription) Close() {
	s.hub.edit(func() {
		for path := range s.paths {
			s.hub.drop(s, path)
		}
	})
}

// Ready receives when Take may have something.
func (s *Subscription) Ready() <-chan struct{} { return s.ready }

// Take appends every change made so far to buf, oldest first. missed counts
// older ones that were dropped because the reader fell behind.
func (s *Subscription) Take(buf []Change) (changes []Change, missed int) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	s.hub.dispatch()
	buf = append(append(buf, s.queue[s.head:]...), s.queue[:s.head]...)
	clear(s.queue)
	missed = s.missed
	s.queue, s.head, s.missed = s.queue[:0], 0, 0
	select {
	case <-s.ready:
	default:
	}
	return buf, missed
}

func (s *Subscription) push(c Change) {
	if len(s.queue) < QueueLimit {
		s.queue = append(s.queue, c)
		if len(s.queue) == 1 {
			notify(s.ready)
		}
		return
	}
	s.queue[s.head] = c
	s.head = (s.head + 1) % QueueLimit
	s.missed++
}

package feature

import "sync"

// A Turn lets one client at a time be worked for. However many there are, they
// then take one core, and the frame goroutine need not queue for another.
type Turn struct{ sync.Mutex }

// Do runs fn in its turn.
func (t *Turn) Do(fn func()) {
	t.Lock()
	defer t.Unlock()
	fn()
}

// Aside gives up the turn while fn waits for a client.
func (t *Turn) Aside(fn func()) {
	t.Unlock()
	defer t.Lock()
	fn()
}

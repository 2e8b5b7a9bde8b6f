// Package outlet takes records from the frame goroutine without blocking it, sends
// them to a file or a peer, and keeps the health of each such link.
package outlet

import (
	"sync"
	"sync/atomic"
)

// A State is the state of a link.
type State string

// A link is Waiting while its peer is absent, and Down after a fault.
const (
	Waiting State = "waiting"
	Up      State = "up"
	Down    State = "down"
)

// Health is one link's state and counts. Any goroutine may change it, the frame
// goroutine too; the session publishes it and logs what changed.
type Health struct {
	// Sent and Received count records. Dropped ones were lost on the way out or
	// refused for a limit, and Malformed ones came in and changed nothing.
	Sent, Received, Dropped, Malformed atomic.Int64

	mu     sync.Mutex
	state  State
	detail string
}

// Set changes the state. detail says why, or who the peer is.
func (h *Health) Set(state State, detail string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state, h.detail = state, detail
}

// State returns what was last set; at first that is [Waiting].
func (h *Health) State() (state State, detail string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.state == "" {
		return Waiting, ""
	}
	return h.state, h.detail
}

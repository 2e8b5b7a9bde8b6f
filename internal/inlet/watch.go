// Package inlet keeps the health of links that take records in.
package inlet

import (
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/link"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Watch keeps the [link.Health] of an input: up while sound records arrive, down
// while only refused ones do, and waiting when none do.
type Watch struct {
	health   *link.Health
	patience time.Duration

	mu            sync.Mutex
	sound, faulty steadyclock.Instant // the last of each; 0 for never
	fault         string
}

// NewWatch returns a Watch that forgets a record after that long.
func NewWatch(health *link.Health, patience time.Duration) *Watch {
	return &Watch{health: health, patience: patience}
}

// Received counts a sound record.
func (w *Watch) Received(at steadyclock.Instant) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.sound = at
	w.health.Received.Add(1)
}

// Malformed counts a broken record.
func (w *Watch) Malformed(at steadyclock.Instant, why error) {
	w.refuse(at, "malformed: "+why.Error())
	w.health.Malformed.Add(1)
}

// Dropped counts a record that was refused for a limit.
func (w *Watch) Dropped(at steadyclock.Instant, why error) {
	w.refuse(at, "dropped: "+why.Error())
	w.health.Dropped.Add(1)
}

func (w *Watch) refuse(at steadyclock.Instant, fault string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faulty, w.fault = at, fault
}

// Check sets the state. Its detail is the last fault, for as long as the link is up.
func (w *Watch) Check(now steadyclock.Instant) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case now.Sub(w.sound) < w.patience:
		w.health.Set(link.Up, w.fault)
	case now.Sub(w.faulty) < w.patience:
		w.health.Set(link.Down, w.fault)
	case w.sound != 0 || w.faulty != 0:
		w.health.Set(link.Waiting, "nothing has arrived for "+w.patience.String())
	}
}

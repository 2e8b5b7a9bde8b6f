// Package scripted has a host clock that moves only when told to. A loop that
// runs on it never really waits, and gives the same frames every time.
package scripted

import (
	"sync"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A Host is a [steadyclock.Sleeper] under its caller's control.
// It is safe for concurrent use.
type Host struct {
	mu   sync.Mutex
	wall steadyclock.Wall
	mono steadyclock.Mono
}

// New returns a Host whose wall clock reads start.
func New(start time.Time) *Host { return &Host{wall: steadyclock.Wall(start.UnixNano())} }

// Now returns both clocks.
func (h *Host) Now() (steadyclock.Wall, steadyclock.Mono) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.wall, h.mono
}

// Sleep lets d pass on both clocks and returns at once.
func (h *Host) Sleep(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.wall += steadyclock.Wall(max(d, 0))
	h.mono += steadyclock.Mono(max(d, 0))
}

// StepWall moves the wall clock alone, as an operator or a suspend would.
func (h *Host) StepWall(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.wall += steadyclock.Wall(d)
}

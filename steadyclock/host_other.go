//go:build !windows

package steadyclock

import "time"

// A systemHost reads this machine's clocks through package time.
type systemHost struct{ origin time.Time }

func newSystemHost() Host { return &systemHost{origin: time.Now()} }

func (h *systemHost) Now() (Wall, Mono) {
	now := time.Now()
	return Wall(now.UnixNano()), Mono(now.Sub(h.origin))
}

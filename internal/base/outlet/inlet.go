package outlet

import (
	"sync"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// An Inlet keeps the [Health] of an input: up while sound records arrive, down
// while only refused ones do, and waiting when none do.
type Inlet struct {
	health   *Health
	patience time.Duration

	mu            sync.Mutex
	sound, faulty steadyclock.Instant // the last of each; 0 for never
	fault         string
}

// NewInlet returns an Inlet that forgets a record after that long.
func NewInlet(health *Health, patience time.Duration) *Inlet {
	return &Inlet{health: health, patience: patience}
}

// Received counts a sound record.
func (in *Inlet) Received(at steadyclock.Instant) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.sound = at
	in.health.Received.Add(1)
}

// Malformed counts a broken record.
func (in *Inlet) Malformed(at steadyclock.Instant, why error) {
	in.refuse(at, "malformed: "+why.Error())
	in.health.Malformed.Add(1)
}

// Dropped counts a record that was refused for a limit.
func (in *Inlet) Dropped(at steadyclock.Instant, why error) {
	in.refuse(at, "dropped: "+why.Error())
	in.health.Dropped.Add(1)
}

func (in *Inlet) refuse(at steadyclock.Instant, fault string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.faulty, in.fault = at, fault
}

// Check sets the state. Its detail is the last fault, for as long as the link is up.
func (in *Inlet) Check(now steadyclock.Instant) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case now.Sub(in.sound) < in.patience:
		in.health.Set(Up, in.fault)
	case now.Sub(in.faulty) < in.patience:
		in.health.Set(Down, in.fault)
	case in.sound != 0 || in.faulty != 0:
		in.health.Set(Waiting, "nothing has arrived for "+in.patience.String())
	}
}

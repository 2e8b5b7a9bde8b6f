package outlet

import (
	"sync"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// An Inlet keeps the [Health] of an input: up while good records arrive, down
// while only refused ones do, and waiting when none do.
type Inlet struct {
	health  *Health
	timeout time.Duration

	mu                sync.Mutex
	lastGood, lastBad steadyclock.Instant // 0 for never
	fault             string
}

// NewInlet returns an Inlet whose state follows the records of the last timeout.
func NewInlet(health *Health, timeout time.Duration) *Inlet {
	return &Inlet{health: health, timeout: timeout}
}

// Received counts a good record.
func (in *Inlet) Received(at steadyclock.Instant) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.lastGood = at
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
	in.lastBad, in.fault = at, fault
}

// Check sets the state. Its detail is the last fault, for as long as the link is up.
func (in *Inlet) Check(now steadyclock.Instant) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case now.Sub(in.lastGood) < in.timeout:
		in.health.Set(Up, in.fault)
	case now.Sub(in.lastBad) < in.timeout:
		in.health.Set(Down, in.fault)
	case in.lastGood != 0 || in.lastBad != 0:
		in.health.Set(Waiting, "nothing has arrived for "+in.timeout.String())
	}
}

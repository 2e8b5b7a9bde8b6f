package feature

import "time"

// A Standing is who a session is and how good its clock is. Frame records and the clock page carry it.
type Standing struct {
	// Member is the session's name in its group. It is empty for a lone session that was given no name.
	Member string
	// Machine is the same for sessions that share a wall clock, and 0 on a scripted clock.
	Machine int64
	// Sync is the clock's sync state. Reference says that the session's group follows this clock.
	Sync      string
	Reference bool
	// ErrorBound is how far the clock may be from its source, or 0 if that is unknown.
	// It holds for one [PollPeriod], and then grows by GrowthPPM.
	ErrorBound time.Duration
	GrowthPPM  float64
	// Doubt, if set, returns what a suspend since then adds to ErrorBound. It must not block.
	Doubt func() time.Duration
	// Overruns counts the steps that JSBSim and participants did not answer in time.
	Overruns int64
}

// Values of [Standing.Sync] that are known outside network time.
const (
	// SyncFree is a clock without a source.
	SyncFree = "free"
	// SyncAcquiring is a clock whose source has yet to answer.
	SyncAcquiring = "acquiring"
	// SyncHoldover is a clock that cannot check its time against its source.
	SyncHoldover = "holdover"
	// SyncReference stands in frame records for the state of a group's reference.
	SyncReference = "reference"
)

// Standing returns the session's present standing. It never blocks.
func (e *Env) Standing() Standing {
	s := *e.standing.Load()
	s.Overruns = e.Overruns.Load()
	// The first frames after a suspend come before the next poll.
	if s.Doubt != nil && s.ErrorBound > 0 {
		if doubt := s.Doubt(); doubt > 0 {
			s.Sync, s.ErrorBound = SyncHoldover, s.ErrorBound+doubt
		}
	}
	return s
}

// UpdateStanding changes the session's standing, except for Overruns.
func (e *Env) UpdateStanding(change func(*Standing)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	next := *e.standing.Load()
	change(&next)
	e.standing.Store(&next)
}

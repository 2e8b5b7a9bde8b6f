package feature

import "time"

// A Standing is who a session is and how good its clock is. Frame records carry it.
type Standing struct {
	// Member is the session's name in its group. It is empty for a lone session that was given no name.
	Member string
	// Machine is the same for sessions that share a wall clock, and 0 on a scripted clock.
	Machine int64
	// Sync is the clock's sync state, or [SyncReference].
	Sync string
	// ErrorBound is how far the clock may be from its source, or 0 if that is unknown.
	ErrorBound time.Duration
	// Overruns counts the steps that JSBSim and participants did not answer in time.
	Overruns int64
}

// Values of [Standing.Sync] that are known outside network time.
const (
	// SyncFree is a clock without a source.
	SyncFree = "free"
	// SyncReference is the clock that a group follows.
	SyncReference = "reference"
)

// Standing returns the session's present standing. It never blocks.
func (e *Env) Standing() Standing {
	s := *e.standing.Load()
	s.Overruns = e.Overruns.Load()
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

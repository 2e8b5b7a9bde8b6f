// Package simtime is the arithmetic of sim time, alone or in a group.
//
// A [State] says how sim time stands at one tick and how it goes on from there. A
// [Change] turns one state into the next. A group's [Timeline] is a list of changes
// with their ticks. Members exchange the changes and not the resulting times, so a
// late or repeated message still gives the right answer.
package simtime

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// MaxSteps is the furthest sim time, in steps.
	MaxSteps = 1 << 50
	// MaxLeases is how many members can have models, or limit sim time, at once.
	MaxLeases = 24

	// Never is a tick that does not come.
	Never steadyclock.Tick = math.MaxInt64
)

// A Kind is what a change does.
type Kind uint8

// The kinds of change, each with the fields of [Change] that it uses.
const (
	SetPaused Kind = iota + 1 // Paused; it cancels ResumeAt, and a pause cancels PauseAt too
	SetSpeed                  // Speed
	Step                      // Steps, if sim time is paused
	Raise                     // Run and Steps: sim time is at least that
	Nothing                   // it only makes the timeline newer
	ResumeAt                  // Tick, if sim time is paused
	PauseAt                   // Steps; 0 cancels
	Reset                     // Steps: a new run starts there, unless Run is given and is not the next
	SetDate                   // Date
	SetLease                  // Ceiling, Recall, and Name if the author has models: its lease until Tick
	Without                   // Name: the run goes on without that lost member or model
	End                       // sim time stops for good, and every session ends
	Rewind                    // Steps: a new run repeats this one up to there, and pauses if Paused; Run as for Reset
)

// A Change is one thing that a user or a member does to sim time.
type Change struct {
	Kind    Kind
	Paused  bool
	Speed   timemanager.Speed
	Run     int64
	Steps   int64
	Tick    steadyclock.Tick
	Date    steadyclock.Instant
	Ceiling Ceiling
	Name    string
	Recall  Recall `cbor:",omitzero"`
}

// A Request is changes that take effect together.
type Request struct {
	Changes []Change
	// Placed is their tick on the timeline, or 0 until they have one.
	Placed atomic.Int64
}

// A Ceiling is how far one member lets sim time go. The zero Ceiling lets it go anywhere.
type Ceiling struct {
	// If Bounded is set, sim time stops at Steps of Run, and does not move in any other run.
	// With [MaxSteps] it only does the latter.
	Bounded    bool
	Run, Steps int64
	// Holding says that the member is waiting for someone, so frames report a pause.
	Holding bool
	// Fast asks that sim time go straight to the lowest bound, whatever the speed-up.
	Fast bool
}

// Hold is the ceiling that stops sim time wherever it is.
var Hold = Ceiling{Bounded: true, Holding: true}

// A Limit is a ceiling, and who the member is waiting for if it holds.
type Limit struct {
	Ceiling
	Waiting string
	// Models says that the member steps a model in this run, or has lost one.
	Models bool
	// Lost names the lost models that the member holds for. The slice is never changed.
	Lost   []string
	Recall Recall
}

// A Lease is a ceiling in force, which its holder must renew.
//
// The lease of a member without models simply ends, so that its death cannot hold the others
// for good. That of a member with models turns into a hold, since the run needs their state.
// Every member reads that from the timeline, so all stop on the same tick.
type Lease struct {
	Ceiling
	Holder  uint64
	Expires steadyclock.Tick
	// ModelMember is the holder's name if it has models, and is otherwise empty.
	ModelMember string
	Recall      Recall `cbor:",omitzero"`
}

// Lapsed reports whether the lease has turned into a hold by a tick.
func (l *Lease) Lapsed(tick steadyclock.Tick) bool { return l.ModelMember != "" && l.Expires <= tick }

// A State is sim time at one tick, and all that decides how it goes on.
type State struct {
	Tick steadyclock.Tick
	// At is sim time within Run, which began at Start.
	Run       int64
	Start, At timemanager.Position
	// Rewinds counts the runs since the last reset, and RewoundTo is the step that the last of them went back to.
	Rewinds, RewoundTo int64
	// Epoch is the simulated date at sim time 0.
	Epoch  steadyclock.Instant
	Speed  timemanager.Speed
	Paused bool
	// ResumeAt is the tick at which a pause ends, and PauseAt the step at which one
	// begins. Each is 0 if none is planned.
	ResumeAt steadyclock.Tick
	PauseAt  int64
	// Leases may be shared between states, so it is replaced and never changed.
	Leases []Lease
	// Excused is the name in the latest change of kind [Without], and Excuses counts those changes.
	Excused string
	Excuses int64
	// Ended says that the rig was stopped. No later command has any effect.
	Ended bool
}

// Stopped reports whether a user has stopped sim time, so that single steps count.
func (s *State) Stopped() bool { return s.Paused || s.Speed == 0 }

// Ceiling returns the ceilings in force as one: the lowest bound, and any request.
func (s *State) Ceiling() Ceiling {
	var all Ceiling
	if s.Unreplayed() > 0 {
		all = all.And(Hold, s.Run)
	}
	for _, lease := range s.Leases {
		if lease.Expires > s.Tick {
			all = all.And(lease.Ceiling, s.Run)
		} else if lease.Lapsed(s.Tick) {
			all = all.And(Hold, s.Run)
		}
	}
	if all.Steps == MaxSteps {
		all.Bounded, all.Run, all.Steps = false, 0, 0
	}
	return all
}

// And returns the ceiling that keeps to both c and other during a run.
func (c Ceiling) And(other Ceiling, run int64) Ceiling {
	if other.Run != run {
		other.Steps = 0
	}
	if other.Bounded && (!c.Bounded || other.Steps < c.Steps) {
		c.Bounded, c.Run, c.Steps = true, run, other.Steps
	}
	c.Holding = c.Holding || other.Holding
	c.Fast = c.Fast || other.Fast
	return c
}

// Held reports whether anything keeps sim time from moving.
func (s *State) Held() bool {
	ceiling := s.Ceiling()
	return s.Stopped() || ceiling.Holding || ceiling.Fast && !ceiling.Bounded
}

// Advance returns the state at a later tick, if no change comes before then.
func (s State) Advance(tick steadyclock.Tick) State {
	for {
		if s.ResumeAt != 0 && s.ResumeAt <= s.Tick {
			s.Paused, s.ResumeAt = false, 0
		}
		event := s.nextEvent()
		next := max(s.Tick, min(tick, event))
		s.run(int64(next - s.Tick))
		last := next == s.Tick || next < event
		if s.Tick = next; last {
			return s
		}
	}
}

// nextEvent returns the next tick at which a pause ends or a lease expires.
func (s *State) nextEvent() steadyclock.Tick {
	next := Never
	if s.ResumeAt != 0 {
		next = s.ResumeAt
	}
	for _, lease := range s.Leases {
		if lease.Expires > s.Tick {
			next = min(next, lease.Expires)
		}
	}
	return next
}

// run moves sim time over ticks in which no event falls.
func (s *State) run(ticks int64) {
	if s.Stopped() {
		return
	}
	ceiling := s.Ceiling()
	to := s.At.After(ticks, s.Speed)
	bound := timemanager.Position{Steps: ceiling.Steps}
	if ceiling.Fast || ceiling.Bounded && to.Compare(bound) > 0 {
		to = bound
	}
	if pause := (timemanager.Position{Steps: s.PauseAt}); s.PauseAt != 0 && later(to, s.At).Compare(pause) >= 0 {
		to, s.Paused, s.PauseAt = pause, true, 0
	}
	s.At = later(to, s.At)
	s.At.Steps = min(s.At.Steps, MaxSteps)
}

func later(p, q timemanager.Position) timemanager.Position {
	if p.Compare(q) > 0 {
		return p
	}
	return q
}

// Apply returns the state after a change that author makes at s.Tick.
func (s State) Apply(c Change, author uint64, rate steadyclock.Rate) State {
	if s.Ended && c.Kind != SetLease && c.Kind != Raise || !s.follows(c) {
		return s
	}
	switch c.Kind {
	case End:
		s.Ended, s.Paused, s.ResumeAt, s.PauseAt = true, true, 0, 0
	case SetPaused:
		s.Paused, s.ResumeAt = c.Paused, 0
		if c.Paused {
			s.PauseAt = 0
		}
	case SetSpeed:
		s.Speed = c.Speed
	case Step:
		if s.Stopped() {
			s.At.Steps = min(s.At.Steps+c.Steps, MaxSteps)
		}
	case Raise:
		if c.Run == s.Run {
			s.At = later(s.At, timemanager.Position{Steps: c.Steps})
		}
	case ResumeAt:
		if s.Paused {
			s.ResumeAt = c.Tick
		}
	case PauseAt:
		s.PauseAt = c.Steps
	case Rewind:
		s.rewind(c)
	case Reset:
		s.Run, s.Rewinds, s.RewoundTo = s.Run+1, 0, 0
		s.Start, s.PauseAt = timemanager.Position{Steps: c.Steps}, 0
		s.At = s.Start
		// A member has a part in the new run only once it has renewed its lease there.
		s.Leases = slices.Clone(s.Leases)
		for i := range s.Leases {
			s.Leases[i].ModelMember = ""
		}
	case SetDate:
		s.Epoch = c.Date.Add(-units.FromSeconds(min(s.At.Seconds(rate), longestDatedRun)))
	case SetLease:
		s.Leases = s.leasesWith(Lease{c.Ceiling, author, c.Tick, c.Name, c.Recall})
	case Without:
		s.Excused, s.Excuses = c.Name, s.Excuses+1
		s.Leases = slices.DeleteFunc(slices.Clone(s.Leases), func(l Lease) bool {
			return l.Lapsed(s.Tick) && l.ModelMember == c.Name
		})
	}
	// Single steps may pass a planned pause, which would otherwise end the next resume at once.
	if s.Paused && s.PauseAt <= s.At.Steps {
		s.PauseAt = 0
	}
	return s
}

// longestDatedRun is 200 years in seconds. It keeps an epoch within the range of an instant.
const longestDatedRun = 200 * 365 * 86_400

func (s *State) leasesWith(lease Lease) []Lease {
	leases := slices.DeleteFunc(slices.Clone(s.Leases), func(old Lease) bool {
		return old.Holder == lease.Holder || old.Expires <= s.Tick && !old.Lapsed(s.Tick)
	})
	if lease.Ceiling == (Ceiling{}) && lease.ModelMember == "" && lease.Recall == (Recall{}) || len(leases) == MaxLeases {
		return leases
	}
	return append(leases, lease)
}

// Show makes a frame report s. In a new run the frame's steps count from that run's start.
func (s *State) Show(a *timemanager.Advance) {
	if s.Run != a.Run {
		a.Run, a.From = s.Run, s.Start
	}
	a.To, a.Epoch, a.Speed, a.Paused = s.At, s.Epoch, s.Speed, s.Held()
	if s.Ceiling().Fast && !a.Paused {
		a.Speed = timemanager.SpeedOf(float64(max(0, a.To.Steps-a.From.Steps)) / float64(max(1, a.Steps)))
	}
}

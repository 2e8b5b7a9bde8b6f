package simtime

import (
	"fmt"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A rewind starts a new run, and puts sim time straight on its target. The models then take the steps
// up to there again, and sim time holds until every member's lease says that they have.

// A Recall is what a member says of rewinds, in its lease.
type Recall struct {
	// Run is the run that the member is in, and Left is how many of its steps it has yet to replay.
	Run, Left int64 `cbor:",omitzero"`
	// Halt is the first row that its models will not reach, although sim time may have passed it. It is 0 while they follow.
	Halt int64 `cbor:",omitzero"`
	// Obstacle is why it could not rewind to Obstacle.Step or later. Fault is what went wrong in its replay of Run.
	Obstacle, Fault Trouble `cbor:",omitzero"`
}

// A Trouble is why a run cannot be repeated, or was not. The zero Trouble is none.
type Trouble struct {
	_     struct{} `cbor:",toarray"`
	Kind  TroubleKind
	Model string
	Step  int64
}

// A TroubleKind is one of the constants below. Of two troubles at one step, the lower kind is the cause.
type TroubleKind uint8

// The kinds of trouble.
const (
	CannotRestart TroubleKind = iota + 1 // only its user can start the model again
	Gone                                 // the model has left the session
	LogFull                              // the input log ends before the step
	Unrepeatable                         // the model gave other outputs for the same inputs
	WasInexact                           // the model's outputs differ, in a run that had steps without an answer
	OtherInputs                          // the model's inputs differed before its outputs did
	Silent                               // the model gave no answer
	Differs                              // the model's outputs differ at the step, or shortly before
)

// First returns the earlier of two troubles.
func (t Trouble) First(other Trouble) Trouble {
	if t.Kind == 0 || other.Kind != 0 && (other.Step < t.Step || other.Step == t.Step && other.Kind < t.Kind) {
		return other
	}
	return t
}

// Describe says what the trouble is, or returns "".
func (t Trouble) Describe(rate steadyclock.Rate) string {
	if t.Kind == 0 {
		return ""
	}
	differ := fmt.Sprintf("the results first differ at step %d (%.3f s): ", t.Step, rate.Seconds(t.Step))
	switch t.Kind {
	case CannotRestart:
		return "fgtime cannot restart " + t.Model + ", because it did not start it"
	case Gone:
		return t.Model + " took part in this run, and is no longer there to do so again"
	case LogFull:
		return fmt.Sprintf("the input log is full, and ends at %.3f s", rate.Seconds(t.Step-1))
	case Unrepeatable:
		return differ + t.Model + " gave other outputs for the same inputs"
	case WasInexact:
		return differ + t.Model + " gave other outputs, as the first run had steps that were not exact"
	case Silent:
		return differ + t.Model + " gave no answer"
	case OtherInputs:
		return differ + t.Model + " was given other inputs"
	}
	return fmt.Sprintf("the outputs of %s differ by step %d (%.3f s)", t.Model, t.Step, rate.Seconds(t.Step))
}

// StartsRun reports whether the change is a reset or a rewind.
func (c *Change) StartsRun() bool { return c.Kind == Reset || c.Kind == Rewind }

// follows is false for a reset or a rewind that names another run than the next. So several members may ask for one.
func (s *State) follows(c Change) bool { return !c.StartsRun() || c.Run == 0 || c.Run == s.Run+1 }

func (s *State) rewind(c Change) {
	s.Run, s.Rewinds = s.Run+1, s.Rewinds+1
	s.RewoundTo = max(s.Start.Steps, min(c.Steps, s.At.Steps))
	s.At = timemanager.Position{Steps: s.RewoundTo}
	s.Paused, s.ResumeAt, s.PauseAt = s.Paused || c.Paused, 0, 0
}

// Unreplayed returns how many steps the slowest member has yet to replay. It is 0 unless the rig is rewinding.
func (s *State) Unreplayed() (steps int64) {
	if s.Rewinds == 0 {
		return 0
	}
	for i := range s.Leases {
		switch l := &s.Leases[i]; {
		case l.Recall.Run != s.Run && l.ModelMember != "":
			steps = max(steps, 1, s.RewoundTo-s.Start.Steps)
		case l.Recall.Run == s.Run && (l.Expires > s.Tick || l.ModelMember != ""):
			steps = max(steps, l.Recall.Left)
		}
	}
	return steps
}

// Flown returns the step that the models have come to, or will. That is sim time's, unless
// a scenario's pause or a lost model has halted them before sim time could stop.
func (s *State) Flown() int64 {
	step := s.At.Steps
	for i := range s.Leases {
		if l := &s.Leases[i]; l.Recall.Run == s.Run && l.Recall.Halt > 0 && l.Expires > s.Tick {
			step = min(step, l.Recall.Halt-1)
		}
	}
	return step
}

// Troubles returns the first obstacle to a rewind and the first fault of the last one, of all members.
func (s *State) Troubles() (obstacle, fault Trouble) {
	for i := range s.Leases {
		if l := &s.Leases[i]; l.Recall.Run == s.Run && l.Expires > s.Tick {
			obstacle, fault = obstacle.First(l.Recall.Obstacle), fault.First(l.Recall.Fault)
		}
	}
	return obstacle, fault
}

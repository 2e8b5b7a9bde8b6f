package conductor

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

// A solo is a group of one. No write can arrive late, so its timeline is a single state that
// each write and each frame moves on. The conductor's lock guards it.
type solo struct {
	env    *feature.Env
	view   simtime.View
	anchor [1]simtime.Anchor
	lease  [1]simtime.Lease
	// waiting is a reset and what came after it. They wait for a frame, which then shows the run's start.
	// Single steps wait likewise for the frame after the first, since that one has no steps.
	waiting []*simtime.Request

	// last is the last frame as it was governed, and jumped is the clock's sum of jumps then.
	last   timemanager.Advance
	jumped time.Duration
}

func (s *solo) start(env *feature.Env, state simtime.State) {
	*s = solo{env: env, last: timemanager.Advance{Frame: -1, Epoch: state.Epoch}, jumped: env.Clock.Read().Jumped}
	s.view.Timeline.Anchors = s.anchor[:]
	s.anchor[0].State = state
}

// restore comes before frame 0.
func (s *solo) restore(saved statefile.Run, at timemanager.Position) {
	state := &s.anchor[0].State
	if saved.Dated || state.Epoch == s.last.Epoch {
		state.Epoch = saved.Epoch
	}
	state.Run, state.Start, state.At = saved.Number, at, at
	s.last.Run, s.last.To, s.last.Epoch = saved.Number, at, saved.Epoch
}

// handOver returns the state that a network starts from.
func (s *solo) handOver() simtime.State {
	s.placeWaiting(s.anchor[0].Tick)
	state := s.anchor[0].State
	if s.last.Frame < 0 {
		state.Tick = steadyclock.Grid{Rate: s.env.TM.Config().ModelRate}.TickAt(s.env.Clock.Now())
	}
	state.Start, state.Leases = state.At, nil
	return state
}

func (s *solo) View() *simtime.View { return &s.view }

// Now stays at the last frame if the ticks since then cannot be counted, or give no sim time.
func (s *solo) Now() tick {
	cfg, now := s.env.TM.Config(), s.env.Clock.Read()
	frame, _ := s.env.Frames.Newest()
	passed := s.anchor[0].Tick
	if frame.Number != s.last.Frame || now.Jumped != s.jumped || cfg.Policy.Kind != timemanager.Grid ||
		s.last.Grid != (steadyclock.Grid{Rate: cfg.ModelRate, Offset: cfg.Offset}) {
		return passed
	}
	return max(passed, s.last.Tick+tick(min(int64(s.last.Grid.TickAt(now.Steady)-s.last.Tick), cfg.MaxSteps())))
}

func (s *solo) Write(r *simtime.Request) {
	first, begun := r.Changes[0], s.last.Frame >= 0
	if len(s.waiting) > 0 || begun && first.StartsRun() || !begun && first.Kind == simtime.Step {
		s.waiting = append(s.waiting, r)
		return
	}
	s.place(r, s.Now())
}

func (s *solo) placeWaiting(at tick) {
	for _, r := range s.waiting {
		s.place(r, at)
	}
	s.waiting = slices.Delete(s.waiting, 0, len(s.waiting))
}

func (s *solo) place(r *simtime.Request, at tick) {
	state := &s.anchor[0].State
	*state = state.Advance(at)
	for _, change := range r.Changes {
		*state = state.Apply(change, 0, s.env.TM.Config().ModelRate)
	}
	r.Placed.Store(int64(max(1, at)))
}

func (s *solo) Govern(a *timemanager.Advance, limit func(*timemanager.Advance) simtime.Limit) {
	state := &s.anchor[0].State
	s.adopt(a)
	*state = state.Advance(a.Tick)
	if a.Frame > 0 {
		s.placeWaiting(a.Tick)
	}
	state.Show(a)

	l := limit(a)
	s.view.Waiting, s.view.Lost, s.view.Missing = l.Waiting, l.Lost, len(l.Lost) > 0
	if l.Ceiling != s.lease[0].Ceiling || l.Recall != s.lease[0].Recall {
		s.lease[0] = simtime.Lease{Ceiling: l.Ceiling, Expires: simtime.Never, Recall: l.Recall}
		state.Leases = s.lease[:]
		*state = state.Advance(a.Tick)
		state.Show(a)
	}
	s.last = *a
}

// adopt takes in what the TimeManager has done by itself since the last frame. It may have dropped
// ticks for the cap, numbered them anew, restored a saved game, or run another policy.
func (s *solo) adopt(a *timemanager.Advance) {
	state := &s.anchor[0].State
	counted := state.Tick - s.last.Tick
	state.Tick = a.Tick - tick(a.Steps) + counted
	if a.Run != s.last.Run {
		state.Run, state.Tick, state.At = state.Run+a.Run-s.last.Run, a.Tick, a.From
		state.Start, state.Rewinds, state.RewoundTo = a.From, 0, 0
	} else if a.From != s.last.To {
		gained := state.At.Steps - s.last.To.Steps
		state.At = timemanager.Position{Steps: a.From.Steps + gained, Billionths: a.From.Billionths}
	}
	if state.Epoch == s.last.Epoch {
		state.Epoch = a.Epoch
	}
	if a.Resync || a.Frame != s.last.Frame+1 {
		s.jumped = s.env.Clock.Read().Jumped
	}
	s.view.Timeline.Rate = a.Grid.Rate
}

package stepper

import (
	"cmp"
	"fmt"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Grant lets a seat run for one period.
type Grant struct {
	Step int64
	// Sim is the sim time at which the period starts, and Dt is its length, in seconds.
	Sim, Dt float64
	// Tick and Instant are those of the newest frame.
	Tick    steadyclock.Tick
	Instant steadyclock.Instant
	Inputs  []props.Value
}

type phase uint8

const (
	idle    phase = iota
	offered       // granted, but the program does not have it yet
	running
	answered
)

// A Seat is one program's place on a [Stage].
type Seat struct {
	stage     *Stage
	role      Role
	settings  []bool // which outputs are settings
	bell      chan struct{}
	dismissed chan struct{}

	// The rest is guarded by the stage's lock.
	next           int64 // the step of the grant that is out, or of the next one
	phase          phase
	behind, absent bool
	current        Grant
	outputs        []props.Value

	steps, overruns, timeouts int64
	judged                    int64 // grants before this step are in overruns, if they were late
	held, stuck               int64 // ticks: in all, and on the grant that is out
}

func newSeat(st *Stage, role Role) *Seat {
	s := &Seat{
		stage: st, role: role, absent: role.Reserved, bell: make(chan struct{}, 1), dismissed: make(chan struct{}),
		current: Grant{Dt: st.rate.Seconds(role.Period), Inputs: make([]props.Value, len(role.Inputs))},
		outputs: make([]props.Value, len(role.Outputs)),
	}
	for _, n := range role.Outputs {
		_, declared := n.Spec()
		s.settings = append(s.settings, declared)
	}
	return s
}

// News is what [Seat.Take] found.
type News uint8

// After Ended, the program takes its leave and then calls [Seat.Leave].
const (
	Nothing News = iota
	Granted
	Ended
)

// Bell rings when Take may have news.
func (s *Seat) Bell() <-chan struct{} { return s.bell }

// Dismissed is closed when the session's end gives up waiting for the seat.
func (s *Seat) Dismissed() <-chan struct{} { return s.dismissed }

// Take copies each grant to g once, reusing its Inputs. With Ended, g.Step is the
// step at which the run stopped.
func (s *Seat) Take(g *Grant) News {
	st := s.stage
	st.mu.Lock()
	defer st.mu.Unlock()
	switch {
	case s.phase == offered:
		inputs := g.Inputs[:0]
		inputs = append(inputs, s.current.Inputs...)
		*g, s.phase = s.current, running
		g.Inputs = inputs
		return Granted
	case st.closing && st.cursor == st.due && s.phase != running:
		if s.phase == answered {
			s.settle()
		}
		g.Step = st.due
		return Ended
	}
	return Nothing
}

// Answer finishes the grant of that step, with a value for each output; the zero
// Value leaves one as it is. After an error the step is still open.
func (s *Seat) Answer(step int64, outputs []props.Value) error {
	if err := s.expects(step); err != nil {
		return err
	}
	var settings []props.Write
	for i, v := range outputs {
		if v.Type() == props.None {
			continue
		}
		if _, err := s.role.Outputs[i].Check(v); err != nil {
			return err
		}
		if s.settings[i] {
			settings = append(settings, props.Write{Path: s.role.Outputs[i].Path(), Value: v})
		}
	}
	// A setting's hooks may wait, so it is written now and not under the lock.
	if len(settings) > 0 {
		if err := s.stage.tree.Apply(settings...); err != nil {
			return err
		}
	}
	st := s.stage
	st.mu.Lock()
	defer st.mu.Unlock()
	copy(s.outputs, outputs)
	s.phase, s.stuck = answered, 0
	s.steps++
	st.advance()
	return nil
}

func (s *Seat) expects(step int64) error {
	s.stage.mu.Lock()
	defer s.stage.mu.Unlock()
	switch {
	case s.phase != running:
		return fmt.Errorf("step %d was answered, but no step is granted", step)
	case step != s.next:
		return fmt.Errorf("step %d was answered, but step %d is granted", step, s.next)
	}
	return nil
}

// Leave gives up the seat. An answer that it has given still counts.
func (s *Seat) Leave() {
	s.stage.mu.Lock()
	defer s.stage.mu.Unlock()
	if s.phase == answered {
		s.settle()
	}
	s.stage.remove(s)
}

// Arrive says that a reserved seat's program is there. It is owed every step
// that it has missed, unless afresh is set.
func (s *Seat) Arrive(afresh bool) {
	st := s.stage
	st.mu.Lock()
	defer st.mu.Unlock()
	if s.absent = false; s.behind && afresh {
		s.behind = false
		s.skipTo(st.frontier())
	}
	s.judged = max(s.judged, st.due)
	s.catchUp()
}

// Depart keeps the seat for a program that may come back.
func (s *Seat) Depart() {
	st := s.stage
	st.mu.Lock()
	defer st.mu.Unlock()
	if s.absent = true; s.phase == running {
		s.phase = offered
	}
	if st.closing {
		st.remove(s)
	}
}

// Late returns the policy that the seat has now.
func (s *Seat) Late() Late {
	s.stage.mu.Lock()
	defer s.stage.mu.Unlock()
	return s.late()
}

func (s *Seat) late() Late {
	if s.stage.rules.fast {
		return Hold
	}
	return cmp.Or(s.role.Late, s.stage.rules.late)
}

// last returns the last step of the period that starts at next.
func (s *Seat) last() int64 { return s.next + s.role.Period - 1 }

func (s *Seat) owes() bool { return s.phase == offered || s.phase == running }

// blocks reports whether the open step is waiting for s.
func (s *Seat) blocks() bool {
	return !s.behind && s.owes() && s.stage.open && s.last() == s.stage.cursor
}

// awaited also covers a program that is not there: its first state may be an
// input of the others' next step.
func (s *Seat) awaited() bool { return s.blocks() || s.absent && !s.behind }

func (s *Seat) skipTo(step int64) {
	p := s.role.Period
	s.next, s.phase = (step+p-1)/p*p, idle
}

func (s *Seat) grant() {
	st, g := s.stage, &s.current
	g.Step, g.Sim, g.Tick, g.Instant = s.next, st.rate.Seconds(s.next+st.shift), st.tick, st.instant
	for i, n := range s.role.Inputs {
		g.Inputs[i] = n.Value()
	}
	s.phase = offered
	s.ring()
}

func (s *Seat) settle() {
	for i, v := range s.outputs {
		if v.Type() != props.None && !s.settings[i] {
			_ = s.role.Outputs[i].Set(v) // Answer has checked it.
		}
	}
	s.next, s.phase = s.next+s.role.Period, idle
}

// catchUp moves a seat that was left behind, at its own pace.
func (s *Seat) catchUp() {
	if !s.behind || s.owes() {
		return
	}
	if s.phase == answered {
		s.settle()
	}
	if s.next < s.stage.frontier() {
		s.grant()
	} else {
		s.behind = s.absent
	}
}

func (s *Seat) ring() {
	select {
	case s.bell <- struct{}{}:
	default:
	}
}

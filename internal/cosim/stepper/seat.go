package stepper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// A Role is what a model asks for.
type Role struct {
	Name string
	// Period is in model steps, at least 1.
	Period          int64
	Late            Late
	Inputs, Outputs []signals.Port
	// Joiner marks a program that has come by itself. It counts among those that the start waits
	// for. Any other model is part of the set-up, and every run waits for it.
	Joiner bool
	// Once says that only its user can start the model again, so that a rewind is refused.
	Once bool
	// Uncompared counts the last outputs, which not every answer has. A replay does not compare them.
	Uncompared int
}

// matters reports whether the others' results depend on the model.
func (r *Role) matters() bool { return !r.Joiner || len(r.Outputs) > 0 }

type phase uint8

const (
	idle    phase = iota
	offered       // it has a job, which its model has not taken yet
	running
	answered
)

// A Seat is a model's place in the steps. It outlasts the program that fills it.
type Seat struct {
	st              *Stepper
	role            Role
	inputs, outputs []*signals.Signal
	bell            chan struct{}
	// life ends when the seat is removed.
	life context.Context
	end  context.CancelFunc

	// The rest is guarded by the stepper's lock.
	job     job
	phase   phase
	next    int64 // the step of the grant that is out, or of the next one
	current Grant
	results []props.Value
	// epoch counts the times that the model had to start. taken is the epoch of the job that it took last.
	epoch, taken int64
	// pinned marks the inputs that keep their start values during initialization.
	pinned []bool

	// worker has the model, if a hurry may borrow it.
	worker *worker
	usage  usage

	// served says that a program is there, and behind that steps close without it.
	served, behind bool
	// lost is why its model went in this run, or nil. excused says that the user has chosen to go on without it.
	lost    error
	excused bool
	// tookPart says that a model has taken a step of this run.
	tookPart bool
	// left says that the seat stays only until its last answer is stored.
	left bool
	// comesLate says that the model is not initialized with the others, as in the run that is repeated.
	comesLate bool
	history   *history

	steps, overruns, timeouts int64
	judged                    int64 // grants before this step are in overruns, if they were late
	held, stuck               int64 // ticks: in all, and on the grant that is out
	stuckInPause              int64 // ticks on that grant while a user had paused
}

// Add makes a seat, from the next step that suits its period. Call [Seat.Serve] next.
func (st *Stepper) Add(role Role) (*Seat, error) {
	s := &Seat{
		st: st, role: role, bell: make(chan struct{}, 1), epoch: 1, served: role.Joiner,
		current: Grant{Dt: st.rate.Seconds(role.Period), Inputs: make([]props.Value, len(role.Inputs))},
		pinned:  make([]bool, len(role.Inputs)),
	}
	s.life, s.end = context.WithCancel(context.Background())
	if err := st.insert(s); err != nil {
		return nil, err
	}
	st.gather()
	return s, nil
}

func (st *Stepper) insert(s *Seat) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	old := st.named(s.role.Name)
	switch {
	case st.closing:
		return errors.New("the session is ending")
	case old != nil && (old.served || !old.role.Joiner):
		return fmt.Errorf("the name %s is taken", s.role.Name)
	}
	if err := s.bind(); err != nil {
		return err
	}
	s.skipTo(st.frontier())
	st.placeSeat(s)
	at, _ := slices.BinarySearchFunc(st.seats, s.role.Name,
		func(other *Seat, name string) int { return strings.Compare(other.role.Name, name) })
	st.seats = slices.Insert(st.seats, at, s)
	if old != nil {
		// A program that was started again has not the state that the lost one had.
		if old.holdsAsLost() && old.tookPart {
			s.lost, s.tookPart = old.lost, true
		}
		st.remove(old)
	}
	return nil
}

func (st *Stepper) named(name string) *Seat {
	if i := slices.IndexFunc(st.seats, func(s *Seat) bool { return s.role.Name == name }); i >= 0 {
		return st.seats[i]
	}
	return nil
}

// bind finds the signals of the seat's ports.
func (s *Seat) bind() error {
	table := s.st.table
	for _, port := range s.role.Outputs {
		signal, err := table.Output(port)
		if err != nil {
			return err
		}
		s.outputs = append(s.outputs, signal)
	}
	for _, port := range s.role.Inputs {
		signal, err := table.Input(port)
		if err != nil {
			return err
		}
		if slices.Contains(s.outputs, signal) {
			signal.ReadBack()
		}
		s.inputs = append(s.inputs, signal)
	}
	return nil
}

// remove takes a seat out. An answer that it has given still counts.
func (st *Stepper) remove(s *Seat) {
	if i := slices.Index(st.seats, s); i >= 0 {
		st.seats = slices.Delete(st.seats, i, i+1)
		s.store()
		s.end()
	}
}

// Removed is closed once the seat is no longer among the stepper's.
func (s *Seat) Removed() <-chan struct{} { return s.life.Done() }

// Late returns the policy that the seat has now.
func (s *Seat) Late() Late {
	s.st.mu.Lock()
	defer s.st.mu.Unlock()
	return s.late()
}

func (s *Seat) late() Late {
	if s.st.rules.fast || s.st.racing {
		return Hold
	}
	return cmp.Or(s.role.Late, s.st.rules.late)
}

// take copies the next job's grant to g, reusing its Inputs.
func (s *Seat) take(g *Grant) (_ job, epoch int64) {
	st := s.st
	st.mu.Lock()
	defer st.mu.Unlock()
	select {
	case <-s.bell: // It rang for what is taken now.
	default:
	}
	s.taken = s.epoch
	switch {
	case s.phase == offered && s.lost == nil:
		s.takeOffer(g)
		return s.job, s.epoch
	case st.closing && st.idle():
		s.store()
		g.Step = st.due
		return endJob, s.epoch
	}
	return noJob, s.epoch
}

func (s *Seat) takeOffer(g *Grant) {
	inputs := g.Inputs[:0]
	inputs = append(inputs, s.current.Inputs...)
	*g, s.phase = s.current, running
	g.Inputs, g.Origin, g.Stop, g.Polls = inputs, s.st.origin, s.stopTime(), s.st.rules.polls
	s.tookPart = s.tookPart || s.job == stepJob
}

func (s *Seat) stopTime() float64 {
	if s.st.lastStep == 0 {
		return 0
	}
	return s.st.rate.Seconds(s.firstFrom(s.st.lastStep))
}

// answer finishes the job that was taken last. It reports whether the caller now leads a hurry.
func (s *Seat) answer(job job, g *Grant, outputs []props.Value, mayLead bool) (leads bool) {
	st := s.st
	st.mu.Lock()
	defer st.mu.Unlock()
	if s.taken != s.epoch {
		s.ring() // The job was of a run that has ended, and the next run may have one.
		return false
	}
	s.results = append(s.results[:0], outputs...)
	s.job, s.phase, s.current.Batched = job, answered, g.Batched
	s.stuck, s.stuckInPause = 0, 0
	if job == stepJob {
		s.steps++
		s.stopTiming()
	}
	leads = mayLead && st.beginHurry()
	st.advance()
	return leads
}

// A Refusal is an answer with a value that its property does not take.
type Refusal struct{ error }

// admit checks an answer. A setting's hooks may wait, so it writes settings now and not under the lock.
// A replayed answer writes none, since a setting may be a command.
func (s *Seat) admit(outputs []props.Value, replayed bool) error {
	var settings []props.Write
	for i, v := range outputs {
		port := &s.role.Outputs[i]
		if v.Type() == props.None || port.Type != props.None {
			continue
		}
		if _, err := port.Node.Check(v); err != nil {
			return Refusal{err}
		}
		if s.outputs[i].Declared() && !replayed {
			settings = append(settings, props.Write{Path: port.Node.Path(), Value: v})
		}
	}
	if len(settings) == 0 {
		return nil
	}
	if err := s.st.tree.Apply(settings...); err != nil {
		return Refusal{err}
	}
	return nil
}

// offer gives the model a job, with the inputs as they are now.
func (s *Seat) offer(job job) {
	st, g := s.st, &s.current
	g.Run, g.Step, g.Sim, g.Tick, g.Instant = st.run, s.next, st.rate.Seconds(s.next), st.tick, st.instant
	for i, signal := range s.inputs {
		g.Inputs[i] = signal.Value()
		if job == initializeJob {
			g.Inputs[i] = s.initial(i)
		}
	}
	g.Final, g.Ahead = job == initializeJob && st.finalRound, 0
	g.replayed = st.table.Replaying()
	if job == stepJob && st.racing && len(st.seats) == 1 && !st.tapsFeed && !st.fedByMembers() &&
		!slices.ContainsFunc(s.inputs, (*signals.Signal).Written) {
		g.Ahead = max(0, st.quietUntil()-1-s.next) / s.role.Period
	}
	s.job, s.phase = job, offered
	s.startTiming()
	if !st.hurrying || !s.awaitsHurry() {
		s.ring()
	}
}

// store writes the outputs of an answer, if there is one, to the table.
func (s *Seat) store() {
	if s.phase != answered {
		return
	}
	s.digest()
	for i, v := range s.results {
		if !s.outputs[i].Declared() {
			s.st.check(s.st.table.Set(s.outputs[i], v))
		}
	}
	if s.job == stepJob {
		s.next += s.role.Period
	}
	s.phase = idle
}

// catchUp moves a model that was left behind, at its own pace.
func (s *Seat) catchUp() {
	if !s.behind || s.owes() {
		return
	}
	s.store()
	if s.next < s.st.frontier() {
		s.offer(stepJob)
	} else if s.present() && !s.st.starting {
		s.behind = false
	}
}

// restart drops what the seat has of the old run.
func (s *Seat) restart(reset bool) {
	s.epoch++
	s.behind, s.lost, s.excused, s.tookPart = false, nil, false, false
	s.judged, s.stuck, s.stuckInPause = 0, 0, 0
	if s.st.rewinding {
		s.judged = s.st.target // These steps have no time by which they are due.
	}
	s.current.Reset, s.current.Batched = reset, 0
	clear(s.pinned)
	s.skipTo(s.st.cursor)
	s.st.placeSeat(s)
}

func (s *Seat) skipTo(step int64) { s.next, s.phase = s.firstFrom(step), idle }

// firstFrom returns the first step at or after that one at which a period starts.
func (s *Seat) firstFrom(step int64) int64 {
	return (step + s.role.Period - 1) / s.role.Period * s.role.Period
}

// last returns the last step of the period that starts at next.
func (s *Seat) last() int64 { return s.next + s.role.Period - 1 }

// done returns the first step that the model has not answered for.
func (s *Seat) done() int64 {
	if s.phase == answered && s.job == stepJob {
		return s.last() + 1
	}
	return s.next
}

func (s *Seat) owes() bool { return s.phase == offered || s.phase == running }

// present reports whether the seat has a model that can be stepped.
func (s *Seat) present() bool { return s.served && s.lost == nil }

// closesNow reports whether the seat's job ends with the open step.
func (s *Seat) closesNow() bool { return !s.behind && (s.st.starting || s.last() == s.st.cursor) }

// blocks reports whether the open step is waiting for the model's answer.
func (s *Seat) blocks() bool { return s.owes() && s.st.stage == answering && s.closesNow() }

// expected reports whether the next step must wait for a model that is not there.
func (s *Seat) expected() bool { return !s.behind && !s.left && !s.present() }

// awaited reports whether the stepper cannot go on without the model.
func (s *Seat) awaited() bool { return s.blocks() || s.expected() }

// batching reports whether the model may be working on steps that have not opened.
func (s *Seat) batching() bool { return s.current.Batched > 0 || s.owes() && s.current.Ahead > 0 }

func (s *Seat) ring() { bell.Ring(s.bell) }

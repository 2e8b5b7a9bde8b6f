package stepper

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Grant lets a participant run for one period.
type Grant struct {
	Run, Step int64
	// Sim is the sim time at which the period starts, and Dt is its length, in seconds.
	Sim, Dt float64
	// Tick and Instant are those of the newest frame.
	Tick    steadyclock.Tick
	Instant steadyclock.Instant
	Inputs  []props.Value
	// Ahead counts the grants after this one that a program may work on at once, with the same inputs, though
	// it still takes and answers each. There are such grants only flat out, when no one else's steps feed it.
	Ahead int64
}

type phase uint8

const (
	idle    phase = iota
	offered       // granted, but the program does not have it yet
	running
	answered
)

// A Participant is one program that a [Stepper] steps.
type Participant struct {
	st        *Stepper
	role      Role
	settings  []bool // which outputs are settings
	fed       bool   // whether a connection writes one of its inputs
	bell      chan struct{}
	dismissed chan struct{}

	// The rest is guarded by the stepper's lock.
	next           int64 // the step of the grant that is out, or of the next one
	phase          phase
	behind, absent bool
	current        Grant
	outputs        []props.Value
	// reset is the start of a new run that the program has yet to hear of, or nil.
	reset *Grant
	// obsolete is the step of the old run that the program is still working on, or nil.
	obsolete *int64

	steps, overruns, timeouts int64
	judged                    int64 // grants before this step are in overruns, if they were late
	held, stuck               int64 // ticks: in all, and on the grant that is out
}

func newParticipant(st *Stepper, role Role) *Participant {
	p := &Participant{
		st: st, role: role, absent: role.Reserved, bell: make(chan struct{}, 1), dismissed: make(chan struct{}),
		current: Grant{Dt: st.rate.Seconds(role.Period), Inputs: make([]props.Value, len(role.Inputs))},
	}
	p.fed = slices.ContainsFunc(role.Inputs, st.feeds)
	for _, n := range role.Outputs {
		p.settings = append(p.settings, isSetting(n))
	}
	return p
}

func isSetting(n *props.Node) bool {
	_, declared := n.Spec()
	return declared
}

// News is what [Participant.Take] found.
type News uint8

// The kinds of news.
const (
	Nothing News = iota
	Granted
	// After Ended, the program takes its leave and then calls [Participant.Leave].
	Ended
	// After Reset, the program goes back to its initial state. A reserved participant
	// is absent until it has done that, and then calls [Participant.Arrive].
	Reset
)

// Bell rings when Take may have news.
func (p *Participant) Bell() <-chan struct{} { return p.bell }

// Dismissed is closed when the session's end gives up waiting for the participant.
func (p *Participant) Dismissed() <-chan struct{} { return p.dismissed }

// Take copies each grant to g once, reusing its Inputs. With Ended, g.Step is the
// step at which the run stopped. With Reset, g says where the new run starts.
func (p *Participant) Take(g *Grant) News {
	st := p.st
	st.mu.Lock()
	defer st.mu.Unlock()
	switch {
	case p.obsolete != nil:
	case p.reset != nil:
		g.Run, g.Step, g.Sim = p.reset.Run, p.reset.Step, p.reset.Sim
		p.reset = nil
		return Reset
	case p.phase == offered:
		inputs := g.Inputs[:0]
		inputs = append(inputs, p.current.Inputs...)
		*g, p.phase = p.current, running
		g.Inputs = inputs
		return Granted
	case st.closing && st.idle() && p.phase != running:
		if p.phase == answered {
			p.settle()
		}
		g.Step = st.due
		return Ended
	}
	return Nothing
}

// Answer finishes the grant of that step, with a value for each output; the zero
// Value leaves one as it is. After an error the step is still open.
func (p *Participant) Answer(step int64, outputs []props.Value) error {
	if err := p.expects(step); err != nil {
		return err
	}
	if !p.role.Owner {
		if err := p.admit(outputs); err != nil {
			return err
		}
	}
	st := p.st
	st.mu.Lock()
	defer st.mu.Unlock()
	if p.obsolete != nil {
		p.obsolete = nil
		p.ring()
		return nil
	}
	p.outputs = append(p.outputs[:0], outputs...)
	p.phase, p.stuck = answered, 0
	p.steps++
	st.advance()
	return nil
}

// admit checks an answer. A setting's hooks may wait, so it writes settings now and not under the lock.
func (p *Participant) admit(outputs []props.Value) error {
	var settings []props.Write
	for i, v := range outputs {
		if v.Type() == props.None {
			continue
		}
		if _, err := p.role.Outputs[i].Check(v); err != nil {
			return err
		}
		if p.settings[i] {
			settings = append(settings, props.Write{Path: p.role.Outputs[i].Path(), Value: v})
		}
	}
	if len(settings) == 0 {
		return nil
	}
	return p.st.tree.Apply(settings...)
}

func (p *Participant) expects(step int64) error {
	p.st.mu.Lock()
	defer p.st.mu.Unlock()
	switch {
	case p.obsolete != nil && *p.obsolete == step:
	case p.phase != running:
		return fmt.Errorf("step %d was answered, but no step is granted", step)
	case step != p.next:
		return fmt.Errorf("step %d was answered, but step %d is granted", step, p.next)
	}
	return nil
}

// Leave takes the participant out. An answer that it has given still counts.
func (p *Participant) Leave() {
	p.st.mu.Lock()
	defer p.st.mu.Unlock()
	if p.phase == answered {
		p.settle()
	}
	p.st.remove(p)
}

// Arrive says that a reserved participant's program is there. It is owed every step
// that it has missed, unless afresh is set.
func (p *Participant) Arrive(afresh bool) {
	st := p.st
	st.mu.Lock()
	defer st.mu.Unlock()
	// A reset that came while the program was arriving needs an arrival of its own.
	p.absent = p.reset != nil
	for _, n := range p.role.Outputs {
		delete(st.unwritten, n) // The program has written its first outputs.
	}
	if p.behind && afresh {
		p.behind = false
		p.skipTo(st.frontier())
	}
	p.judged = max(p.judged, st.due)
	st.advance()
}

// Depart says that a reserved participant's program has gone, and may come back.
func (p *Participant) Depart() {
	st := p.st
	st.mu.Lock()
	defer st.mu.Unlock()
	p.absent, p.obsolete = true, nil
	if p.phase == running {
		p.phase = offered
	}
	if st.closing {
		st.remove(p)
	}
}

// Late returns the policy that the participant has now.
func (p *Participant) Late() Late {
	p.st.mu.Lock()
	defer p.st.mu.Unlock()
	return p.late()
}

func (p *Participant) late() Late {
	if p.st.rules.fast || p.st.racing {
		return Hold
	}
	return cmp.Or(p.role.Late, p.st.rules.late)
}

// last returns the last step of the period that starts at next.
func (p *Participant) last() int64 { return p.next + p.role.Period - 1 }

func (p *Participant) owes() bool { return p.phase == offered || p.phase == running }

// blocks reports whether the open step is waiting for p.
func (p *Participant) blocks() bool {
	return !p.behind && p.owes() && p.st.open && p.last() == p.st.cursor
}

// expected reports whether the next step must wait for a program that is not there.
// The state that the program starts in may be an input of the other participants.
func (p *Participant) expected() bool { return p.absent && !p.behind }

// awaited reports whether the stepper cannot go on without p.
func (p *Participant) awaited() bool { return p.blocks() || p.expected() }

// restart drops what p has of the old run, and tells it of the new one.
func (p *Participant) restart() {
	st := p.st
	if p.phase == running {
		p.obsolete = new(p.next)
	}
	p.reset = &Grant{Run: st.run, Step: st.cursor, Sim: st.rate.Seconds(st.cursor)}
	p.absent, p.behind, p.judged = p.role.Reserved, false, 0
	p.skipTo(st.cursor)
	p.ring()
}

func (p *Participant) skipTo(step int64) {
	period := p.role.Period
	p.next, p.phase = (step+period-1)/period*period, idle
}

func (p *Participant) grant() {
	st, g := p.st, &p.current
	g.Run, g.Step, g.Sim, g.Tick, g.Instant = st.run, p.next, st.rate.Seconds(p.next), st.tick, st.instant
	for i, n := range p.role.Inputs {
		g.Inputs[i] = n.Value()
		if st.unwritten[n] && g.Inputs[i].Float() == 0 {
			g.Inputs[i] = props.Value{}
		}
	}
	g.Ahead = 0
	if st.racing && len(st.participants) == 1 && !p.fed {
		g.Ahead = max(0, st.due-1-p.next) / p.role.Period
	}
	p.phase = offered
	p.ring()
}

func (p *Participant) settle() {
	for i, v := range p.outputs {
		if p.role.Owner {
			p.role.Outputs[i].Publish(v)
		} else if v.Type() != props.None && !p.settings[i] {
			_ = p.role.Outputs[i].Set(v) // Answer has checked it.
			delete(p.st.unwritten, p.role.Outputs[i])
		}
	}
	p.next, p.phase = p.next+p.role.Period, idle
}

// catchUp moves a participant that was left behind, at its own pace.
func (p *Participant) catchUp() {
	if !p.behind || p.owes() {
		return
	}
	if p.phase == answered {
		p.settle()
	}
	if p.next < p.st.frontier() {
		p.grant()
	} else {
		p.behind = p.absent
	}
}

func (p *Participant) ring() {
	select {
	case p.bell <- struct{}{}:
	default:
	}
}

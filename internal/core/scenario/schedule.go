package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// SetAtPath takes a text of the form "SEC PATH=VALUE", which schedules one input.
const SetAtPath = Root + "set-at"

// A scheduled is an input that waits for its step. It comes from outside, so it is logged and belongs to one run.
type scheduled struct {
	*event
	run int64
}

// SetAt returns the write that schedules an input for a sim time.
func SetAt(sec string, input props.Write) (props.Write, error) {
	_, err := timeSpec.Check(props.Untyped(sec))
	return props.Write{Path: SetAtPath, Value: props.Of(fmt.Sprintf("%s %s=%s", sec, input.Path, input.Value))}, err
}

func parseSetAt(text string) (*event, error) {
	sec, rest, _ := strings.Cut(text, " ")
	typed, value, ok := strings.Cut(rest, "=")
	if !ok {
		return nil, errors.New("not SEC PATH=VALUE")
	}
	at, errAt := timeSpec.Check(props.Untyped(sec))
	path, errPath := props.Resolve("/", strings.TrimSpace(typed))
	const place = "set --at"
	return &event{
		place: place, timed: true, at: at.Float(), outcome: outcome{state: waiting},
		sets: []*assignment{{use{path: path, place: place}, parseCell(value, '.')}},
	}, errors.Join(errAt, errPath)
}

// takeSetAt schedules an input in a guard, since only there can it be refused, and no step may pass in between.
func (f *Feature) takeSetAt(pending props.Pending) error {
	text := pending.Value(f.setAt.Node).String()
	if text == "" {
		return nil
	}
	e, err := parseSetAt(text)
	switch {
	case err != nil:
		return err
	case f.stepless.Load():
		return errors.New("the session steps no model, so it has no signals")
	case !f.playing.Load():
		return errStarting
	case f.owners.Owner(e.sets[0].path) != "":
		return f.player.checkColumns(&e.sets[0].use) // forwardSetAt does the rest, since a guard may not wait.
	}
	return f.player.schedule(e)
}

// forwardSetAt passes an input for another member's signal to that member, whose steps take it and whose log keeps it.
func (f *Feature) forwardSetAt(writes []props.Write) error {
	for i, w := range writes {
		if n, err := f.player.env.Tree.Find(w.Path); err != nil || n.Target() != f.setAt.Node {
			continue
		}
		e, err := parseSetAt(w.Value.String())
		if err != nil {
			continue // The guard has let it pass, so it is empty.
		}
		input := e.sets[0]
		if err := f.owners.SetAt(props.Of(e.at).String(), input.path, input.value.text); err != nil {
			return &props.Error{Path: SetAtPath, Err: err, Write: i}
		}
	}
	return nil
}

// schedule adds an input to the run that sim time is in, unless its step is due already.
func (p *player) schedule(e *event) (err error) {
	p.tapInputs()
	e.step = conductor.StepsIn(e.at, p.st.Rate())
	p.st.Peek(func(run, due int64, started bool) {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch {
		case !started:
			err = errStarting
		case p.st.Table().IsShut():
			err = errors.New("a replay takes no inputs from outside; a rewind or a reset ends it")
		case e.step < due:
			err = fmt.Errorf("sim time is at %.3f s, and has passed %g s", p.st.Rate().Seconds(due), e.at)
		case len(p.scheduled) >= MaxEvents:
			err = fmt.Errorf("%d inputs are waiting already", MaxEvents)
		default:
			err = p.admitScheduled(e.sets[0])
		}
		if err == nil {
			p.scheduled, p.changed = append(p.scheduled, scheduled{e, run}), true
		}
	})
	return err
}

var errStarting = errors.New("the session is still starting")

// admitScheduled looks in the signal table, because the tree is locked while it takes a write.
func (p *player) admitScheduled(a *assignment) error {
	for _, s := range p.st.Table().All() {
		if s.Path() == a.path {
			a.signal = s
		}
	}
	if a.signal == nil && p.shared {
		return fmt.Errorf("%s is no signal: no member shares it, and no model, connection or step record here uses it", a.path)
	} else if a.signal == nil {
		return fmt.Errorf("%s is no signal: no model, connection or step record uses it", a.path)
	}
	if err := p.verifyUse(&a.use, true); err != nil {
		return err
	}
	return a.admit(a.value)
}

// putScheduled gives a step the inputs that were scheduled for it, and drops those of earlier runs.
func (p *player) putScheduled(m signals.Moment) {
	p.scheduled = slices.DeleteFunc(p.scheduled, func(s scheduled) bool {
		isDue := s.run == m.Run && s.step <= m.Step && !m.Starting
		if isDue {
			a := s.sets[0]
			p.st.Misfit(a.placed(p.st.Table().Put(a.signal, a.valueOf(a.value))))
			p.news = append(p.news, news{event: s.event, Moment: m})
		}
		over := isDue || s.run < m.Run
		p.changed = p.changed || over
		return over
	})
}

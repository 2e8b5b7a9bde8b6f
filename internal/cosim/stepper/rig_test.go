package stepper

import (
	"context"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

// A bench is a session on a scripted clock, at two steps a frame.
type bench struct {
	*featuretest.Session
	t       *testing.T
	stepper *Stepper
	actors  []*actor
}

func start(t *testing.T, settings ...string) (*bench, error) {
	t.Helper()
	b := &bench{t: t}
	var err error
	declare := func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
		f := Declare(tree, sim)
		return func(ctx context.Context, env *feature.Env) (err error) {
			if b.stepper, err = f.Open(env, true); err != nil {
				return err
			}
			return f.Start(ctx, env)
		}
	}
	b.Session, err = featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)), settings,
		featuretest.Conducted(declare))
	t.Cleanup(b.leave)
	return b, err
}

func newBench(t *testing.T, settings ...string) *bench {
	t.Helper()
	b, err := start(t, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *bench) leave() {
	for _, a := range b.actors {
		a.Leave()
	}
}

// frames runs n frames and returns their model steps.
func (b *bench) frames(n int) (steps int) {
	for range n {
		steps += b.Frame().SimSteps
	}
	return steps
}

// settle lets the actors answer until none has anything to do.
func settle(actors ...*actor) {
	for busy := true; busy; {
		busy = false
		for _, a := range actors {
			busy = a.act() || busy
		}
	}
}

// shown returns a cell of the first row of the table.
func (b *bench) shown(name string) string {
	b.Poll()
	return b.Tree.Get(Root + "participant/" + name).String()
}

func (b *bench) node(path string) *props.Node {
	n, err := b.Tree.Make(path)
	if err != nil {
		b.t.Fatal(err)
	}
	return n
}

// An actor writes /NAME, a function of all that it has read.
type actor struct {
	*Participant
	t      *testing.T
	state  float64
	steps  []int64
	inputs []float64
	last   Grant
}

func (b *bench) join(role Role, reads ...string) *actor {
	b.t.Helper()
	role.Period, role.Outputs = max(role.Period, 1), []*props.Node{b.node("/" + role.Name)}
	for _, name := range reads {
		role.Inputs = append(role.Inputs, b.node("/"+name))
	}
	participant, err := b.stepper.Join(role)
	if err != nil {
		b.t.Fatal(err)
	}
	a := &actor{Participant: participant, t: b.t}
	b.actors = append(b.actors, a)
	return a
}

// act answers one grant, if there is one.
func (a *actor) act() bool {
	switch a.Take(&a.last) {
	case Reset:
		a.state, a.steps, a.inputs = 0, nil, nil
		return true
	case Nothing, Ended:
		return false
	case Granted:
	}
	a.steps = append(a.steps, a.last.Step)
	a.state++
	for _, v := range a.last.Inputs {
		a.inputs = append(a.inputs, v.Float())
		a.state = a.state/2 + v.Float()/3
	}
	if err := a.Answer(a.last.Step, []props.Value{props.Of(a.state)}); err != nil {
		a.t.Error(err)
	}
	return true
}

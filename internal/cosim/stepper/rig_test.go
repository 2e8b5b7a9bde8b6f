package stepper

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

// A bench is a session on a scripted clock, at two steps a frame.
type bench struct {
	*featuretest.Session
	t       *testing.T
	stepper *Stepper
	actors  []*actor
	host    *scripted.Host
}

func start(t *testing.T, settings ...string) (*bench, error) {
	t.Helper()
	return startWith(t, func(*bench) {}, settings...)
}

// startWith calls setUp where a session adds its FMUs and taps.
func startWith(t *testing.T, setUp func(*bench), settings ...string) (*bench, error) {
	t.Helper()
	b := &bench{t: t, host: scripted.New(time.Unix(1_800_000_000, 0))}
	var err error
	declare := func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
		f := Declare(tree, sim)
		return func(ctx context.Context, env *feature.Env) (err error) {
			if b.stepper, err = f.Open(env, true); err != nil {
				return err
			}
			setUp(b)
			return f.Start(ctx, env)
		}
	}
	b.Session, err = featuretest.Start(t, b.host, settings,
		featuretest.Conducted(declare))
	t.Cleanup(b.leave)
	return b, err
}

func newBench(t *testing.T, settings ...string) *bench {
	t.Helper()
	return newBenchWith(t, func(*bench) {}, settings...)
}

func newBenchWith(t *testing.T, setUp func(*bench), settings ...string) *bench {
	t.Helper()
	b, err := startWith(t, setUp, settings...)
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

// Frame also lets the actors start, so that a test need only say when they step.
func (b *bench) Frame() timemanager.Frame {
	f := b.Session.Frame()
	for busy := true; busy; {
		busy = false
		for _, a := range b.actors {
			if a.job == initializeJob && a.phase == offered {
				busy = a.act() || busy
			}
		}
	}
	return f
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
	n, err := b.stepper.tree.Make(path)
	if err != nil {
		b.t.Fatal(err)
	}
	return n
}

// An actor writes /NAME, a function of all that it has read. It works only when a test tells it to.
type actor struct {
	*Seat
	worker *worker
	t      *testing.T
	state  float64
	steps  []int64
	inputs []float64
	last   Grant
	// during, if set, runs inside each step.
	during func()
}

// join adds a program that joins by itself.
func (b *bench) join(role Role, reads ...string) *actor {
	b.t.Helper()
	role.Joiner = true
	a := b.reserve(role, reads...)
	a.come()
	return a
}

// reserve adds a seat whose program has yet to come.
func (b *bench) reserve(role Role, reads ...string) *actor {
	b.t.Helper()
	role.Period = max(role.Period, 1)
	if role.Outputs == nil {
		role.Outputs = plainPorts(b.node("/" + role.Name))
	}
	for _, name := range reads {
		role.Inputs = append(role.Inputs, signals.Port{Node: b.node("/" + name)})
	}
	a := &actor{Seat: b.add(role), t: b.t}
	b.actors = append(b.actors, a)
	return a
}

func (b *bench) add(role Role) *Seat {
	b.t.Helper()
	seat, err := b.stepper.Add(role)
	if err != nil {
		b.t.Fatal(err)
	}
	return seat
}

func (b *bench) signal(path string) *signals.Signal {
	b.t.Helper()
	signal, err := b.stepper.Signal(b.node(path))
	if err != nil {
		b.t.Fatal(err)
	}
	return signal
}

func (a *actor) come() {
	a.worker = &worker{seat: a.Seat, model: a, ctx: a.t.Context()}
	a.arrive(a.worker)
}

func (a *actor) Leave() { a.depart(nil) }

func (a *actor) crash() { a.depart(errors.New("it crashed")) }

// act does one job, if there is one.
func (a *actor) act() bool {
	if !a.served || a.worker.ended {
		return false
	}
	worked := a.worker.work()
	if a.worker.err != nil {
		a.t.Error(a.worker.err)
	}
	return worked
}

func (a *actor) Start(_ context.Context, g *Grant) error {
	a.state, a.steps, a.inputs, a.last = 0, nil, nil, *g
	return nil
}

func (*actor) Initialize(context.Context, *Grant) ([]props.Value, error) { return nil, nil }
func (*actor) Idle(context.Context, <-chan struct{}) error               { return nil }

func (a *actor) End(_ context.Context, g *Grant) ([]props.Value, error) {
	a.last = *g
	return nil, nil
}

func (a *actor) Step(_ context.Context, g *Grant) ([]props.Value, error) {
	a.last, a.steps = *g, append(a.steps, g.Step)
	a.state++
	for _, v := range g.Inputs {
		a.inputs = append(a.inputs, v.Float())
		a.state = a.state/2 + v.Float()/3
	}
	if a.during != nil {
		a.during()
	}
	return []props.Value{props.Of(a.state)}, nil
}

// A fixed model gives the same answer to every step.
type fixed struct {
	actor
	outputs []props.Value
}

func (f *fixed) Step(context.Context, *Grant) ([]props.Value, error) { return f.outputs, nil }

// plainPorts returns a port with no type or unit for each property.
func plainPorts(nodes ...*props.Node) []signals.Port {
	ports := make([]signals.Port, len(nodes))
	for i, n := range nodes {
		ports[i].Node = n
	}
	return ports
}

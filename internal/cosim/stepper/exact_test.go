package stepper

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

var seeds = flag.Uint64("seeds", 150, "how many random systems to compare with the reference master")

func TestRandomSystemsGiveTheReferenceRowsAtAnyPace(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			sys := randomSystem(r)
			for _, pace := range []string{
				clockprops.SpeedUp + "=1", fmt.Sprint(clockprops.SpeedUp, "=", 0.1+r.ExpFloat64()*4), Root + "fast=true",
			} {
				trial := newTrial(t, r, sys, pace)
				trial.play()
				expected := referenceRows(sys, trial.runs)
				for i := range min(len(expected), len(trial.rows)) {
					want(t, "with "+pace+" a row", "\n"+trial.rows[i], "\n"+expected[i])
				}
				want(t, "with "+pace+" the count of rows", len(trial.rows), len(expected))
			}
		})
	}
}

// A runScript is what the outside did in one run: where it began, how long it was, and what was written.
type runScript struct {
	first, steps int64
	writes       []*outsideWrite
}

// An outsideWrite's step is the next that opened after it, or never if a reset came first.
type outsideWrite struct {
	path  string
	value props.Value
	step  int64
}

const (
	never      = -1
	trialSteps = 48
)

// A trial runs a system on the real stepper. Frames, answers, writes and commands come in a random order.
type trial struct {
	*bench
	r         *rand.Rand
	sys       *system
	processes []*process
	runs      []*runScript
	// resetTo is the step of a reset that no frame has shown yet, or never.
	resetTo int64
	rows    []string
}

func newTrial(t *testing.T, r *rand.Rand, sys *system, pace string) *trial {
	settings := []string{
		pace, fmt.Sprint(Root, "end-after-steps=", trialSteps), fmt.Sprint(clockprops.ModelHz, "=", systemHz),
	}
	for path, v := range sys.starts {
		settings = append(settings, fmt.Sprintf("%v:%s=%v", v.Type(), path, v))
	}
	for i, at := range r.Perm(len(sys.wires)) {
		settings = append(settings, fmt.Sprintf("%sconnect[%d]=%s=%s", Root, i, sys.wires[at].from, sys.wires[at].to))
	}
	tr := &trial{r: r, sys: sys}
	tr.bench = newBenchWith(t, tr.setUp, settings...)
	return tr
}

func (tr *trial) setUp(b *bench) {
	tr.bench = b
	for _, m := range tr.sys.models {
		role := Role{Name: m.name, Period: m.period, Inputs: tr.ports(m, m.inputs), Outputs: tr.ports(m, m.outputs)}
		p := &process{toy: m, seat: b.add(role), haste: pick(tr.r, []float64{1, 1, 0.3, 0.03})}
		tr.processes = append(tr.processes, p)
	}
	all := map[string]*signals.Signal{}
	for _, path := range tr.sys.paths {
		all[path] = b.signal(path)
	}
	b.stepper.Tap(Tap{Opened: tr.noteOpening, Row: func(m Moment) bool {
		want(b.t, "the row is exact", m.Exact, true)
		tr.rows = append(tr.rows, tr.sys.row(m.Run, m.Step, func(path string) props.Value { return all[path].Value() }))
		return true
	}})
}

func (tr *trial) ports(m *toy, paths []string) (ports []signals.Port) {
	for _, path := range paths {
		port := signals.Port{Node: tr.node(path)}
		if m.typed {
			port.Type, port.Unit, port.Tunable = tr.sys.types[path], tr.sys.units[path], tr.sys.tunable[path]
		}
		ports = append(ports, port)
	}
	return ports
}

func (tr *trial) noteOpening(m Moment) bool {
	if m.Starting || len(tr.stepper.resets) > 0 || int(m.Run) >= len(tr.runs) {
		return true
	}
	for _, w := range tr.runs[m.Run].writes {
		if w.step == never {
			w.step = m.Step
		}
	}
	return true
}

func (tr *trial) play() {
	tr.frame()
	for moves := 0; tr.Stopped().Err() == nil || !tr.stepper.idle(); moves++ {
		want(tr.t, "the trial is stuck", moves > 1e6, false)
		switch n := tr.r.IntN(100); {
		case n < 15:
			tr.frame()
		case n < 19:
			tr.write()
		case n < 20:
			tr.command()
		default:
			pick(tr.r, tr.processes).move(tr.t, tr.r)
		}
	}
	for _, p := range tr.processes {
		p.seat.depart(nil)
	}
	if err := tr.Close(); tr.leverIsUnwritten() {
		want(tr.t, "the lever is named", strings.Contains(fmt.Sprint(err), "nothing writes /lever"), true)
	} else {
		want(tr.t, "the error", err, nil)
	}
}

// leverIsUnwritten reports whether a wire reads the lever, and nothing ever gave it a value.
func (tr *trial) leverIsUnwritten() bool {
	written := func(run *runScript) bool {
		return slices.ContainsFunc(run.writes, func(w *outsideWrite) bool { return w.path == "/lever" })
	}
	_, started := tr.sys.starts["/lever"]
	read := slices.ContainsFunc(tr.sys.wires, func(w wire) bool { return w.from == "/lever" })
	return read && !started && !slices.ContainsFunc(tr.runs, written)
}

func (tr *trial) frame() {
	f := tr.Session.Frame()
	if int(f.Run) == len(tr.runs) {
		tr.runs, tr.resetTo = append(tr.runs, &runScript{first: tr.resetTo}), never
	}
	tr.runs[f.Run].steps += int64(f.SimSteps)
}

func (tr *trial) write() {
	// A write waits for the end of a batch, and the length of that is the model's choice.
	if slices.ContainsFunc(tr.stepper.seats, (*Seat).batching) {
		return
	}
	path := pick(tr.r, tr.sys.open)
	w := &outsideWrite{path, valueOf(tr.sys.types[path], tr.r.Float64()), never}
	want(tr.t, "a write's error", tr.Tree.Set(path, w.value), nil)
	run := tr.runs[len(tr.runs)-1]
	run.writes = append(run.writes, w)
}

func (tr *trial) command() {
	st := tr.stepper
	switch {
	case tr.Tree.Get(clockprops.Freeze).Bool():
		tr.Set(conductor.CommandPath, pick(tr.r, []string{"resume", "resume", "step 3"}))
	case tr.r.IntN(4) == 0:
		tr.Set(conductor.CommandPath, "pause")
	case tr.resetTo == never && !st.starting && len(st.resets) == 0 && st.reached < trialSteps:
		// A run is given up if it is reset again while a model is still missing, so each run gets its start.
		tr.resetTo = pick(tr.r, []int64{0, 0, 7, 1280})
		tr.Set(conductor.CommandPath, fmt.Sprint("reset --to ", float64(tr.resetTo)/systemHz))
	}
}

// A process is a toy as a [Model]. haste is how often it works when it has the turn.
type process struct {
	*toy
	seat    *Seat
	haste   float64
	worker  *worker
	started bool
	asked   bool
	state   float64
}

func (p *process) move(t *testing.T, r *rand.Rand) {
	if r.Float64() > p.haste {
		return
	}
	if p.worker == nil {
		p.worker, p.started = &worker{seat: p.seat, model: p, ctx: t.Context()}, false
		if r.IntN(2) == 0 {
			p.worker.prompt = &promptProcess{process: p, t: t, r: r}
		}
		p.seat.arrive(p.worker)
		return
	}
	p.worker.work()
	if st := p.seat.st; p.worker.leads {
		// This is hurryOn without its clock.
		for answered := true; answered; {
			answered = st.askLent() && st.takeAnswers()
		}
		st.endHurry()
		p.worker.leads = false
	}
	err := p.worker.err
	if errors.Is(err, ErrReplace) {
		p.worker = nil
		p.seat.depart(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// A promptProcess has some of its answers at once.
type promptProcess struct {
	*process
	t *testing.T
	r *rand.Rand
}

func (p *promptProcess) Ask(*Grant) {
	want(p.t, "a step is asked for twice", p.asked, false)
	p.asked = true
}

func (p *promptProcess) Answered() bool { return p.r.Float64() < 0.8*p.haste }

func (p *process) Start(context.Context, *Grant) error {
	if p.replaced && p.started {
		return ErrReplace
	}
	p.started = true
	return nil
}

func (p *process) Initialize(_ context.Context, g *Grant) ([]props.Value, error) {
	return p.initialize(&p.state, g.Inputs), nil
}

func (p *process) Step(_ context.Context, g *Grant) ([]props.Value, error) {
	if p.asked != (p.worker.prompt != nil) {
		return nil, errors.New("a step was not asked for")
	}
	p.asked = false
	return p.step(&p.state, g.Inputs), nil
}

func (*process) End(context.Context, *Grant) ([]props.Value, error) { return nil, nil }
func (*process) Idle(context.Context, <-chan struct{}) error        { return nil }

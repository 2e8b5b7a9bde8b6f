package stepper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// Root is where the settings and outputs are.
const Root = "/sim/time/stepped/"

// InexactPath counts the rows that are not exact.
const InexactPath = Root + "inexact-rows"

const simTimePath = "/sim/time/elapsed-sec"

// longestEnd is how many times the stall limit the end may take in all.
const longestEnd = 10

// A Feature is the settings that every kind of stepped program shares.
type Feature struct {
	late                    props.Handle[string]
	fast                    props.Handle[bool]
	timeout, simSec, endSec props.Handle[float64]
	steps                   props.Handle[int64]
	waitFor                 props.Handle[int]
	connections             props.List
	records                 *record.Outputs
	status                  *status
	sim                     *conductor.Conductor

	stepper           *Stepper
	onSetUp, onOpen   []func(*Stepper) error
	programs, joiners atomic.Bool // whether anything can be stepped, and whether it can join
	unmarked          atomic.Bool // whether step records are written that cannot show an inexact row
}

// Declare declares the settings.
func Declare(tree *props.Tree, sim *conductor.Conductor) *Feature {
	return &Feature{
		sim: sim,
		late: props.Declare[string](tree, props.Spec{
			Path: Root + "late", Access: props.Live, Default: string(Hold), Choices: []string{string(Go), string(Hold)},
			Flag: "late", Metavar: "POLICY",
			Meaning: "When an FMU, JSBSim or a participant is late: hold sim time, or go on with results that are not exact",
		}),
		timeout: props.Declare[float64](tree, props.Spec{
			Path: Root + "hold-timeout-sec", Access: props.Live, Unit: "s", Max: 86_400, Flag: "hold-timeout-sec",
			Metavar: "SEC",
			Meaning: "The longest that one step may hold sim time; 0 is for ever",
		}),
		fast: props.Declare[bool](tree, props.Spec{
			Path: Root + "fast", Access: props.Live, Flag: "fast",
			Meaning: "Run sim time as fast as the FMUs, JSBSim and the participants answer",
		}),
		waitFor: props.Declare[int](tree, props.Spec{
			Path: Root + "wait-for", Access: props.Startup, Max: MaxJoiners, Flag: "wait-for", Metavar: "N",
			Meaning: "Hold sim time at the start until this many participants have joined",
		}),
		steps: props.Declare[int64](tree, props.Spec{
			Path: Root + "end-after-steps", Access: props.Startup, Unit: "steps", Max: 1e15, Flag: "steps",
			Metavar: "N",
			Meaning: "Stop after exactly this many model steps; 0 is no end",
		}),
		simSec: props.Declare[float64](tree, props.Spec{
			Path: Root + "end-after-sec", Access: props.Startup, Unit: "s", Max: 1e9, Flag: "sim-sec", Metavar: "SEC",
			Meaning: "Stop after this much sim time, rounded up to a step; 0 is no end",
		}),
		endSec: props.Declare[float64](tree, props.Spec{
			Path: Root + "end-wait-sec", Access: props.Startup, Default: "3", Unit: "s", Min: 0.01, Max: 86_400,
			Meaning: "How long the end waits for an answer; for a whole backlog, ten times that",
		}),
		connections: props.DeclareList(tree, props.Spec{
			Path: Root + "connect[N]", Flag: "connect", Metavar: "/FROM=/TO", Parse: parseConnection,
			Meaning: "Copy one property to another between steps",
		}),
		status: declareStatus(tree),
	}
}

// Record has the steps written to the session's --out-steps, if it is given.
func (f *Feature) Record(records *record.Outputs) { f.records = records }

func (f *Feature) recordsSteps() bool { return f.records != nil && f.records.RecordsSteps() }

// MaxJoiners is how many participants can be there at once.
const MaxJoiners = 64

// Reset is a [feature.Start] that forgets an earlier start, which failed. It comes before any Open.
func (f *Feature) Reset(context.Context, *feature.Env) error {
	f.stepper, f.onSetUp, f.onOpen = nil, nil, nil
	f.programs.Store(false)
	f.joiners.Store(false)
	f.unmarked.Store(false)
	return nil
}

// Need makes the session step, and has fn called before any model has a seat. A model then gives every
// signal that fn asks for after each step. Call Need from a Start, before the phase in which models start.
func (f *Feature) Need(fn func(*Stepper) error) error {
	if f.stepper != nil {
		return fn(f.stepper)
	}
	f.onOpen = append(f.onOpen, fn)
	return nil
}

// OnSetUp has fn called once the set-up's models have their seats, and before the connections are checked.
// fn gets nil if the session steps nothing. Its error is the user's to fix. Call OnSetUp from a Start.
func (f *Feature) OnSetUp(fn func(*Stepper) error) { f.onSetUp = append(f.onSetUp, fn) }

func (f *Feature) callSetUp(st *Stepper) error {
	for _, fn := range f.onSetUp {
		if err := fn(st); err != nil {
			return feature.BadInput(err)
		}
	}
	return nil
}

// Open returns the session's one Stepper, for a feature's Start. joiners says that
// the feature lets programs join.
func (f *Feature) Open(env *feature.Env, joiners bool) (*Stepper, error) {
	f.programs.Store(true)
	f.joiners.Store(joiners || f.joiners.Load())
	return f.open(env)
}

func (f *Feature) open(env *feature.Env) (*Stepper, error) {
	if f.stepper != nil {
		return f.stepper, nil
	}
	if err := f.checkPace(props.Pending{}, f.company()); err != nil {
		return nil, feature.BadInput(err)
	}
	if err := fixStep(env); err != nil {
		return nil, feature.BadInput(err)
	}
	rate := env.TM.Config().ModelRate
	st := &Stepper{
		tree: env.Tree, rate: rate, sim: f.sim, limit: f.limit(rate), waitFor: f.waitFor.Get(),
		stop: env.Stop, stopAsPlanned: env.Finish,
		table:   signals.NewTable(clockprops.Node(env.Tree, simTimePath)),
		records: f.records, pacer: pacer{clock: env.Clock}, overruns: &env.Overruns,
	}
	wait := clockprops.Node(env.Tree, clockprops.Wait)
	update := func() {
		st.mu.Lock()
		defer st.mu.Unlock()
		st.rules = rules{
			late: Late(f.late.Get()), timeout: f.timeout.Get(), fast: f.fast.Get(), polls: wait.Value().String() != "eco",
		}
	}
	env.Tree.OnCommit(update, f.late.Node, f.timeout.Node, f.fast.Node, wait)
	update()
	st.hasEnd = st.limit != noEnd
	if err := f.openSignals(env, st); err != nil {
		return nil, err
	}
	f.sim.Limit(st.ceiling)
	f.sim.OnWithout(st.without)
	env.TM.Govern(st.govern)
	env.TM.Every(steadyclock.Rate{}, st.frame)
	env.OnPoll(func() { f.status.poll(env, st) })
	env.OnVerdict(st.assess)
	env.Defer(func() error {
		stall := units.FromSeconds(f.endSec.Get())
		f.status.sayEnding(env, st)
		err := st.finish(stall, longestEnd*stall)
		for _, fn := range st.afterEnd {
			// The loss that ended a session is its model's error too.
			if own := fn(); !errors.Is(err, own) {
				err = errors.Join(err, own)
			}
		}
		if err == nil && st.hasEnd && st.hasBegun() {
			err = st.checkSources() // The writer that might still have joined never did.
		}
		f.status.sayEnded(env, st)
		return err
	})
	f.stepper = st
	for _, fn := range f.onOpen {
		if err := fn(st); err != nil {
			return nil, err
		}
	}
	return st, nil
}

// openSignals makes the connections and opens the step records. They are closed after the last step.
func (f *Feature) openSignals(env *feature.Env, st *Stepper) (err error) {
	env.Defer(func() error {
		st.mu.Lock()
		defer st.mu.Unlock()
		st.table.Close()
		return nil
	})
	env.Go(func(ctx context.Context) {
		st.table.WriteSettings(ctx, func(err error, misfit bool) {
			env.Log.Warn().Err(err).Msg("a setting refuses a step's value")
			if misfit {
				st.Refused(err)
			}
		})
	})
	if f.recordsSteps() {
		st.rows, err = f.records.OpenSteps(env, st.Holds())
		if err != nil {
			return err
		}
		st.rowsName = "the output " + st.rows.Target
		st.Tap(Tap{Name: st.rowsName, Row: st.addRow})
		env.AfterWork(st.workDone)
	}
	return feature.BadInput(errors.Join(st.connect(f.connections.Get()), st.bindRows()))
}

// Company is who else a session's settings give the stepper.
type Company struct {
	// Programs can be stepped, Joiners are programs that join by themselves, and a Group shares sim time.
	Programs, Joiners, Group bool
}

// Rule is a [feature.Rule] for a session with that company.
func (f *Feature) Rule(tree *props.Tree, with Company) error {
	if f.waitFor.Get() > 0 && !with.Joiners {
		return errors.New("--wait-for needs --participants, or nobody could join")
	}
	if err := f.checkPace(props.Pending{}, with); err != nil || !f.needed(with) {
		return err
	}
	return checkPolicy(tree.Get(clockprops.Policy))
}

func (f *Feature) company() Company {
	return Company{Programs: f.programs.Load(), Joiners: f.joiners.Load(), Group: f.sim.Shared()}
}

// needed reports whether the session needs a Stepper.
func (f *Feature) needed(with Company) bool {
	hasEnd := f.steps.Get() > 0 || f.simSec.Get() > 0
	return hasEnd || with.Programs || with.Group || f.recordsSteps() || len(f.connections.Get()) > 0 ||
		len(f.onOpen) > 0
}

// Start comes after that of every feature that calls Open.
func (f *Feature) Start(_ context.Context, env *feature.Env) error {
	if err := f.Rule(env.Tree, f.company()); err != nil {
		return feature.BadInput(err)
	}
	env.Tree.Guard(f.check, f.late.Node, f.timeout.Node, f.fast.Node)
	if !f.needed(f.company()) {
		return f.callSetUp(nil)
	}
	st, err := f.open(env)
	if err != nil {
		return err
	}
	st.mu.Lock()
	st.hasPrograms, st.hasJoiners = f.programs.Load(), f.joiners.Load()
	st.mu.Unlock()
	if err := f.callSetUp(st); err != nil {
		return err
	}
	if st.rows != nil {
		// A program that joins may ask for late=go.
		st.rows.Mark(f.joiners.Load() || f.mayLeaveBehind(props.Pending{}))
		f.unmarked.Store(!st.rows.CanMark())
	}
	st.mu.Lock()
	st.setUp = true
	err = st.table.CheckConnections()
	st.mu.Unlock()
	if err == nil {
		err = st.tryGather()
	}
	return feature.BadInput(err)
}

// mayLeaveBehind reports whether the settings let a step close without a model's answer.
func (f *Feature) mayLeaveBehind(p props.Pending) bool {
	return f.programs.Load() && (Late(p.Value(f.late.Node).String()) == Go || p.Value(f.timeout.Node).Float() > 0)
}

func (f *Feature) checkPace(p props.Pending, with Company) error {
	switch {
	case f.steps.Get() > 0 && f.simSec.Get() > 0:
		return errors.New("give --steps or --sim-sec, not both")
	case p.Value(f.fast.Node).Bool() && !with.Programs && !with.Group:
		return errors.New("--fast needs --fmu, --jsbsim or --participants, or a program on --sim-clock, to set the pace")
	}
	return nil
}

func (f *Feature) check(p props.Pending) error {
	if f.unmarked.Load() && f.mayLeaveBehind(p) {
		return errors.New("the CSV of --out-steps has no column to mark rows that are not exact: start with this setting")
	}
	return f.checkPace(p, f.company())
}

func (f *Feature) limit(rate steadyclock.Rate) int64 {
	if sec := f.simSec.Get(); sec > 0 {
		return conductor.StepsIn(sec, rate)
	}
	return cmp.Or(f.steps.Get(), noEnd)
}

const stepFlags = "--fmu, --jsbsim, --participants, --connect, --out-steps, --steps and --sim-sec"

func checkPolicy(policy props.Value) error {
	if policy.String() == "grid" {
		return nil
	}
	return fmt.Errorf("%s count steps of one tick each, which only the grid policy gives: the policy is %s",
		stepFlags, policy)
}

// fixStep refuses, now and later, any setting under which a step is not one tick
// of the present grid.
func fixStep(env *feature.Env) error {
	policy, hz := clockprops.Node(env.Tree, clockprops.Policy), clockprops.Node(env.Tree, clockprops.ModelHz)
	rate := hz.Value().Float()
	check := func(p props.Pending) error {
		if err := checkPolicy(p.Value(policy)); err != nil {
			return err
		}
		if p.Value(hz).Float() != rate {
			return errors.New("the model rate cannot change: " + stepFlags + " rely on the length of a step")
		}
		return nil
	}
	env.Tree.Guard(check, policy, hz)
	return check(props.Pending{})
}

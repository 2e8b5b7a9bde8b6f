// Package scenario scripts a run and judges it.
//
// A table (--inputs) and a scenario (--scenario) are inputs that are known beforehand. They take part in each step
// through a tap, so they act on the same step at any speed. They are not logged: they run again at each reset, and in
// a rewind. An input of "set --at" comes from outside, so it is logged.
//
// A condition is judged on the row at time T, and what it sets is an input of the step that starts at T.
package scenario

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// Root is where the settings and outputs are.
const Root = "/sim/time/scenario/"

// A Stepper is what a scenario needs of the session's stepper, which documents these methods.
type Stepper interface {
	Rate() steadyclock.Rate
	HasEnd() bool
	TakesJoiners() bool
	Signal(*props.Node) (*signals.Signal, error)
	Tap(signals.Tap)
	PlanHalts(steps []int64)
	AfterEnd(func() error)
	Wake()
	Abort(error)
	Failure() error
	Peek(func(run, due int64, started bool))

	// These are for a tap.
	Table() *signals.Table
	Misfit(error)
	Halt(verb string)
}

// Owners are the other members of a group, as far as they share signals.
type Owners interface {
	// Owner returns the name of the member that shares a path, or "".
	Owner(path string) string
	// SetAt has that member schedule an input, and waits for its answer. It does nothing if there is none.
	SetAt(sec, path, text string) error
}

// A Feature is the settings of tables and scenarios.
type Feature struct {
	file, junit, setAt props.Handle[string]
	tables             props.List
	status             status
	sim                *conductor.Conductor
	owners             Owners

	// player is nil until Load has run. playing is set once it has a stepper, and stepless if it will get none.
	player            *player
	playing, stepless atomic.Bool
}

// Declare declares the settings. The session calls Load, then Bind if [Feature.Given], and then Play.
func Declare(tree *props.Tree, sim *conductor.Conductor, owners Owners) *Feature {
	return &Feature{
		sim: sim, owners: owners,
		file: props.Declare[string](tree, props.Spec{
			Path: Root + "file", Access: props.Startup, Flag: "scenario", Metavar: "FILE", File: true,
			Meaning: "Set signals, pause and make checks on exact steps, as this list of events says",
		}),
		tables: props.DeclareList(tree, props.Spec{
			Path: Root + "inputs[N]", Flag: "inputs", Metavar: "FILE",
			Meaning: "Feed signals from a CSV table with a column of sim time",
		}),
		junit: props.Declare[string](tree, props.Spec{
			Path: Root + "junit", Access: props.Startup, Flag: "junit", Metavar: "FILE",
			Meaning: "Write the results of the scenario's checks there at the end, as JUnit XML",
		}),
		setAt: props.Declare[string](tree, props.Spec{
			Path: SetAtPath, Access: props.Live,
			Meaning: "Write SEC PATH=VALUE to schedule an input in this run; resets itself",
		}),
		status: declareStatus(tree),
	}
}

// Given reports whether the settings name a table or a scenario.
func (f *Feature) Given() bool { return f.file.Get() != "" || len(f.tables.Get()) > 0 }

// Rule is a [feature.Rule].
func (f *Feature) Rule() error {
	switch {
	case f.junit.Get() != "" && f.file.Get() == "":
		return errors.New("--junit needs --scenario, whose checks it reports")
	case f.setAt.Get() != "":
		return errors.New(SetAtPath + " is for a running session; use --scenario")
	}
	return nil
}

// Load reads the files, and refuses any mistake that needs no model to be seen.
func (f *Feature) Load(env *feature.Env, variables Variables) (err error) {
	p := &player{env: env}
	f.player = p
	f.playing.Store(false)
	f.stepless.Store(false)
	env.Tree.Guard(f.takeSetAt, f.setAt.Node)
	env.Tree.OnCommit(func() { f.setAt.Node.Publish(props.Of("")) }, f.setAt.Node)
	if name := f.file.Get(); name != "" {
		if p.events, err = readScenario(name); err != nil {
			return feature.BadInput(err)
		}
	}
	for _, name := range f.tables.Get() {
		feed, err := openFeed(env, name, variables)
		if err != nil {
			return feature.BadInput(err)
		}
		p.feeds = append(p.feeds, feed)
	}
	return nil
}

// openFeed keeps the file open, so that a run goes on with the table that was checked if an editor replaces it.
func openFeed(env *feature.Env, name string, variables Variables) (*feed, error) {
	env.Reads(name)
	file, err := files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	env.Defer(file.Close)
	checked, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f := &feed{size: chunkBytes, spawn: env.Go}
	f.unchanged = func() error {
		now, err := file.Stat()
		if err == nil && (now.Size() != checked.Size() || !now.ModTime().Equal(checked.ModTime())) {
			return fmt.Errorf("%s was changed during the run", name)
		}
		return err
	}
	if f.table, err = openTable(name, file, variables); err != nil {
		return nil, err
	}
	return f, f.readHead()
}

// Bind makes signals of the paths. It comes before the models, since an FMU reports only the outputs that are needed.
func (f *Feature) Bind(st Stepper) error {
	p := f.player
	err := p.eachUse(func(u *use, writes bool) error {
		err := u.bind(p.env.Tree, st)
		if err == nil && writes {
			u.signal.Drive()
		}
		return err
	})
	if err != nil {
		return feature.BadInput(advise(err, p.env.Tree, st, false))
	}
	// Another member's model would run on past a halt, unless it waits for this one's word on each step.
	for _, e := range p.events {
		if e.when != nil && e.verb != "" {
			for _, o := range e.when.operands {
				o.signal.Drive()
			}
		}
	}
	return nil
}

// Play joins the steps, once the set-up's models have their seats. st is nil if the session steps nothing.
func (f *Feature) Play(st Stepper) error {
	p := f.player
	if st == nil {
		f.stepless.Store(true)
		return nil
	}
	p.st, p.shared = st, f.sim.Shared()
	if p.shared {
		p.env.Writer.Confirm(f.forwardSetAt)
	}
	p.verified = !f.Given()
	if !p.verified && !st.TakesJoiners() && !p.shared {
		var err error
		st.Peek(func(int64, int64, bool) { err = p.verify() })
		if err != nil {
			return advise(err, p.env.Tree, st, p.shared)
		}
	}
	for _, feed := range p.feeds {
		feed.rate, feed.wake = st.Rate(), st.Wake
	}
	if len(p.feeds) > 0 || slices.ContainsFunc(p.events, (*event).acts) {
		p.tapInputs()
	}
	if f.Given() {
		st.Tap(signals.Tap{Name: "the scenario", Row: p.row})
	}
	p.env.OnPoll(func() { p.poll(f.status) })
	f.playing.Store(true)
	if len(p.events) == 0 {
		return nil
	}
	return f.playEvents()
}

func (f *Feature) playEvents() error {
	p := f.player
	var halts []int64
	for _, e := range p.events {
		e.step, e.state = conductor.StepsIn(e.at, p.st.Rate()), waiting
		if e.timed && e.verb != "" {
			halts = append(halts, e.step)
		}
	}
	p.st.PlanHalts(halts)
	p.changed = true
	p.poll(f.status)
	p.env.OnVerdict(p.assess)
	report, err := f.openReport()
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	p.st.AfterEnd(func() error { return f.end(report) })
	return nil
}

// openReport returns nil without --junit.
func (f *Feature) openReport() (io.WriteCloser, error) {
	if f.junit.Get() == "" {
		return nil, nil
	}
	name := f.player.env.OutputName(f.junit.Get())
	return f.player.env.Create(name, isJUnit(name) || f.player.env.Tree.Get(record.OverwritePath).Bool())
}

// end comes after the last step.
func (f *Feature) end(report io.WriteCloser) (err error) {
	p := f.player
	p.poll(f.status)
	finished, fault := p.env.Ending()
	fault = errors.Join(fault, p.st.Failure())
	_, ran := p.env.Frames.Newest()
	results := p.results(finished || p.st.HasEnd())
	if report != nil {
		if ran {
			err = writeJUnit(report, f.file.Get(), results, fault)
		}
		if err = errors.Join(err, report.Close()); err != nil {
			err = fmt.Errorf("--junit: %w", err)
		}
	}
	// A mistake in the set-up is the whole story.
	if !ran || errors.Is(fault, feature.ErrInput) {
		return err
	}
	return errors.Join(err, p.conclude(results))
}

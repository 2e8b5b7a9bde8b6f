// Package replay saves a session's inputs to a file, and runs such a file again in place of the outside.
//
// The file also has a digest of each answer of each model, so a replay can tell at which step its
// results first differ. A rewind needs no file: the stepper does that from the signal table's own log.
package replay

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/conductor"
	records "github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

const (
	root = "/sim/time/replay/"
	// mostChanges is how many changes of the set-up a message lists.
	mostChanges = 10
)

type service struct {
	stepped       *stepper.Feature
	sim           *conductor.Conductor
	logFile, file props.Handle[string]
}

// Declare declares --log-inputs and --replay. The Start is a check: it opens no more than the log to replay.
func Declare(tree *props.Tree, stepped *stepper.Feature, sim *conductor.Conductor) feature.Start {
	s := &service{
		stepped: stepped, sim: sim,
		logFile: props.Declare[string](tree, props.Spec{
			Path: root + "log-inputs", Access: props.Startup, Flag: "log-inputs", Metavar: "FILE",
			Meaning: "Save every input from outside, with its step, for --replay",
		}),
		file: props.Declare[string](tree, props.Spec{
			Path: root + "file", Access: props.Startup, Flag: "replay", Metavar: "FILE", File: true,
			Meaning: "Take the inputs from this log in place of the outside, and compare the results with its own",
		}),
	}
	return s.start
}

func (s *service) start(_ context.Context, env *feature.Env) error {
	var saved *savedLog
	if pattern := s.file.Get(); pattern != "" {
		var err error
		if saved, err = openLog(env, env.OutputName(pattern)); err != nil {
			return feature.BadInput(err)
		}
	}
	overwrite := env.Tree.Get(records.OverwritePath).Bool()
	if pattern := s.logFile.Get(); pattern != "" {
		if err := env.CheckCreate(pattern, overwrite); err != nil {
			return feature.BadInput(fmt.Errorf("--log-inputs: %w", err))
		}
	} else if saved == nil {
		return nil
	}
	s.stepped.OnSetUp(func(st *stepper.Stepper) error {
		if st == nil {
			return errors.New("--log-inputs and --replay need something that is stepped, such as --fmu, --jsbsim or --participants")
		}
		parts := describeSetup(env, st)
		if saved != nil {
			env.Reads(saved.name) // Only now, as it is no part of the set-up.
			if err := s.play(env, st, saved, parts); err != nil {
				return fmt.Errorf("--replay %s: %w", saved.name, err)
			}
		}
		return s.log(env, st, parts, overwrite)
	})
	return nil
}

func (s *service) log(env *feature.Env, st *stepper.Stepper, parts map[string]string, overwrite bool) error {
	if s.logFile.Get() == "" {
		return nil
	}
	name := env.OutputName(s.logFile.Get())
	file, err := env.Create(name, overwrite)
	if err != nil {
		return fmt.Errorf("--log-inputs: %w", err)
	}
	env.Log.Info().Str("file", name).Msg("logging the inputs")
	num, den := st.Rate().Fraction()
	st.AfterEnd(newLogger(env, st, name, file, setup{RateNum: num, RateDen: den, Parts: parts}).start())
	return nil
}

// A savedLog is the file of --replay, which has been found sound.
type savedLog struct {
	*index
	name   string
	reader *reader
}

func openLog(env *feature.Env, name string) (_ *savedLog, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("--replay %s: %w", name, files.Cause(err))
		}
	}()
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	env.Defer(file.Close)
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	saved := &savedLog{name: name}
	if saved.index, err = scan(file, info.Size()); err != nil {
		return nil, err
	}
	saved.reader, err = newReader(file, info.Size())
	return saved, err
}

// play has the log stand in for the outside.
func (s *service) play(env *feature.Env, st *stepper.Stepper, saved *savedLog, parts map[string]string) error {
	if saved.rate != st.Rate() {
		return fmt.Errorf("the set-up has changed: the log has --model-hz %v, and this session %v", saved.rate, st.Rate())
	}
	p := &player{
		index: saved.index, st: st, shared: s.sim.Shared(), at: -1, starts: map[*signals.Signal]value{},
		records: make(chan *record, readAhead), orders: make(chan *simtime.Change, 2),
	}
	if err := p.bind(env.Tree, parts); err != nil {
		return err
	}
	first := saved.runs[0]
	start := time.Duration(steadyclock.Grid{Rate: saved.rate}.Instant(steadyclock.Tick(first.Start)))
	err := s.sim.Restore(statefile.Run{
		State: timemanager.State{Sim: start}, Number: first.Number, Epoch: saved.Epoch, Dated: true,
	})
	if err != nil {
		return err
	}
	r := &report{player: p, env: env, name: saved.name, changes: changes(saved.Parts, parts)}
	r.announce()
	p.ceiling.Store(&simtime.Ceiling{Bounded: true})
	s.sim.Limit(p.limit)
	st.Inspect(func(int64, bool, []*stepper.Role) { st.Table().Shut(true) })
	st.Witness("the replay", stepper.Witness{
		Began: p.began, Inputs: p.feed, Answered: p.answered, Differed: p.differ, Joins: p.joins,
	})
	st.Tap(stepper.Tap{Row: p.closeStep})
	st.AfterEnd(r.conclude)
	env.OnPoll(r.poll)
	env.OnVerdict(r.assess)
	env.Go(func(ctx context.Context) {
		if err := p.read(ctx, saved.reader); err != nil && env.Stopped().Err() == nil {
			st.Abort(fmt.Errorf("--replay %s: it has changed since the start: %w", saved.name, err))
		}
	})
	env.Go(func(ctx context.Context) { s.conduct(ctx, env, p.orders) })
	return nil
}

// bind finds the log's signals. One that the set-up now starts differently keeps its new start value.
func (p *player) bind(tree *props.Tree, parts map[string]string) error {
	for _, listed := range p.index.signals {
		node, err := tree.Make(listed.Path)
		if err != nil {
			return err
		}
		s, err := p.st.Signal(node)
		if err != nil {
			return err
		}
		p.signals = append(p.signals, s)
		if parts[listed.Path] == p.Parts[listed.Path] {
			p.starts[s] = listed.Start
		}
	}
	return nil
}

// conduct gives the log's resets and rewinds, which a tap cannot, and ends the session with the log.
func (s *service) conduct(ctx context.Context, env *feature.Env, orders <-chan *simtime.Change) {
	for {
		select {
		case <-ctx.Done():
			return
		case change := <-orders:
			if change == nil {
				env.Finish()
			} else if err := s.sim.Repeat(*change); err != nil {
				env.Stop(fmt.Errorf("--replay: the log's next run cannot start: %w", err))
			}
		}
	}
}

// A report tells the user how a replay goes.
type report struct {
	player  *player
	env     *feature.Env
	name    string
	changes []string
	// told and toldAwaited are what the last poll saw.
	told        outcome
	toldAwaited string
}

func (r *report) announce() {
	p, log := r.player, r.env.Log
	last := p.runs[len(p.runs)-1]
	log.Info().Str("file", r.name).Int("runs", len(p.runs)).Msg("replaying; writes from outside are ignored")
	if !p.closed {
		log.Warn().Float64("sim_sec", p.rate.Seconds(last.end)).Msg("the log was not closed, as after a crash, and ends early")
	}
	if p.inexact {
		log.Warn().Msg("the logged run had steps that were not exact, which a replay cannot repeat")
	}
	if len(r.changes) > 0 {
		log.Warn().Msg(r.changed())
	}
}

func (r *report) changed() string {
	text := "the set-up has changed: " + strings.Join(r.changes[:min(len(r.changes), mostChanges)], "; ")
	if more := len(r.changes) - mostChanges; more > 0 {
		text += fmt.Sprintf("; and %d more", more)
	}
	return text
}

func (r *report) look() (now outcome, awaited string) {
	r.player.st.Inspect(func(int64, bool, []*stepper.Role) { now, awaited = r.player.outcome, r.player.awaited })
	now.difference = words.Printable(now.difference)
	return now, awaited
}

func (r *report) poll() {
	now, awaited := r.look()
	log, ending := r.env.Log, r.env.Stopped().Err() != nil
	if now.difference != r.told.difference && !ending {
		log.Error().Msg("the replay is not the logged run: " + now.difference)
	}
	if now.takenOver != r.told.takenOver {
		log.Info().Msg("a reset or a rewind has ended the replay, and writes from outside count again")
	}
	if awaited != "" && awaited != r.toldAwaited {
		log.Info().Str("name", awaited).Msg("the replay waits for a participant of the logged run")
	}
	r.told, r.toldAwaited = now, awaited
}

func (r *report) assess(f *feature.Findings) {
	if now, _ := r.look(); now.difference != "" {
		f.Degraded("the replay is not the logged run: %s", now.difference)
	}
}

// conclude comes after the last step.
func (r *report) conclude() error {
	now, _ := r.look()
	switch {
	case now.failure != nil:
		return fmt.Errorf("--replay %s: %w", r.name, now.failure)
	case now.difference != "" && len(r.changes) > 0:
		return fmt.Errorf("--replay %s: %s; %s", r.name, now.difference, r.changed())
	case now.difference != "":
		return fmt.Errorf("--replay %s: %s", r.name, now.difference)
	case now.finished:
		r.env.Log.Info().Int64("steps", now.steps).Msg("the replay has the same results as the logged run")
	case now.steps > 0:
		r.env.Log.Info().Int64("steps", now.steps).Msg("the replay ended before the log did, with the same results so far")
	}
	return nil
}

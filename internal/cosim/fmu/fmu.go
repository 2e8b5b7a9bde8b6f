// Package fmu steps co-simulation FMUs of FMI 2 and 3 as participants, with their variables as properties.
// Each FMU runs in a helper program, cmd/fgtime-fmu.
package fmu

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// Root has a folder of variables for each FMU.
const Root = "/fmu"

var nameSyntax = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]{0,63}$`)

type service struct {
	stepped        *stepper.Feature
	files, periods props.List
	models         []*model
	// alone reports whether the session is in no group, and rateGiven whether its user has chosen the model rate.
	alone     func() bool
	rateGiven atomic.Bool
}

// Declare declares the FMUs to step. load puts their variables in the tree, so it comes before any
// feature that names properties. start comes after those, and loads their libraries.
// alone reports whether the settings put the session in no group.
// After load, variables gives the paths of a variable, for each FMU that has one of that name.
func Declare(tree *props.Tree, stepped *stepper.Feature, alone func() bool) (
	load, start feature.Start, variables func(name string) [][]string,
) {
	s := &service{
		stepped: stepped, alone: alone,
		files: props.DeclareList(tree, props.Spec{
			Path: "/sim/time/fmu/file[N]", Flag: "fmu", Metavar: "[NAME=]FILE", Parse: parseFile,
			Meaning: "Step a co-simulation FMU, whose variables appear under /fmu/NAME. It runs as native code",
		}),
		periods: props.DeclareList(tree, props.Spec{
			Path: "/sim/time/fmu/period[N]", Flag: "fmu-period", Metavar: "NAME=PERIOD",
			Meaning: "Give an FMU a period of several model steps, such as 4 or 100ms",
		}),
	}
	tree.OnCommit(func() { s.rateGiven.Store(true) }, clockprops.Node(tree, clockprops.ModelHz))
	return s.load, s.start, s.variables
}

// splitFile reads [NAME=]FILE. Without a name, the FMU is named after its file.
func splitFile(text string) (name, file string) {
	name, file, named := strings.Cut(text, "=")
	if named && !strings.ContainsAny(name, `/\`) {
		return strings.TrimSpace(name), strings.TrimSpace(file)
	}
	file = strings.TrimSpace(text)
	return nameOf(file), file
}

func nameOf(file string) string {
	name := propertyName(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	return name[:min(len(name), 64)]
}

func parseFile(v props.Value) (props.Value, error) {
	switch name, file := splitFile(v.String()); {
	case v.String() == "":
	case file == "":
		return v, errors.New("no file is named")
	case !nameSyntax.MatchString(name):
		return v, errors.New("the name must start with a letter or _, and have up to 64 letters, digits, dots, _ or -")
	}
	return props.Of(v.String()), nil
}

func (s *service) load(_ context.Context, env *feature.Env) error {
	s.models = nil
	for _, text := range s.files.Get() {
		m := &model{}
		m.name, m.file = splitFile(text)
		if s.named(m.name) != nil {
			return feature.BadInput(fmt.Errorf("--fmu %s: two FMUs are named %s; give one as NAME=FILE", text, m.name))
		}
		s.models = append(s.models, m)
		env.Reads(m.file)
		env.Defer(func() error {
			if _, ran := env.Frames.Newest(); !ran {
				m.unmakeNodes(env.Tree)
			}
			return os.RemoveAll(m.folder)
		})
		if err := m.unpack(env.Tree); err != nil {
			return feature.BadInput(fmt.Errorf("--fmu %s: %w", text, err))
		}
	}
	return feature.BadInput(s.chooseRate(env))
}

func (s *service) named(name string) *model {
	if i := slices.IndexFunc(s.models, func(m *model) bool { return m.name == name }); i >= 0 {
		return s.models[i]
	}
	return nil
}

func (s *service) start(ctx context.Context, env *feature.Env) error {
	if err := s.plan(env.TM.Config().ModelRate); err != nil || len(s.models) == 0 {
		return feature.BadInput(err)
	}
	st, err := s.stepped.Open(env, false)
	if err != nil {
		return err
	}
	if err := s.placeStart(st); err != nil {
		return err
	}
	if err := checkNames(env.Tree, s.models, st, s.alone()); err != nil {
		return feature.BadInput(err)
	}
	program, err := findHelper()
	if err != nil {
		return feature.BadInput(err)
	}
	watched := func(n *props.Node) bool { return st.Watches(n) || env.Viewed(n) }
	for _, m := range s.models {
		d := &driver{
			instance: newInstance(m, program, watched, env.Log.With().Str("fmu", m.name).Logger()),
			model:    m, stepper: st, health: env.Link("fmu", m.name), batch: 1,
		}
		if err := d.launch(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return d.badStart(err)
		}
		d.log.Info().Str("model", m.Model).Int("fmi", m.FMI).Int64("period", d.period).Msg("the FMU is ready")
	}
	return nil
}

// plan gives each FMU its timing.
func (s *service) plan(rate steadyclock.Rate) error {
	for _, text := range s.periods.Get() {
		name, period, _ := strings.Cut(text, "=")
		m := s.named(strings.TrimSpace(name))
		if m == nil || m.period != 0 {
			return fmt.Errorf("--fmu-period %s: give NAME=PERIOD once, with a name from --fmu", text)
		}
		steps, err := stepper.ParsePeriod(strings.TrimSpace(period), rate)
		if err != nil {
			return fmt.Errorf("--fmu-period %s: %w", text, err)
		}
		m.period = steps
	}
	for _, m := range s.models {
		if err := m.fit(rate, s.models); err != nil {
			return fmt.Errorf("--fmu %s=%s: %w", m.name, m.file, err)
		}
	}
	return nil
}

// launch loads the FMU, which ctx may cut short, and has it stepped until the session ends.
func (d *driver) launch(ctx context.Context) (err error) {
	var kill context.CancelFunc
	d.life, kill = context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, kill)()
	err = d.open(d.life)
	if err == nil {
		d.seat, err = d.stepper.Add(stepper.Role{
			Name: d.name, Period: d.period, Inputs: d.inputs, Outputs: d.outputs, Uncompared: len(d.outputs) - d.compared,
		})
	}
	if err != nil {
		if d.helper != nil {
			d.helper.close()
		}
		return err
	}
	d.health.Set(outlet.Up, "")
	done := make(chan error, 1)
	go func() { done <- d.run() }()
	d.stepper.AfterEnd(func() error {
		kill()
		return <-done
	})
	return nil
}

// Package launch runs programs beside a session: the one after "--", and any number of named ones. Each gets the
// clock page in its environment and, on Linux, the rig's clocks or sim time in place of the machine's.
package launch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/clockpage"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// Programs are the programs of one session.
type Programs struct {
	// Main, if set before the session starts, is the program that the session ends with. It has this process's
	// terminal and signals.
	Main *exec.Cmd

	settings
	stepped *stepper.Feature
	all     []*Program
	// ending is closed when the session has ended, and has told its participants and the clock page so.
	ending chan struct{}
}

// Declare declares the settings.
func Declare(tree *props.Tree, stepped *stepper.Feature) *Programs {
	return &Programs{settings: declareSettings(tree), stepped: stepped}
}

// Stepped reports whether the settings put a program on sim time.
func (ps *Programs) Stepped() bool {
	all, _ := ps.read(ps.Main) // Rule reports a mistake.
	return ps.simClock.Get() || slices.ContainsFunc(all, func(p *Program) bool { return p.clock == simClock })
}

// Rule is a [feature.Rule]. It does not look for the commands, which may be another machine's.
func (ps *Programs) Rule() error {
	_, err := ps.read(ps.Main)
	return err
}

// All returns the programs that will be launched. A feature that starts between Prepare and Start may add to
// their Args and Env.
func (ps *Programs) All() []*Program { return ps.all }

// Prepare finds each program and the library to preload, and names a clock page if the settings do not.
// It comes before the Start of every feature whose end a program may wait for.
func (ps *Programs) Prepare(_ context.Context, env *feature.Env) (err error) {
	if ps.simClock.Get() && ps.Main == nil {
		return feature.BadInput(errors.New("--sim-clock needs a program after --; a named program takes clock: sim"))
	}
	ps.all, err = ps.read(ps.Main)
	if err != nil || len(ps.all) == 0 {
		return feature.BadInput(err)
	}
	folder, err := newFolder()
	if err != nil {
		return fmt.Errorf("no folder for the clock page: %w", err)
	}
	env.Defer(folder.remove)
	page, err := env.Tree.Find(clockpage.FilePath)
	if err != nil {
		return err
	}
	if page.Value().String() == "" {
		page.Publish(props.Of(filepath.Join(folder.path, pageName)))
	}
	// A program may change its working directory.
	pagePath, err := filepath.Abs(page.Value().String())
	if err != nil {
		return err
	}
	for i, p := range ps.all {
		p.files = filepath.Join(folder.path, strconv.Itoa(i))
		if err := p.prepare(env, pagePath); err != nil {
			return feature.BadInput(err)
		}
	}
	ps.ending = make(chan struct{})
	env.Defer(ps.end)
	return nil
}

// Start launches the programs, once the session's first frame is on the clock page.
func (ps *Programs) Start(ctx context.Context, env *feature.Env) error {
	if ps.Main != nil {
		ps.all[0].takeSignals()
		if err := ctx.Err(); err != nil {
			return err // A signal came before that.
		}
	}
	endWait := units.FromSeconds(env.Tree.Get(stepper.Root + "end-wait-sec").Float())
	for _, p := range ps.all {
		if p.clock == simClock {
			if err := p.startOnSimTime(ps.stepped, endWait); err != nil {
				return err
			}
			continue
		}
		p.result = make(chan error, 1)
		env.Go(func(context.Context) {
			if p.awaitPage() && p.awaitOthers() {
				p.result <- p.run(ps.ending, endWait)
			}
			close(p.result)
		})
	}
	return nil
}

// awaitPage reports false if the session stops before its first frame is on the page.
func (p *Program) awaitPage() bool {
	for {
		if _, live := clockpage.Read(p.page); live {
			return true
		}
		select {
		case <-p.env.Stopped().Done():
			return false
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// awaitOthers reports false if the session stops during the program's BeforeStart.
func (p *Program) awaitOthers() bool {
	if p.BeforeStart == nil {
		return true
	}
	p.BeforeStart(p.env.Stopped())
	return p.env.Stopped().Err() == nil
}

// end waits for every program, and returns the failures that the session does not report already.
func (ps *Programs) end() error {
	close(ps.ending)
	var errs []error
	for _, p := range ps.all {
		if p.result == nil {
			continue // The session's start failed.
		}
		errs = append(errs, p.unreported(<-p.result))
	}
	return errors.Join(errs...)
}

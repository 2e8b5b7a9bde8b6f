package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/process"
	"github.com/fgtime/fgtime/internal/feature"
)

// An ExitError is the end of a program with a status other than 0.
type ExitError struct {
	Program string
	process.Status
}

func (e ExitError) Error() string {
	if e.Signal != 0 {
		return fmt.Sprintf("the program %s was ended by a signal (%v)", e.Program, e.Signal)
	}
	return fmt.Sprintf("the program %s exited with status %d", e.Program, e.Code)
}

// A Program is one program that a session launches.
type Program struct {
	// Args starts with the command. Env holds NAME=VALUE, added to this process's environment.
	Args, Env []string
	// BeforeStart, if set, is called just before the launch. It may wait until its context ends, and add to Args.
	// A program on sim time gets no such call: no model could step while it waited.
	BeforeStart func(context.Context)

	name, folder string
	clock        clock
	main         *exec.Cmd // nil for a named program

	env        *feature.Env
	log        zerolog.Logger
	path, page string
	library    string // empty if none is preloaded
	files      string // how the paths of its files in the session's folder begin

	child      atomic.Pointer[process.Child]
	askedToEnd atomic.Bool // by a signal that was passed on
	refused    atomic.Bool // for starting a program that cannot be on sim time
	result     chan error
}

// Name returns the name that the settings give the program. The main program has none.
func (p *Program) Name() string {
	if p.main != nil {
		return ""
	}
	return p.name
}

// OnRigClocks reports whether the program's wall and monotonic clocks will be the rig's steady clock.
func (p *Program) OnRigClocks() bool { return p.clock == rigClock && p.library != "" }

func (p *Program) prepare(env *feature.Env, page string) (err error) {
	p.env, p.page, p.log = env, page, env.Log.With().Str("program", p.name).Logger()
	if p.path, err = p.find(); err != nil {
		return p.cannotLaunch(err)
	}
	if p.clock == machineClock {
		return nil
	}
	p.library, err = libraryFor(p.path)
	switch {
	case err == nil:
		return p.watchChildren()
	case p.clock == simClock:
		return cannotHaveSimTime(p.Args[0], err)
	}
	p.keepsMachineClocks(p.Args[0], err)
	return nil
}

// watchChildren acts on each program that this one starts, and that the library cannot reach.
func (p *Program) watchChildren() error {
	var refusal error
	pipe := p.files + execPipeSuffix
	stop, err := watchExecs(pipe, func(file string, why error) {
		if p.clock != simClock {
			p.keepsMachineClocks(file, why)
		} else if refusal == nil {
			refusal = cannotHaveSimTime(fmt.Sprintf("%s, which %s starts,", file, p.name), why)
			p.refused.Store(true)
			p.env.Stop(refusal)
			if child := p.child.Load(); child != nil {
				child.Kill()
			}
		}
	})
	if err != nil {
		return fmt.Errorf("no pipe to hear what %s starts: %w", p.name, err)
	}
	p.Env = append(p.Env, "FGTIME_EXEC_PIPE="+pipe)
	p.env.Defer(func() error {
		if err := stop(); err != nil {
			return err
		}
		return p.unreported(refusal)
	})
	return nil
}

// unreported returns err, unless the session was stopped with it and so reports it already.
func (p *Program) unreported(err error) error {
	if errors.Is(context.Cause(p.env.Stopped()), err) {
		return nil
	}
	return err
}

// find returns the program's file. A relative path starts in the program's folder.
func (p *Program) find() (path string, err error) {
	path = p.Args[0]
	if p.folder != "" {
		if info, err := os.Stat(p.folder); err != nil || !info.IsDir() {
			return "", fmt.Errorf("there is no folder %s", p.folder)
		}
		if filepath.Base(path) != path && !filepath.IsAbs(path) {
			if path, err = filepath.Abs(filepath.Join(p.folder, path)); err != nil {
				return "", err
			}
		}
	}
	path, err = process.Find(path)
	if err != nil && p.main == nil && strings.Contains(p.Args[0], " ") {
		err = fmt.Errorf("%w; a command is a list, with an item for each argument", err)
	}
	return path, err
}

func (p *Program) cannotLaunch(why error) error {
	return feature.BadInput(fmt.Errorf("cannot launch %q: %w", p.Args[0], why))
}

func (p *Program) keepsMachineClocks(file string, why error) {
	p.log.Warn().Msgf("%s keeps this machine's clocks, and gets only the clock page: %v", file, why)
}

// start starts the program, with more variables.
func (p *Program) start(variables ...string) (*process.Child, error) {
	cmd := &exec.Cmd{Path: p.path, Args: p.Args, Dir: p.folder}
	cmd.Env = slices.Concat(cmd.Environ(), p.Env, variables, []string{"FGTIME_PAGE=" + p.page})
	if p.library != "" {
		cmd.Env = append(cmd.Env, preloading(p.library))
	}
	var options process.Options
	if p.main != nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = p.main.Stdin, p.main.Stdout, p.main.Stderr
		// Sim time ends with this process, so a program on it would wait for ever.
		options.Foreground, options.Outlives = true, p.clock != simClock
	} else {
		options.Lines = func(line []byte) { p.log.Info().Msg(string(line)) }
	}
	child, err := process.Start(cmd, options)
	if err != nil {
		return nil, p.cannotLaunch(err)
	}
	p.child.Store(child)
	p.log.Info().Int("pid", child.Pid).Bool("rig_clocks", p.OnRigClocks()).Bool("sim_clock", p.clock == simClock).
		Msg("launched")
	return child, nil
}

// run runs the program until it exits, or until endWait after the session's end.
func (p *Program) run(ending <-chan struct{}, endWait time.Duration) error {
	child, err := p.start()
	if err != nil {
		p.env.Stop(err)
		return err
	}
	defer child.Wait()
	select {
	case <-child.Exited():
	case <-ending:
	}
	if child.ExitsWithin(endWait) {
		return p.exited(child.Status())
	}
	p.sayCutShort(endWait)
	child.Terminate()
	return nil
}

func (p *Program) sayCutShort(endWait time.Duration) {
	p.log.Warn().Msgf("the program is cut short: it still runs %v after the session's end (end-wait-sec)", endWait)
}

// exited acts on the program's own exit, and returns its failure.
func (p *Program) exited(status process.Status) error {
	var failure error
	if status.Code != 0 {
		failure = ExitError{p.name, status}
	}
	// Ctrl-C at the terminal reaches the main program directly.
	interrupted := p.askedToEnd.Load() || status.Code == 128+int(syscall.SIGINT)
	switch {
	case p.main != nil && interrupted:
		p.env.Stop(nil)
	case p.main != nil, failure != nil:
		p.env.Stop(failure)
	default:
		p.log.Info().Msg("the program has finished")
	}
	return failure
}

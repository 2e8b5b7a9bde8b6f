// Package launch runs a program beside a session: with the clock page in its
// environment and, on Linux, with the rig's clocks in place of the host's.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/clockpage"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// When the session ends first, the program has leaveTime to notice and exit. It is then asked to, and
	// killed after stopTime. What it leaves running gets leftoverTime.
	leaveTime    = 500 * time.Millisecond
	stopTime     = 5 * time.Second
	leftoverTime = 2 * time.Second
)

// An ExitError is a program's exit status other than 0. A signal gives 128 plus its number.
type ExitError int

func (e ExitError) Error() string { return fmt.Sprintf("the program exited with status %d", int(e)) }

// A Program is prepared before the session starts, started once the clock is ready, and closed after the session.
type Program struct {
	// Args starts with the command. Env holds NAME=VALUE, added to this process's environment.
	// Both may be changed until Start.
	Args, Env []string

	path    string
	page    string
	scratch string // the folder of a page that the user did not name
	// library is the preloaded library, or else noLibrary says why there is none. Both are empty if it is turned off.
	library   string
	noLibrary error

	child  *child
	exited chan struct{}
	status int
}

// Prepare finds the command and the library to preload, and gives the tree a clock page if it names none.
func Prepare(tree *props.Tree, args []string, preload bool) (*Program, error) {
	path, err := exec.LookPath(args[0])
	if err != nil {
		return nil, feature.BadInput(fmt.Errorf("cannot launch %q: %w", args[0], rootCause(err)))
	}
	p := &Program{Args: args, path: path, exited: make(chan struct{})}
	if preload {
		p.library, p.noLibrary = libraryFor(path)
	}
	if named := tree.Get(clockpage.FilePath).String(); named != "" {
		// The program may change its working directory.
		p.page, err = filepath.Abs(named)
		return p, err
	}
	// These two folders are in memory, where the system has them.
	if p.scratch, err = os.MkdirTemp(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"), "fgtime-"); err != nil {
		p.scratch, err = os.MkdirTemp("", "fgtime-")
	}
	if err != nil {
		return nil, fmt.Errorf("no folder for the clock page; give --clock-page: %w", err)
	}
	p.page = filepath.Join(p.scratch, "clock")
	if err := tree.Set(clockpage.FilePath, props.Of(p.page)); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// Preloaded reports whether the program's wall and monotonic clocks will be the rig's.
func (p *Program) Preloaded() bool { return p.library != "" }

// Start waits until the session's first frame is on the page, and then starts the program.
// From then on this process's signals go to the program, SIGHUP only through [Program.HangUp].
func (p *Program) Start(ctx context.Context, log zerolog.Logger, stdin io.Reader, stdout, stderr io.Writer) error {
	for {
		if _, live := clockpage.Read(p.page); live {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(2 * time.Millisecond):
		}
	}
	cmd := &exec.Cmd{Path: p.path, Args: p.Args, Stdin: stdin, Stdout: stdout, Stderr: stderr}
	cmd.Env = append(append(os.Environ(), p.Env...), "FGTIME_PAGE="+p.page)
	if p.Preloaded() {
		cmd.Env = append(cmd.Env, preloading(p.library))
	} else if p.noLibrary != nil {
		log.Warn().Msgf("%s keeps this machine's clocks, and gets only the clock page: %v", p.Args[0], p.noLibrary)
	}
	child, err := startChild(cmd)
	if err != nil {
		return feature.BadInput(fmt.Errorf("cannot launch %q: %w", p.Args[0], rootCause(err)))
	}
	p.child = child
	log.Info().Str("program", p.Args[0]).Int("pid", cmd.Process.Pid).Bool("rig_clocks", p.Preloaded()).Msg("launched")
	go func() {
		p.status = child.wait()
		close(p.exited)
	}()
	return nil
}

// Exited is closed once a started program has exited.
func (p *Program) Exited() <-chan struct{} { return p.exited }

// Close ends the program and all that it started, and removes a page that Prepare made. Its error has
// an [ExitError] if the program failed by itself.
func (p *Program) Close() error {
	var errs []error
	if p.child != nil {
		byItself := p.awaitExit(leaveTime)
		if !byItself {
			p.child.terminate()
			if !p.awaitExit(stopTime) {
				p.child.kill()
				<-p.exited
			}
		}
		p.child.close()
		if byItself && p.status != 0 {
			errs = append(errs, ExitError(p.status))
		}
	}
	if p.scratch != "" {
		errs = append(errs, os.RemoveAll(p.scratch))
	}
	return errors.Join(errs...)
}

func (p *Program) awaitExit(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// HangUp passes on a SIGHUP. Call it only after Start has succeeded.
func (p *Program) HangUp() { p.child.hangUp() }

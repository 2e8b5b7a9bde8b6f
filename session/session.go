// Package session builds a running session from a property tree: the clocks,
// frame records, property servers, network time and co-simulator links. It is the
// one entry point for a Go program that wants it all.
//
// For the clocks alone, package timemanager is smaller and links far less.
package session

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/core/realtime"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/core/reload"
	"github.com/fgtime/fgtime/internal/cosim/launch"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/serve/web"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// ErrInput is in the chain of an error that a setting or a file is to blame for.
var ErrInput = feature.ErrInput

// A Session is made by [New], set up through its tree, started once, and closed.
type Session struct {
	tree      *props.Tree
	clocks    *clockprops.Clocks
	features  feature.Phases
	monitor   *health.Monitor
	conductor *conductor.Conductor
	records   *record.Outputs
	reloader  *reload.Reloader
	realtime  *realtime.Settings
	snapshots snapshots
	sources   load.Sources
	loaded    *load.Config
	env       *feature.Env // nil until a Start has succeeded

	web      *web.Service
	programs *launch.Programs
	scripted scriptedRun
	owned    *timemanager.TimeManager
	loop     loop
}

// Options are what a program, and not its user, decides.
type Options struct {
	// Log takes the session's messages; nil drops them.
	Log *zerolog.Logger
	// Stdout takes records sent to "-"; nil is os.Stdout.
	Stdout io.Writer
	// Host supplies the time; nil is this machine. The time of a [steadyclock.Sleeper]
	// means nothing to others, so the session then opens no port, runs no other program and
	// watches no file. It names such settings in its log and in /sim/time/ignored-settings.
	Host steadyclock.Host
	// Idle says that nothing in the loop's body paces it, so that a throttle of 0
	// should give a frame on every tick.
	Idle bool
	// NoSIGHUP leaves that signal to the program. Otherwise a session with a config file reloads on it.
	NoSIGHUP bool
	// Program is launched like the one after "fgtime run --": it gets this process's terminal and signals,
	// and the session ends with it. Only its Args and its three streams are used.
	Program *exec.Cmd
}

// New returns a session whose tree has every property at its default.
func New() *Session {
	tree := props.New()
	s := &Session{tree: tree, clocks: clockprops.Declare(tree), monitor: health.Declare(tree)}
	s.records = record.Declare(tree)
	s.conductor = conductor.Declare(tree)
	s.features, s.realtime = s.declareFeatures(), realtime.Declare(tree)
	s.scripted = declareScripted(tree)
	tree.Protect()
	return s
}

// Tree returns the session's properties. Declare your own before [Session.Load].
func (s *Session) Tree() *props.Tree { return s.tree }

// Load fills the tree from files, a viper, the environment and flags: all of them, or
// none. Call it before [Session.Start]. The running session follows changes to the
// files, unless there is a viper; see also [Session.Reload].
func (s *Session) Load(sources load.Sources) error {
	loaded, err := load.Into(s.tree, sources)
	if err != nil {
		return feature.BadInput(err)
	}
	s.sources, s.loaded = sources, loaded
	return nil
}

// ConfigFiles returns the files of the last [Session.Load], and all that they include.
func (s *Session) ConfigFiles() []string {
	if s.loaded == nil {
		return nil
	}
	return slices.Clone(s.loaded.Files)
}

// Check returns the warnings of the last [Session.Load], and an error for settings that do not
// go together. It opens nothing. [Session.Start] logs the same warnings and makes the same check.
func (s *Session) Check() (warnings []string, err error) {
	if s.loaded != nil {
		warnings = slices.Concat(s.loaded.Warnings, s.refusedSinceLoad())
	}
	return warnings, s.locate(s.features.Verify())
}

// Start opens whatever the tree asks for. It may wait for network time, until ctx
// ends; after that ctx has no effect. If it fails, it leaves nothing open, and may be
// called again, with other settings if need be.
func (s *Session) Start(ctx context.Context, opts Options) error {
	if s.env != nil {
		return errors.New("the session was started before")
	}
	log := zerolog.Nop()
	if opts.Log != nil {
		log = *opts.Log
	}
	s.programs.Main = opts.Program
	warnings, err := s.Check()
	for _, warning := range warnings {
		log.Warn().Msg(warning)
	}
	if _, scripted := opts.Host.(steadyclock.Sleeper); err != nil && !scripted {
		return err
	}
	rollBack := s.tree.Checkpoint()
	env, err := s.start(ctx, opts, log)
	if err != nil {
		rollBack()
		return s.locate(err)
	}
	s.env, s.owned = env, env.TM.OwnedBy(owner{s})
	env.Poll()
	env.Go(func(ctx context.Context) { feature.Repeat(ctx, feature.PollPeriod, env.Poll) })
	return nil
}

func (s *Session) start(ctx context.Context, opts Options, log zerolog.Logger) (*feature.Env, error) {
	starts := append([]feature.Start{s.realtime.Start}, s.features.InOrder()...)
	if _, scripted := opts.Host.(steadyclock.Sleeper); scripted {
		starts = s.features.Scripted
		s.scripted.nameIgnored(s.tree, log)
	}
	env, err := s.clocks.Start(opts.Host, log, opts.Idle)
	if err != nil {
		return nil, err
	}
	env.Sources, env.Loaded, env.NoSIGHUP, env.Stdout = s.sources, s.loaded, opts.NoSIGHUP, opts.Stdout
	if env.Stdout == nil {
		env.Stdout = os.Stdout
	}
	env.Reads(s.ConfigFiles()...)
	s.tree.Seal()
	for _, start := range starts {
		if err := start(ctx, env); err != nil {
			err = errors.Join(err, env.Close())
			env.UnlinkAll()
			return nil, err
		}
	}
	return env, nil
}

// Reload reads the sources of [Session.Load] again, and applies what has changed in them since:
// all of it, or none. So a pause or a speed-up that an operator has set stays. It returns the
// paths that have changed but are read only at start. Any goroutine may call it, at a time when
// no other changes the viper.
func (s *Session) Reload() (needRestart []string, err error) {
	if s.env == nil {
		return nil, errNotStarted
	}
	return s.reloader.Reload()
}

// Handler returns the dashboard and all of the HTTP routes, for a program's own server. Under
// a prefix, wrap it in [http.StripPrefix]. It answers 503 while the session is not running.
//
// As with the session's own server, writes need the HTTP token if there is one, and are otherwise
// open only on loopback. A request counts as that if it came to a loopback address, and
// [http.Server.Addr] is empty or on loopback too.
func (s *Session) Handler() http.Handler { return s.web }

// Addr returns the address that a service listens on, which tells the port that 0 gave, or nil.
// The services have the names of their log lines: "http", "telnet", "participants", "ntp", "group",
// "multiplay", "generic" and "phase-lock".
func (s *Session) Addr(service string) net.Addr {
	if s.env == nil {
		return nil
	}
	return s.env.Addr(service)
}

// Close flushes every output and ends all that Start began. Call it after the
// last frame. Its error names any records that were lost.
func (s *Session) Close() error {
	if s.env == nil {
		return nil
	}
	s.finishWork()
	return s.locate(s.env.Close())
}

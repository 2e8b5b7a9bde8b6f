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
	"iter"
	"os"
	"slices"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/core/realtime"
	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/core/reload"
	"github.com/fgtime/fgtime/internal/feature"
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
	sources   load.Sources
	loaded    *load.Config
	env       *feature.Env
}

// Options are what a program, and not its user, decides.
type Options struct {
	// Log takes the session's messages; nil drops them.
	Log *zerolog.Logger
	// Stdout takes records sent to "-"; nil is os.Stdout.
	Stdout io.Writer
	// Host supplies the time; nil is this machine. On a [steadyclock.Sleeper],
	// whose time means nothing to others, the session only writes its records.
	Host steadyclock.Host
	// Idle says that nothing in the loop's body paces it, so that a throttle of 0
	// should give a frame on every tick.
	Idle bool
}

// New returns a session whose tree has every property at its default.
func New() *Session {
	tree := props.New()
	s := &Session{tree: tree, clocks: clockprops.Declare(tree), monitor: health.Declare(tree)}
	s.records = record.Declare(tree)
	s.conductor = conductor.Declare(tree)
	s.features, s.realtime = s.declareFeatures(), realtime.Declare(tree)
	return s
}

// Tree returns the session's properties. Declare your own before [Session.Load].
func (s *Session) Tree() *props.Tree { return s.tree }

// Load fills the tree from a file, the environment and flags: all of them, or
// none. The running session follows changes to that file.
func (s *Session) Load(sources load.Sources) error {
	loaded, err := load.Into(s.tree, sources)
	if err != nil {
		return feature.BadInput(err)
	}
	s.sources, s.loaded = sources, loaded
	return nil
}

// ConfigFiles returns the file of the last [Session.Load], and all that it includes.
func (s *Session) ConfigFiles() []string {
	if s.loaded == nil {
		return nil
	}
	return slices.Clone(s.loaded.Files)
}

// Start opens whatever the tree asks for. It may wait for network time, until ctx
// ends; after that ctx has no effect. If it fails, it leaves nothing open.
func (s *Session) Start(ctx context.Context, opts Options) error {
	if s.env != nil {
		return errors.New("the session was started before")
	}
	log := zerolog.Nop()
	if opts.Log != nil {
		log = *opts.Log
	}
	if s.loaded != nil {
		for _, warning := range s.loaded.Warnings {
			log.Warn().Msg(warning)
		}
	}
	env, err := s.clocks.Start(opts.Host, log, opts.Idle)
	if err != nil {
		return err
	}
	s.env, env.Sources, env.Loaded = env, s.sources, s.loaded
	if env.Stdout = opts.Stdout; env.Stdout == nil {
		env.Stdout = os.Stdout
	}
	env.Reads(s.ConfigFiles()...)
	s.tree.Seal()
	starts := []feature.Start{s.records.Check, s.conductor.Start, s.monitor.Start, s.records.Start}
	if _, scripted := opts.Host.(steadyclock.Sleeper); !scripted {
		starts = append([]feature.Start{s.realtime.Start}, s.features.InOrder()...)
	}
	for _, start := range starts {
		if err := start(ctx, env); err != nil {
			return errors.Join(err, env.Close())
		}
	}
	env.Poll()
	env.Go(func(ctx context.Context) { feature.Repeat(ctx, feature.PollPeriod, env.Poll) })
	return nil
}

// TimeManager returns nil before [Session.Start]. Its settings follow the tree, so
// change them there, and take frames from [Session.Frames].
func (s *Session) TimeManager() *timemanager.TimeManager {
	if s.env == nil {
		return nil
	}
	return s.env.TM
}

// Frames yields a frame at each deadline, after publishing it. It ends with ctx,
// or when the session stops itself: [Session.Close] then says why. Only one
// goroutine may range over it, after [Session.Start].
func (s *Session) Frames(ctx context.Context) iter.Seq[timemanager.Frame] {
	if s.env == nil {
		panic("session: Frames before Start")
	}
	return func(yield func(timemanager.Frame) bool) {
		defer s.realtime.Enter()()
		running, cancel := context.WithCancel(s.env.Stopped())
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		for ctx.Err() == nil {
			f, err := s.env.TM.Next(running)
			if err != nil {
				return
			}
			s.env.Frames.Announce()
			more := yield(f)
			s.env.WorkDone()
			if !more {
				return
			}
		}
	}
}

// Close flushes every output and ends all that Start began. Call it after the
// last frame. Its error names any records that were lost.
func (s *Session) Close() error {
	if s.env == nil {
		return nil
	}
	return s.env.Close()
}

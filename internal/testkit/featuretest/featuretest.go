// Package featuretest starts single features in tests, on any host.
package featuretest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A Session is the clocks and some features. Nothing polls it: call Poll.
type Session struct {
	*feature.Env
	t   testing.TB
	mu  sync.Mutex
	log bytes.Buffer
}

// Start declares the features, applies settings of the form PATH=VALUE, and
// starts them on host; nil is this machine. The test's end closes the session.
func Start(t testing.TB, host steadyclock.Host, settings []string,
	features ...func(*props.Tree) feature.Start) (*Session, error) {
	t.Helper()
	tree := props.New()
	core := clockprops.Declare(tree)
	var starts []feature.Start
	for _, declare := range features {
		starts = append(starts, declare(tree))
	}
	if _, err := tree.Find(conductor.CommandPath); err != nil {
		starts = slices.Insert(starts, 0, conductor.Declare(tree).Start)
	}
	var sources load.Sources
	for _, setting := range settings {
		flag, err := load.ParseFlag("--prop", setting)
		if err != nil {
			t.Fatal(err)
		}
		sources.Flags = append(sources.Flags, flag)
	}
	loaded, err := load.Into(tree, sources)
	if err != nil {
		return nil, err
	}
	s := &Session{t: t}
	if s.Env, err = core.Start(host, zerolog.New(s), false); err != nil {
		return nil, err
	}
	s.Stdout, s.Sources, s.Loaded = io.Discard, sources, loaded
	t.Cleanup(func() { _ = s.Close() }) // A test that cares closes it itself.
	tree.Seal()
	for _, start := range starts {
		if err := start(t.Context(), s.Env); err != nil {
			return s, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Conducted gives a feature the session's conductor, which starts before it.
func Conducted(declare func(*props.Tree, *conductor.Conductor) feature.Start) func(*props.Tree) feature.Start {
	return func(tree *props.Tree) feature.Start {
		sim := conductor.Declare(tree)
		start := declare(tree, sim)
		return func(ctx context.Context, env *feature.Env) error {
			if err := sim.Start(ctx, env); err != nil {
				return err
			}
			return start(ctx, env)
		}
	}
}

// Frame runs and publishes one frame.
func (s *Session) Frame() timemanager.Frame {
	f, _ := s.TM.Next(context.Background()) // That context never ends.
	s.Frames.Announce()
	s.WorkDone()
	return f
}

// Set writes a property as a client would, and fails the test if that is refused.
func (s *Session) Set(path, value string) {
	s.t.Helper()
	if err := s.Tree.Set(path, props.Untyped(value)); err != nil {
		s.t.Fatal(err)
	}
}

// Write takes the session's log.
func (s *Session) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

// Logged returns the log so far, as JSON lines.
func (s *Session) Logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

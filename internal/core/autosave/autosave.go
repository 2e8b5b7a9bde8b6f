// Package autosave restores a session's persistent clocks from a file, and saves
// them there periodically and at the end.
package autosave

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

// FilePath is the setting that names the file.
const FilePath = "/sim/time/state/file"

// Declare declares the state file. hasModels reports whether the session steps any.
func Declare(tree *props.Tree, sim *conductor.Conductor, hasModels func() bool) feature.Start {
	file := props.Declare[string](tree, props.Spec{
		Path: FilePath, Access: props.Startup, Flag: "state", Metavar: "FILE", File: true,
		Meaning: "Restores the run, its sim time and date, the game tick and the play timer, and saves them here",
	})
	interval := props.Declare[float64](tree, props.Spec{
		Path: "/sim/time/state/interval-sec", Access: props.Startup, Default: "1", Unit: "s", Min: 0.01, Max: 86_400,
		Meaning: "How often they are saved",
	})
	return func(_ context.Context, env *feature.Env) error {
		if file.Get() == "" {
			return nil
		}
		return feature.BadInput(start(env, sim, file.Get(), units.FromSeconds(interval.Get()), hasModels()))
	}
}

func start(env *feature.Env, sim *conductor.Conductor, path string, interval time.Duration, hasModels bool) error {
	state, err := statefile.LoadRun(path)
	isNew := errors.Is(err, os.ErrNotExist)
	if err == nil {
		err = sim.Restore(resumed(env, path, state, hasModels))
	} else if isNew {
		err = nil
	}
	if err != nil {
		return err
	}
	// A place that cannot be written should fail now, and not after hours of play.
	if err := statefile.SaveRun(path, state); err != nil {
		return err
	}
	s := &saver{env: env, path: path, health: env.Link("state", path), saved: state}
	s.health.Set(outlet.Up, "")
	env.Defer(func() error {
		if _, ran := env.Frames.Newest(); isNew && !ran {
			return os.Remove(path)
		}
		return s.save()
	})
	env.Go(func(ctx context.Context) {
		feature.Repeat(ctx, interval, func() { _ = s.save() }) // The link's health reports a failure.
	})
	return nil
}

// resumed returns the run to go on with. The file has no model's state, so with models it is a new one.
func resumed(env *feature.Env, path string, saved statefile.Run, hasModels bool) statefile.Run {
	log := env.Log.With().Str("file", path).Float64("sim_sec", saved.Sim.Seconds()).Logger()
	if !hasModels {
		log.Info().Msg("state restored")
		return saved
	}
	saved.Number++
	log.Warn().Int64("run", saved.Number).Msg("state restored as a new run: sim time goes on, but the models start afresh")
	return saved
}

type saver struct {
	env    *feature.Env
	path   string
	health *outlet.Health
	mu     sync.Mutex
	saved  statefile.Run
}

func (s *saver) save() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, ok := s.env.Frames.Newest()
	run := statefile.Run{State: f.State(), Number: f.Run, Epoch: f.Epoch, Dated: true}
	if !ok || run == s.saved {
		return nil
	}
	if err := statefile.SaveRun(s.path, run); err != nil {
		s.health.Dropped.Add(1)
		s.health.Set(outlet.Down, err.Error())
		return err
	}
	s.saved = run
	s.health.Sent.Add(1)
	s.health.Set(outlet.Up, "")
	return nil
}

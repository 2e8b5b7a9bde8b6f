// Package reload applies changes of the config file to a running session.
package reload

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
)

// A Reloader reads a session's sources again, and applies what has changed.
type Reloader struct {
	watch            props.Handle[bool]
	count            props.Handle[int]
	problem, restart props.Handle[string]

	mu    sync.Mutex // guards the rest
	env   *feature.Env
	files *watchedFiles
	// applied is the version in force. Its keys are worked out by the first reload.
	applied version
	// due is set from a change or a signal until the reload has been applied or refused.
	due, signalled bool
	// These count periods.
	unchanged, retryIn int
}

// Declare declares the reloading of the config file.
func Declare(tree *props.Tree) *Reloader {
	const at = "/sim/time/reload/"
	return &Reloader{
		watch: props.Declare[bool](tree, props.Spec{
			Path: at + "on-save", Access: props.Live, Default: "true",
			Meaning: "Reload the config file when it is saved; SIGHUP always does",
		}),
		count: props.Declare[int](tree, props.Spec{Path: at + "count", Meaning: "Reloads that went through"}),
		problem: props.Declare[string](tree, props.Spec{
			Path: at + "error", Meaning: "Why the config file as it stands is not applied",
		}),
		restart: props.Declare[string](tree, props.Spec{
			Path: at + "needs-restart", Meaning: "Changed keys that are read only at start",
		}),
	}
}

// Reload applies the sources as they are now, and returns the changed paths that need a restart.
func (r *Reloader) Reload() (restart []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.applied.config == nil {
		return nil, errors.New("nothing was loaded, so nothing can be reloaded")
	}
	next, err := r.read()
	if err == nil {
		restart, err = r.apply(next)
	}
	if err != nil {
		r.problem.Publish(err.Error())
	}
	return restart, feature.BadInput(err)
}

func (r *Reloader) read() (version, error) {
	if r.applied.keys == nil {
		r.applied = newVersion(r.applied.config)
	}
	config, err := load.Read(r.env.Tree, r.env.Sources)
	if err != nil {
		return version{}, err
	}
	return newVersion(config), nil
}

func (r *Reloader) apply(next version) (restart []string, err error) {
	for i, f := range next.files {
		if err := f.checkWhole(r.applied.files[i]); err != nil {
			return nil, err
		}
	}
	p := makePlan(r.env.Tree, r.applied, next)
	if err := p.changes.Apply(r.env.Tree); err != nil {
		return nil, err
	}
	log := r.env.Log
	for _, warning := range next.config.Warnings {
		if !slices.Contains(r.applied.config.Warnings, warning) {
			log.Warn().Msg(warning)
		}
	}
	if len(p.hidden) > 0 {
		log.Warn().Msg("changed in the file, but a later file, flag or variable wins: " + brief(p.hidden))
	}
	if len(p.restart) > 0 {
		log.Warn().Msg("changed in the config, but needs a restart: " + brief(p.restart))
	}
	if len(p.kept) > 0 {
		log.Info().Msg("gone from the config, but kept for lack of a default: " + brief(p.kept))
	}
	event := log.Info()
	if len(next.config.Files) > 0 {
		event.Str("file", brief(next.config.Files))
	}
	event.Str("changed", brief(p.describe())).Msg("config reloaded")

	next.keys = p.inForce
	r.applied = next
	r.problem.Publish("")
	r.restart.Publish(brief(p.restart))
	r.count.Publish(r.count.Get() + 1)
	return p.restart, nil
}

// brief joins as many items as suit a log line.
func brief(items []string) string {
	const most = 20
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

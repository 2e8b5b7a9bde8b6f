// Package reload applies changes of the config file to a running session.
package reload

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// period is how often the files are checked. They must be unchanged for one period before a reload.
	period = 200 * time.Millisecond
	// An unreadable config is tried again every retryEvery periods, since the
	// cause may be in an include that is not known yet.
	retryEvery = 10
	// A file that may be cut short must be unchanged for this many periods.
	unchangedIfShorter = 5
)

type reloader struct {
	watch            props.Handle[bool]
	count            props.Handle[int]
	problem, restart props.Handle[string]

	env     *feature.Env
	files   *watchedFiles
	applied version
	// due is set from a change or a signal until the reload has been applied or refused.
	due, signalled bool
	// These count periods.
	unchanged, retryIn int
}

// Declare declares the reloading of the config file.
func Declare(tree *props.Tree) feature.Start { return declare(tree).start }

func declare(tree *props.Tree) *reloader {
	const at = "/sim/time/reload/"
	return &reloader{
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

func (r *reloader) start(_ context.Context, env *feature.Env) error {
	if env.Loaded == nil || env.Sources.File == "" || env.Sources.Text != nil {
		return nil
	}
	r.attach(env)
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	env.Go(func(ctx context.Context) {
		defer r.files.writers.close()
		defer signal.Stop(hangups)
		ticker := time.NewTicker(period)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangups:
				r.signal()
			case <-ticker.C:
				r.check()
			}
		}
	})
	return nil
}

func (r *reloader) attach(env *feature.Env) {
	r.env, r.files = env, newFiles(env.Loaded.Files)
	r.applied = newVersion(env.Loaded, nil, nil)
	// The file may have been saved since it was loaded, while the session waited for network time.
	now, err := read(env.Tree, env.Sources)
	r.due = err != nil || !slices.Equal(now.config.Writes, env.Loaded.Writes)
	if !r.due {
		r.applied = now
	}
}

func (r *reloader) signal() { r.due, r.signalled = true, true }

// check reloads if a reload is due and the files have not changed since the last check.
func (r *reloader) check() {
	if r.noteChanges() {
		return
	}
	r.unchanged++
	if r.retryIn > 0 {
		r.retryIn--
		r.due = r.due || r.retryIn == 0
	}
	if !r.due || !r.signalled && !r.watch.Get() {
		return
	}
	if name := r.files.writers.beingWritten(); name != "" {
		r.refuse(fmt.Errorf("%s is still open for writing", name), false)
		return
	}
	next, err := read(r.env.Tree, r.env.Sources)
	if err == nil && !slices.Equal(next.config.Files, r.files.names) {
		r.files.follow(next.config.Files) // New includes must also stay unchanged for a period.
		return
	}
	if r.noteChanges() || err == nil && next.mayBeCut(r.applied) && r.unchanged < unchangedIfShorter && !r.signalled {
		return
	}
	retried := r.files.edited || r.signalled
	r.files.edited = false
	r.due, r.signalled, r.retryIn = false, false, 0
	if err != nil {
		r.retryIn = retryEvery
	} else {
		err = r.apply(next)
	}
	if err != nil {
		r.refuse(err, retried)
	}
}

func (r *reloader) noteChanges() bool {
	changed := r.files.changed()
	if changed {
		r.due, r.unchanged = true, 0
	}
	return changed
}

// refuse logs a reason once, unless the user has tried again.
func (r *reloader) refuse(why error, again bool) {
	if again || why.Error() != r.problem.Get() {
		r.env.Log.Error().Msg("config not reloaded, nothing changed: " + why.Error())
	}
	r.problem.Publish(why.Error())
}

func (r *reloader) apply(next version) error {
	if err := next.checkWhole(r.applied); err != nil {
		return err
	}
	p := makePlan(r.env.Tree, r.applied, next)
	if err := p.changes.Apply(r.env.Tree); err != nil {
		return err
	}
	log := r.env.Log
	for _, warning := range next.config.Warnings {
		if !slices.Contains(r.applied.config.Warnings, warning) {
			log.Warn().Msg(warning)
		}
	}
	if len(p.hidden) > 0 {
		log.Warn().Msg("changed in the file, but a flag or variable wins: " + brief(p.hidden))
	}
	if len(p.restart) > 0 {
		log.Warn().Msg("changed in the file, but needs a restart: " + brief(p.restart))
	}
	if len(p.kept) > 0 {
		log.Info().Msg("gone from the file, but kept for lack of a default: " + brief(p.kept))
	}
	log.Info().Str("file", r.env.Sources.File).Str("changed", brief(p.describe())).Msg("config reloaded")

	next.keys = p.inForce
	r.applied = next
	r.problem.Publish("")
	r.restart.Publish(brief(p.restart))
	r.count.Publish(r.count.Get() + 1)
	return nil
}

// brief joins as many items as suit a log line.
func brief(items []string) string {
	const most = 20
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

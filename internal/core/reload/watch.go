package reload

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/steadyclock"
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

// Start is a [feature.Start]. It watches the config's files, except on a scripted clock,
// where a run must repeat, and with a program's viper, which no other goroutine may read.
func (r *Reloader) Start(_ context.Context, env *feature.Env) error {
	r.env, r.applied = env, version{config: env.Loaded}
	_, scripted := env.Clock.Host().(steadyclock.Sleeper)
	if env.Loaded == nil || len(env.Loaded.Files) == 0 || scripted || env.Sources.Viper != nil {
		return nil
	}
	r.follow()
	hangups := make(chan os.Signal, 1)
	if !env.NoSIGHUP {
		signal.Notify(hangups, syscall.SIGHUP)
	}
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

// follow begins to watch the files.
func (r *Reloader) follow() {
	loaded := r.env.Loaded
	r.files = newFiles(loaded.Files)
	// A file may have been saved since it was loaded, while the session waited for network time.
	if slices.ContainsFunc(loaded.Layers, mayHaveChanged) {
		now, err := load.Read(r.env.Tree, r.env.Sources)
		r.due = err != nil || !slices.Equal(now.Writes, loaded.Writes)
	}
}

// mayHaveChanged spares a start the parsing of a file whose text is the same, and that has no includes.
func mayHaveChanged(layer *load.Config) bool {
	if len(layer.Files) != 1 {
		return len(layer.Files) > 1
	}
	text, err := files.ReadText(layer.Files[0], load.MaxSize)
	return err != nil || !bytes.Equal(text, layer.Text)
}

func (r *Reloader) signal() { r.due, r.signalled = true, true }

// check reloads if a reload is due and the files have not changed since the last check.
func (r *Reloader) check() {
	r.mu.Lock()
	defer r.mu.Unlock()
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
	next, err := r.read()
	if err == nil && !slices.Equal(next.config.Files, r.files.names) {
		r.files.follow(next.config.Files) // New includes must also stay unchanged for a period.
		return
	}
	mayBeCut := err == nil && next.anyFile(r.applied, file.mayBeCut)
	if r.noteChanges() || mayBeCut && r.unchanged < unchangedIfShorter && !r.signalled {
		return
	}
	retried := r.files.edited || r.signalled
	r.files.edited = false
	r.due, r.signalled, r.retryIn = false, false, 0
	if err != nil {
		r.retryIn = retryEvery
	} else {
		_, err = r.apply(next)
	}
	if err != nil {
		r.refuse(err, retried)
	}
}

func (r *Reloader) noteChanges() bool {
	changed := r.files.changed()
	if changed {
		r.due, r.unchanged = true, 0
	}
	return changed
}

// refuse logs a reason once, unless the user has tried again.
func (r *Reloader) refuse(why error, again bool) {
	if again || why.Error() != r.problem.Get() {
		r.env.Log.Error().Msg("config not reloaded, nothing changed: " + why.Error())
	}
	r.problem.Publish(why.Error())
}

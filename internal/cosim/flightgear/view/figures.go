package view

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/proptree"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// window is how long a fault stays in the verdict.
	window = 4 * time.Second
	// mostExtrapolated is the percentage of extrapolated frames above which a view is degraded.
	mostExtrapolated = 1
)

// figures count frames.
type figures struct {
	frames, extrapolated, starved int64
	// needs is the least delay with which none would have been extrapolated or starved.
	needs time.Duration
}

func (f *figures) add(more figures) {
	f.frames, f.extrapolated, f.starved = f.frames+more.frames, f.extrapolated+more.extrapolated, f.starved+more.starved
	f.needs = max(f.needs, more.needs)
}

// declareFigures adds columns to the table of links. Only a view's row has them.
func declareFigures(tree *props.Tree) *props.Table[figures] {
	return props.DeclareTable(tree, feature.LinksPath,
		props.Show("frames", "", "View only: frames so far that had something to show",
			func(f *figures) int64 { return f.frames }),
		props.Show("extrapolated", "", "View only: those whose step had not arrived, and was guessed",
			func(f *figures) int64 { return f.extrapolated }),
		props.Show("starved", "", "View only: those whose step had not arrived, and that stood still",
			func(f *figures) int64 { return f.starved }),
		props.Show("needs-delay-ms", "ms", "View only: the least delay that would have done for the last 4 s",
			func(f *figures) float64 { return math.Floor(units.Millis(f.needs)) }),
	)
}

// A tally counts each frame once, for whoever samples it first.
type tally struct {
	// counted is the tick of the last frame that was counted, and stride the ticks in a frame.
	counted, stride steadyclock.Tick
	// sincePoll has the frames since the last poll, and quality is that of the newest.
	sincePoll figures
	quality   Quality
}

func (v *View) count(at steadyclock.Instant, quality Quality) {
	if !v.sampler.started() || len(v.columns) == 0 {
		return
	}
	t, tick := &v.tally, v.sampler.grid.TickAt(at)
	if tick/t.stride <= t.counted/t.stride {
		return
	}
	frame := figures{frames: 1, needs: v.sampler.needs(tick)}
	switch quality {
	case Extrapolated:
		frame.extrapolated = 1
	case Starved:
		frame.starved = 1
	}
	t.sincePoll.add(frame)
	t.counted, t.quality = tick, quality
}

// A link shows the tally, and judges it.
type link struct {
	view   *View
	env    *feature.Env
	health *outlet.Health
	row    *props.Row[figures]
	began  steadyclock.Mono

	mu    sync.Mutex
	total figures
	polls []poll
	// missing names the paths that have no value, and overdue says that they have had time enough.
	missing          string
	overdue, tooMany bool
}

type poll struct {
	at steadyclock.Mono
	figures
}

func (v *View) startLink(env *feature.Env) {
	l := &link{view: v, env: env, health: env.Link("view", strings.Join(v.paths, " ")), began: env.Clock.Read().Mono}
	l.missing = strings.Join(v.paths, ", ")
	l.row = v.feature.table.Row(env.LinkIndex(l.health), &l.total)
	env.OnPoll(l.poll)
	env.OnVerdict(l.judge)
}

func (l *link) poll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, v := l.env.Clock.Read().Mono, l.view
	v.mu.Lock()
	fresh, quality, missing := v.tally.sincePoll, v.tally.quality, v.missing()
	v.tally.sincePoll, l.tooMany = figures{}, v.tooManyOwn
	for _, o := range v.owners {
		l.tooMany = l.tooMany || o.tooMany
	}
	v.mu.Unlock()

	l.polls = append(slices.DeleteFunc(l.polls, func(p poll) bool { return now.Sub(p.at) > window }), poll{now, fresh})
	l.total.add(fresh)
	l.total.needs = l.recent().needs
	l.row.Publish(&l.total)
	l.missing, l.overdue = strings.Join(missing, ", "), now.Sub(l.began) > window
	switch {
	case len(missing) == len(v.paths):
		l.health.Set(outlet.Waiting, "no values have come yet")
	case quality == Starved && 2*fresh.starved > fresh.frames:
		l.health.Set(outlet.Down, "its values are late or have stopped coming")
	default:
		l.health.Set(outlet.Up, "")
	}
}

// missing returns the paths to show at and below which there is no value.
func (v *View) missing() []string {
	return slices.DeleteFunc(slices.Clone(v.paths), func(folder string) bool {
		for i, path := range v.outgoing.Paths {
			if proptree.Within(folder, path) && v.outgoing.Values[i].Type() != props.None {
				return true
			}
		}
		return false
	})
}

func (l *link) recent() (sum figures) {
	for _, p := range l.polls {
		sum.add(p.figures)
	}
	return sum
}

func (l *link) judge(findings *feature.Findings) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.missing != "" {
		findings.NotReady("the first values of %s", l.missing)
	}
	if l.missing != "" && l.overdue {
		findings.Degraded("the view has no value for %s: is the path right, and does its member give --share?", l.missing)
	}
	if l.tooMany {
		findings.Degraded("the view shows only the first %d values of a member", MaxPaths)
	}
	recent, advice := l.recent(), ""
	if recent.needs > 0 && recent.needs < maxExtrapolation {
		advice = fmt.Sprintf("; it needed --view-delay-ms %.0f", math.Floor(units.Millis(recent.needs)))
	}
	if recent.starved > 0 || 100*recent.extrapolated > mostExtrapolated*recent.frames {
		findings.Degraded("of the view's last %d frames, %d were extrapolated and %d starved%s",
			recent.frames, recent.extrapolated, recent.starved, advice)
	}
}

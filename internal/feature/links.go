package feature

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// complainEvery spaces the log lines of a link that keeps losing records or flapping.
const complainEvery = 10 * time.Second

// LinksPath is the table of links. A feature may declare further columns there: see [Env.LinkIndex].
const LinksPath = "/sim/time/links/link"

// Links is the table of a session's links.
type Links struct {
	table *props.Table[linkRow]
	mu    sync.Mutex
	rows  []*linkRow // by index; nil where one was removed
}

type linkRow struct {
	kind, name string
	health     *outlet.Health
	row        *props.Row[linkRow]
	state      outlet.State
	detail     string

	logged             outlet.State
	loggedAt           steadyclock.Instant
	changes            int // logged since loggedAt
	dropped, malformed int64
	complainedAt       steadyclock.Instant
}

// DeclareLinks declares the table.
func DeclareLinks(tree *props.Tree) *Links {
	return &Links{table: props.DeclareTable(tree, LinksPath,
		props.Show("kind", "", "What the link carries", func(r *linkRow) string { return r.kind }),
		props.Show("name", "", "Its peer, address or file", func(r *linkRow) string { return r.name }),
		props.Show("state", "", "up; waiting for its peer; or down after a fault",
			func(r *linkRow) string { return string(r.state) }),
		props.Show("detail", "", "Why it is in that state", func(r *linkRow) string { return r.detail }),
		props.Show("sent", "", "Records sent", func(r *linkRow) int64 { return r.health.Sent.Load() }),
		props.Show("received", "", "Records received", func(r *linkRow) int64 { return r.health.Received.Load() }),
		props.Show("dropped", "", "Records lost on the way out, or refused for a limit",
			func(r *linkRow) int64 { return r.health.Dropped.Load() }),
		props.Show("malformed", "", "Records that came in broken and changed nothing",
			func(r *linkRow) int64 { return r.health.Malformed.Load() }),
	)}
}

// Link adds a row to the table of links, which the session keeps up to date and
// logs. It is not for the frame goroutine.
func (e *Env) Link(kind, name string) *outlet.Health {
	l := e.links
	l.mu.Lock()
	defer l.mu.Unlock()
	r := &linkRow{kind: kind, name: name, health: &outlet.Health{}, state: outlet.Waiting}
	index := slices.Index(l.rows, nil)
	if index < 0 {
		index, l.rows = len(l.rows), append(l.rows, nil)
	}
	l.rows[index], r.row = r, l.table.Row(index, r)
	return r.health
}

// RenameLink gives a link a name that was not known at first, such as a port that the system has chosen.
func (e *Env) RenameLink(health *outlet.Health, name string) {
	index := e.LinkIndex(health)
	e.links.mu.Lock()
	defer e.links.mu.Unlock()
	e.links.rows[index].name = name
}

// LinkIndex returns the index of a link's row.
func (e *Env) LinkIndex(health *outlet.Health) int {
	l := e.links
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.IndexFunc(l.rows, func(r *linkRow) bool { return r != nil && r.health == health })
}

// Unlink takes out the row of a link that is gone for good.
func (e *Env) Unlink(health *outlet.Health) {
	l := e.links
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, r := range l.rows {
		if r != nil && r.health == health {
			r.row.Remove()
			l.rows[i] = nil
		}
	}
}

// IsPlumbing reports whether a kind of link only serves the rig, and is no news to a user while it is up.
func IsPlumbing(kind string) bool {
	return slices.Contains([]string{"group", "discovery", "telnet", "http", "participants"}, kind)
}

// LinkSummary lists the links and their states for other members, those that are not up first.
func (e *Env) LinkSummary() string {
	var up, others []string
	e.links.each(func(r *linkRow) {
		state, _ := r.health.State()
		text := r.kind + " " + r.name + " " + string(state)
		switch {
		case state == outlet.Up && IsPlumbing(r.kind):
		case state == outlet.Up:
			up = append(up, text)
		default:
			others = append(others, text)
		}
	})
	return strings.Join(append(others, up...), ", ")
}

// UnlinkAll empties the table, after a start that failed.
func (e *Env) UnlinkAll() {
	l := e.links
	l.each(func(r *linkRow) { r.row.Remove() })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rows = nil
}

func (l *Links) each(fn func(*linkRow)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.rows {
		if r != nil {
			fn(r)
		}
	}
}

func (l *Links) publish() {
	l.each(func(r *linkRow) {
		r.state, r.detail = r.health.State()
		r.row.Publish(r)
	})
}

func (l *Links) poll(log zerolog.Logger, now steadyclock.Instant) {
	l.publish()
	l.each(func(r *linkRow) {
		r.logState(log, now)
		r.logLosses(log, now)
	})
}

func (r *linkRow) logState(log zerolog.Logger, now steadyclock.Instant) {
	if now.Sub(r.loggedAt).Abs() > complainEvery {
		r.loggedAt, r.changes = now, 0
	}
	// A link that comes up as expected is no news.
	if r.logged == "" && r.detail == "" && r.state != outlet.Down || r.state == r.logged || r.changes >= 4 {
		return
	}
	level := zerolog.InfoLevel
	if r.state == outlet.Down {
		level = zerolog.WarnLevel
	}
	event := log.WithLevel(level).Str("kind", r.kind).Str("link", r.name)
	if r.detail != "" {
		event.Str("detail", r.detail)
	}
	event.Msg("link " + string(r.state))
	r.logged = r.state
	r.changes++
}

func (r *linkRow) logLosses(log zerolog.Logger, now steadyclock.Instant) {
	dropped, malformed := r.health.Dropped.Load(), r.health.Malformed.Load()
	if r.state == outlet.Waiting {
		r.dropped = dropped // The state says that already.
	}
	if dropped == r.dropped && malformed == r.malformed || now.Sub(r.complainedAt).Abs() < complainEvery {
		return
	}
	r.dropped, r.malformed, r.complainedAt = dropped, malformed, now
	log.Warn().Str("kind", r.kind).Str("link", r.name).Int64("dropped", dropped).Int64("malformed", malformed).
		Msg("link is losing records")
}

package group

import (
	"math"
	"sync"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const forever steadyclock.Mono = math.MaxInt64

// An inbox takes what the session asks of its node, until the node's next poll. It has a
// lock of its own, so that the frame goroutine never waits for the node.
type inbox struct {
	follower simtime.Follower
	clock    *steadyclock.Clock
	author   uint64
	name     string
	// holdsStart says that sim time waits for more members at first.
	holdsStart bool
	// wake brings the next poll forward.
	wake chan struct{}

	mu   sync.Mutex
	mail mail
}

type mail struct {
	requests []*simtime.Request
	limit    simtime.Limit
	resync   bool
	// founded is the timeline that this member has started, if it has just done that.
	founded *simtime.Timeline
}

// View has the group's timeline, or is nil until there is one.
func (b *inbox) View() *simtime.View { return b.follower.View() }

// Now returns the present tick of the timeline.
func (b *inbox) Now() steadyclock.Tick {
	view := b.View()
	return steadyclock.Grid{Rate: view.Timeline.Rate}.TickAt(b.clock.Now()) + view.Shift
}

// Found starts the group's timeline from a state, with this member's limit on it.
func (b *inbox) Found(rate steadyclock.Rate, state simtime.State, limit simtime.Limit) {
	b.setLimit(limit)
	if b.holdsStart {
		limit.Ceiling = limit.And(simtime.Hold, state.Run)
	}
	t := simtime.Timeline{Rate: rate}
	first := simtime.Write{ID: simtime.ID{Tick: state.Tick, Author: b.author}}
	lease := leaseFor(limit, b.name, t, state.Tick)
	t.Anchors = []simtime.Anchor{simtime.NewAnchor(first, state.Apply(lease, b.author, rate))}
	b.follower.Show(simtime.View{Timeline: t, Delay: t.Ticks(lead), Fresh: forever, Jumped: b.clock.Read().Jumped})
	b.post(func(m *mail) { m.founded = &t })
}

// Write asks the group for changes. The request is placed once they are in the view.
func (b *inbox) Write(r *simtime.Request) {
	b.post(func(m *mail) { m.requests = append(m.requests, r) })
}

// Govern gives a frame the timeline's sim time, and then asks for this member's new limit.
func (b *inbox) Govern(a *timemanager.Advance, limit func(*timemanager.Advance) simtime.Limit) {
	b.follower.Govern(a, b.clock.Read())
	b.setLimit(limit(a))
}

func (b *inbox) setLimit(limit simtime.Limit) {
	b.mu.Lock()
	urgent := limit.Holding != b.mail.limit.Holding
	b.mail.limit = limit
	b.mu.Unlock()
	if urgent {
		bell.Ring(b.wake)
	}
}

// Resync jumps a follower's clock to the reference's. On the reference it jumps every clock.
func (b *inbox) Resync() { b.post(func(m *mail) { m.resync = true }) }

func (b *inbox) post(add func(*mail)) {
	b.mu.Lock()
	add(&b.mail)
	b.mu.Unlock()
	bell.Ring(b.wake)
}

// collect empties the inbox. The limit stays, as it holds until it is replaced.
func (b *inbox) collect() mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	collected := b.mail
	b.mail = mail{limit: collected.limit}
	return collected
}

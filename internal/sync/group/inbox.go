package group

import (
	"math"
	"sync"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

const forever steadyclock.Mono = math.MaxInt64

// An inbox takes what the session asks of its node, until the node's next poll. It has a
// lock of its own, so that the frame goroutine never waits for the node.
type inbox struct {
	follower simtime.Follower
	clock    *steadyclock.Clock
	author   uint64
	// holdsStart says that sim time waits for more members at first.
	holdsStart bool
	// wake brings the next poll forward.
	wake chan struct{}

	mu   sync.Mutex
	mail mail
}

type mail struct {
	requests []request
	limit    simtime.Limit
	resync   bool
	// founded is the timeline that this member has started, if it has just done that.
	founded *simtime.Timeline
}

// A request is changes that take effect together, and who to tell their tick.
type request struct {
	changes []simtime.Change
	placed  []func(steadyclock.Tick)
}

// Follower has the group's timeline, once there is one.
func (b *inbox) Follower() *simtime.Follower { return &b.follower }

// Found starts the group's timeline from a state, with this member's ceiling on it.
func (b *inbox) Found(rate steadyclock.Rate, state simtime.State, ceiling simtime.Ceiling) {
	if b.holdsStart {
		ceiling = ceiling.And(simtime.Hold, state.Run)
	}
	t := simtime.Timeline{Rate: rate}
	first := simtime.Write{ID: simtime.ID{Tick: state.Tick, Author: b.author}}
	lease := simtime.Change{Kind: simtime.SetLease, Ceiling: ceiling, Tick: state.Tick + t.Ticks(leaseLasts)}
	t.Anchors = []simtime.Anchor{simtime.NewAnchor(first, state.Apply(lease, b.author, rate))}
	b.follower.Show(simtime.View{Timeline: t, Delay: t.Ticks(lead), Fresh: forever, Jumped: b.clock.Read().Jumped})
	b.post(func(m *mail) { m.founded = &t })
}

// Write asks the group for changes. Once they are in the follower's view, placed is told their tick.
func (b *inbox) Write(changes []simtime.Change, placed func(steadyclock.Tick)) {
	b.post(func(m *mail) { m.requests = append(m.requests, request{changes, []func(steadyclock.Tick){placed}}) })
}

// Limit replaces this member's ceiling.
func (b *inbox) Limit(limit simtime.Limit) {
	b.mu.Lock()
	urgent := limit.Holding != b.mail.limit.Holding
	b.mail.limit = limit
	b.mu.Unlock()
	if urgent {
		b.ring()
	}
}

// Resync jumps a follower's clock to the reference's. On the reference it jumps every clock.
func (b *inbox) Resync() { b.post(func(m *mail) { m.resync = true }) }

func (b *inbox) post(add func(*mail)) {
	b.mu.Lock()
	add(&b.mail)
	b.mu.Unlock()
	b.ring()
}

func (b *inbox) ring() {
	select {
	case b.wake <- struct{}{}:
	default:
	}
}

// collect empties the inbox. The limit stays, as it holds until it is replaced.
func (b *inbox) collect() mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	collected := b.mail
	b.mail = mail{limit: collected.limit}
	return collected
}

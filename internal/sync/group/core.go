package group

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const forever steadyclock.Mono = math.MaxInt64

// Local is what a member needs to know of its own session.
type Local struct {
	FrameOffset time.Duration
	// Cap is the most ticks that one frame makes up for; 0 means no limit.
	Cap              int64
	LateP50, LateP99 time.Duration
}

// A core ties a node to a clock and to frames. Only govern may run at the same
// time as another method.
type core struct {
	*node
	clock    *steadyclock.Clock
	helm     helm
	follower simtime.Follower
	first    atomic.Pointer[simtime.Timeline] // from a founder's frame 0
	local    Local

	followed uint64        // the reference that the helm was last told of
	lineage  uint64        // the one that jumped belongs to
	jumped   time.Duration // the group's jumps that this clock has made
}

// govern is the session's governor.
func (c *core) govern(a *timemanager.Advance) {
	now := c.clock.Read()
	if !c.follower.Shown() {
		t := simtime.Timeline{Rate: a.Grid.Rate, Anchors: []simtime.Anchor{{
			Version: simtime.Version{Tick: a.Tick}, At: a.To, Speed: a.Speed, Paused: a.Paused,
		}}}
		c.follower.Show(simtime.View{Timeline: t, Fresh: forever, Jumped: now.Jumped})
		c.first.Store(&t)
	}
	c.follower.Govern(a, now)
}

// beginPulse comes before the writes of a pulse, and endPulse after them.
func (c *core) beginPulse(local Local) {
	c.local = local
	c.amend(func(card *Card) { card.FrameOffset = local.FrameOffset })
	c.read()
}

func (c *core) endPulse() {
	c.tick()
	c.act()
}

func (c *core) deliver(m *message) {
	c.read()
	c.receive(m)
	c.act()
}

func (c *core) read() {
	status := c.helm.Status()
	c.sense(inputs{
		now: c.clock.Read(), progress: c.follower.Progress(),
		heard: c.followed != c.card.ID && status.Source != "",
		health: Health{
			State: status.State, Offset: status.Offset, ErrorBound: status.ErrorBound, RoundTrip: status.RoundTrip,
			LateP50: c.local.LateP50, LateP99: c.local.LateP99,
		},
	})
	if t := c.first.Swap(nil); t != nil {
		c.found(*t)
	}
}

func (c *core) writable() bool { return c.replica != nil && !c.replica.Full() }

// write takes a change from this session. A Jump asks for a resync, and finds its
// own size: a follower jumps to the reference, and the reference takes all with it.
func (c *core) write(change simtime.Change) {
	if change.Kind == simtime.Jump {
		if change.By = c.in.health.Offset; c.in.health.State == servo.Free {
			change.By = -c.in.now.Drift()
		}
		if !c.leads() {
			c.helm.Jump(change.By)
			c.read()
			return
		}
	}
	c.replica.Write(change)
}

// act brings the clock and the frames in line with the node.
func (c *core) act() {
	if c.replica == nil {
		return
	}
	if reference := c.reference(); reference.ID != c.followed {
		if c.followed = reference.ID; c.leads() {
			c.helm.lead()
		} else {
			c.helm.follow(reference)
		}
		c.read()
	}
	t := c.replica.Timeline()
	if by := t.Last().Jumped - c.jumped; by != 0 && c.lineage == c.card.Lineage {
		if seen := c.in.health.Offset; c.leads() || (seen-by).Abs() < seen.Abs() {
			c.helm.Jump(by)
		} else {
			c.helm.Shift(by)
		}
		c.read()
	}
	c.jumped, c.lineage = t.Last().Jumped, c.card.Lineage

	view := simtime.View{Timeline: t, Jumped: c.in.now.Jumped, Skew: t.Ticks(c.skew()), Cap: c.local.Cap}
	switch {
	case !c.trusted || c.inDoubt():
		view.Fresh = math.MinInt64
	case len(c.kin) == 1:
		view.Fresh = forever
	default:
		view.Fresh = c.in.now.Mono + steadyclock.Mono(stall)
	}
	c.follower.Show(view)
}

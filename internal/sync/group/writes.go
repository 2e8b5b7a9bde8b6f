package group

import (
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// lead is the least time from a write to its effect.
	lead = 150 * time.Millisecond
	// A new timeline is sent on this many pulses, to outlast lost packets.
	sendings = 3
	// patience is the longest that a member waits for the timeline to catch up with
	// it, before it moves the timeline instead.
	patience = time.Second
)

// skew is how far the group's time is ahead of a clock that cannot slew to it.
func (n *node) skew() time.Duration {
	if n.in.health.State == servo.TooFar && !n.leads() {
		return n.in.health.Offset
	}
	return 0
}

// groupTick returns the group's tick after d, on a grid with no frame offset.
func (n *node) groupTick(d time.Duration) steadyclock.Tick {
	if !n.leads() {
		d += n.in.health.Offset
	}
	return steadyclock.Grid{Rate: n.replica.Timeline().Rate}.TickAt(n.in.now.Steady.Add(d))
}

// horizon returns a tick that every member has passed, and one that each will hear
// of before it gets there. Frame offsets and unfinished slews put them apart.
func (n *node) horizon() (passed, ahead steadyclock.Tick) {
	n.sort()
	var earliest, latest, slowest time.Duration
	for i, c := range n.kin {
		later, health := c.FrameOffset, n.healthOf(c.ID)
		if i > 0 && !health.Silent {
			slowest = max(slowest, min(health.RoundTrip, time.Second))
			if health.Offset.Abs() <= servo.SlewLimit {
				later += health.Offset
			}
		}
		earliest, latest = min(earliest, later), max(latest, later)
	}
	return n.groupTick(-latest - lead), n.groupTick(lead+2*slowest-earliest) + 1
}

func (n *node) keepTimeline() {
	if !n.trusted || n.inDoubt() {
		return
	}
	// Sim time never goes backwards, so if this member ran on past the timeline (it
	// heard of a pause late, or was cut off) the others must come to it.
	if p := n.in.progress; p.Converging && p.Behind < 0 && p.Matched > n.matched && n.skew() == 0 {
		_, ahead := n.horizon()
		t := n.replica.Timeline()
		if soon, _ := t.At(max(ahead+t.Ticks(patience), t.GridTick(t.Last()))); soon.Steps+min(1, soon.Billionths) < p.Reached {
			n.replica.Write(simtime.Change{Kind: simtime.Raise, Steps: p.Reached})
		}
	}
	if n.replica.Waiting() && n.replica.Flush(n.horizon()) {
		n.repeats = sendings
	}
	if n.repeats > 0 {
		n.repeats--
		n.broadcast()
	}
}

func (n *node) mergeTimeline(t simtime.Timeline) {
	// The reference passes news on: it may know of a joiner before the writer does.
	if n.replica.Merge(t, n.groupTick(0)) && n.leads() {
		n.repeats = max(n.repeats, sendings-1)
	}
}

func (n *node) broadcast() {
	m := n.compose()
	for _, c := range n.kin {
		if c.ID != n.card.ID {
			n.send(c.Address, m)
		}
	}
	for id, r := range n.reports {
		if _, known := n.peers[id]; !known && r.direct.IsValid() {
			n.send(r.direct, m)
		}
	}
}

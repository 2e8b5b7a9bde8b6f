package group

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// lead is the least time from a write to its effect.
	lead = 150 * time.Millisecond
	// patience is the longest that a member which is ahead waits for the timeline to catch up with it.
	patience = time.Second
	// A reset waits at most this long for a tick that frames fall on.
	longestAlignment = 100 * time.Millisecond
)

// A ledger is a node's copy of the timeline, and the writes on their way in or out.
type ledger struct {
	timeline simtime.Timeline
	// delay is the ticks from this node's next write to its effect.
	delay steadyclock.Tick
	// queue is what the session has asked for, and has no tick yet.
	queue []*simtime.Request
	news  []newsItem
	// relayTurn picks the next members to pass news on to.
	relayTurn int

	leasedAt steadyclock.Mono
	// rejoins counts the times that the frames were told to jump to the timeline.
	rejoins int64
	// matchedAt is when sim time was last seen on the timeline.
	matchedAt steadyclock.Mono
}

// skew is how far the group's time is ahead of a clock that cannot slew to it.
func (n *node) skew() time.Duration {
	if n.health.State == servo.TooFar && !n.leads() {
		return n.health.Offset
	}
	return 0
}

// tickAfter returns the timeline's tick after d.
func (n *node) tickAfter(d time.Duration) steadyclock.Tick {
	if !n.leads() {
		d += n.health.Offset
	}
	grid := steadyclock.Grid{Rate: n.timeline.Rate}
	return grid.TickAt(n.now.Steady.Add(d)) - n.timeline.Ticks(n.info.Jumped)
}

// horizon returns a tick that each member will hear of before it gets there.
// Frame offsets and unfinished slews put members apart.
func (n *node) horizon() steadyclock.Tick {
	n.sort()
	var earliest, slowest time.Duration
	for i, member := range n.members {
		later, health := member.FrameOffset, n.healthOf(member.ID)
		if i > 0 && !health.Silent {
			slowest = max(slowest, min(health.RoundTrip, time.Second))
			if health.Offset.Abs() <= servo.SlewLimit {
				later += health.Offset
			}
		}
		earliest = min(earliest, later)
	}
	return n.tickAfter(lead+2*slowest-earliest) + 1
}

// keepTimeline writes what is waiting, and sends the news. It returns the requests that it has written.
func (n *node) keepTimeline(limit simtime.Limit) (placed []placement) {
	now := n.tickAfter(0)
	n.timeline = n.timeline.Trim(now)
	progress := n.follower.Progress()
	if !progress.Converging {
		n.matchedAt = n.now.Mono
	}
	n.setInfo(func(i *Info) { i.Adrift = n.now.Mono.Sub(n.matchedAt) > patience })
	n.tellLimit(limit)
	// The horizon looks at every member, so an idle node leaves it until its heartbeat.
	idle := len(n.queue) == 0 && !progress.Converging && limit.Ceiling == simtime.Ceiling{} && !limit.Models &&
		limit.Recall == simtime.Recall{} && len(n.timeline.Last().Leases) == 0 && n.now.Mono < n.nextHeartbeat
	if n.phase == following && !idle {
		ahead := n.horizon()
		n.delay = ahead - now + n.timeline.Ticks(leaseRaise)
		n.settleOverrun(progress, ahead)
		placed = n.flush(ahead)
		n.keepLease(limit, ahead)
	}
	n.sendNews()
	return placed
}

// settleOverrun deals with frames that ran on past the timeline, because news of a pause came late.
// Without models they jump back. The rig's only models bring the timeline up to them instead.
// Models that share the rig with others wait, since those others must not be moved either.
func (n *node) settleOverrun(p simtime.Progress, ahead steadyclock.Tick) {
	if !p.Ahead || p.Rejoins != n.rejoins || n.skew() != 0 {
		return
	}
	t := n.timeline
	soon := t.At(max(ahead+t.Ticks(patience), t.Last().ID.Tick))
	ofOtherModels := func(l simtime.Lease) bool { return l.ModelMember != "" && l.Holder != n.info.ID }
	switch {
	case soon.Run != p.Run || soon.At.Steps >= p.Reached:
	case !n.info.Models:
		n.rejoins++
	case soon.Stopped() && !slices.ContainsFunc(soon.Leases, ofOtherModels):
		n.write(simtime.Change{Kind: simtime.Raise, Run: p.Run, Steps: p.Reached}, ahead)
	}
}

// A placement is a request and the tick that it was written at.
type placement struct {
	request *simtime.Request
	tick    steadyclock.Tick
}

// flush gives the waiting requests their ticks. It leaves half of the timeline's room for other members.
func (n *node) flush(ahead steadyclock.Tick) (placed []placement) {
	for len(n.queue) > 0 && len(n.timeline.Anchors) < simtime.MaxAnchors/2 {
		changes, count := joinFirst(n.queue)
		at := max(ahead, n.timeline.Last().ID.Tick)
		if changes[0].StartsRun() {
			at = n.frameTick(at)
		}
		for _, change := range changes {
			if n.alters(change, at) {
				n.write(change, at)
			}
		}
		for _, r := range n.queue[:count] {
			placed = append(placed, placement{r, at})
		}
		n.queue = n.queue[count:]
	}
	return placed
}

// joinFirst makes one change of a row of single steps or of speeds, so that a flood takes little room.
// It returns the changes of the first count requests.
func joinFirst(queue []*simtime.Request) (changes []simtime.Change, count int) {
	joined := queue[0].Changes[0]
	if joined.Kind != simtime.Step && joined.Kind != simtime.SetSpeed {
		return queue[0].Changes, 1
	}
	for count = 1; count < len(queue) && queue[count].Changes[0].Kind == joined.Kind; count++ {
		next := queue[count].Changes[0]
		joined.Steps, joined.Speed = joined.Steps+next.Steps, next.Speed
	}
	return []simtime.Change{joined}, count
}

// frameTick returns the first tick from at on that this member's frames fall on.
// The first frame of a new run then shows the run's start.
func (n *node) frameTick(at steadyclock.Tick) steadyclock.Tick {
	stride := steadyclock.Tick(n.local.Stride)
	if stride <= 1 || stride > n.timeline.Ticks(longestAlignment) {
		return at
	}
	onGrid := at + n.timeline.Ticks(n.info.Jumped)
	return at + (stride-onGrid%stride)%stride
}

// alters is false for a pause or a speed that is in force already, which a link may write on every frame.
func (n *node) alters(change simtime.Change, at steadyclock.Tick) bool {
	state := n.timeline.At(at)
	switch change.Kind {
	case simtime.SetPaused:
		return change.Paused != state.Paused || state.ResumeAt != 0 || change.Paused && state.PauseAt != 0
	case simtime.SetSpeed:
		return change.Speed != state.Speed
	case simtime.Step:
		return change.Steps > 0 && state.Stopped()
	default:
		return true
	}
}

// write puts a change of this member's on the timeline, after all that it knows.
func (n *node) write(change simtime.Change, ahead steadyclock.Tick) {
	last := n.timeline.Last().ID
	id := simtime.ID{Tick: max(ahead, last.Tick), Count: last.Count + 1, Author: n.info.ID}
	w := simtime.Write{ID: id, Change: change}
	n.timeline, _ = n.timeline.With(w)
	n.news = append(n.news, newsItem{Write: w, left: sendings})
}

// leave ends this member's lease, and tells everyone that it is going.
func (n *node) leave(planned bool, failure error) {
	n.setInfo(func(i *Info) {
		i.Leaving = true
		if failure != nil {
			i.Failure = tame(failure.Error(), MaxName)
		}
	})
	if !n.inGroup() {
		return
	}
	n.read()
	if n.phase >= checking {
		n.endLease(!planned)
	}
	n.sendNews()
	n.sayGoodbye()
}

// sayGoodbye tells the others that this node, which is leaving, is not lost.
func (n *node) sayGoodbye() {
	if !n.inGroup() {
		return
	}
	// A member that has missed a stop, or the end of this node's lease, would have nobody left to learn it from.
	goodbye := n.compose()
	if i := slices.IndexFunc(n.timeline.Anchors, func(a simtime.Anchor) bool { return a.Ended }); i >= 0 {
		goodbye.News = []simtime.Write{n.timeline.Anchors[i].Write}
	}
	for _, a := range slices.Backward(n.timeline.Anchors) {
		if a.ID.Author == n.info.ID {
			goodbye.News = append(goodbye.News, a.Write)
			break
		}
	}
	n.broadcast(goodbye)
}

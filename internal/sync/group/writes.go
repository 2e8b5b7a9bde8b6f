package group

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// lead is the least time from a write to its effect.
	lead = 150 * time.Millisecond
	// patience is the longest that a member waits for the timeline to catch up with
	// it, before it moves the timeline instead.
	patience = time.Second
	// A lease on a ceiling lasts for leaseLasts, and is renewed after leaseRenewal.
	// A ceiling that only rises is written at most once in leaseRaise.
	leaseLasts   = 3 * time.Second
	leaseRenewal = time.Second
	leaseRaise   = 45 * time.Millisecond
	// A reset waits at most this long for a tick that frames fall on.
	longestAlignment = 100 * time.Millisecond
)

// A ledger is a node's copy of the timeline, and the writes on their way in or out.
type ledger struct {
	timeline simtime.Timeline
	// delay is the ticks from this node's next write to its effect.
	delay steadyclock.Tick
	// queue is what the session has asked for, and has no tick yet.
	queue []request
	news  []newsItem
	// recent is used with a member of the first release: see released.go.
	recent []attempt
	// relayTurn picks the next members to pass news on to.
	relayTurn int

	leasedAt steadyclock.Mono
	// matchedBefore is the count of frames on the timeline when the node began to follow it.
	matchedBefore int64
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

// horizon returns a tick that every member has passed, and one that each will hear
// of before it gets there. Frame offsets and unfinished slews put them apart.
func (n *node) horizon() (passed, ahead steadyclock.Tick) {
	n.sort()
	var earliest, latest, slowest time.Duration
	for i, member := range n.members {
		later, health := member.FrameOffset, n.healthOf(member.ID)
		if i > 0 && !health.Silent {
			slowest = max(slowest, min(health.RoundTrip, time.Second))
			if health.Offset.Abs() <= servo.SlewLimit {
				later += health.Offset
			}
		}
		earliest, latest = min(earliest, later), max(latest, later)
	}
	return n.tickAfter(-latest - lead), n.tickAfter(lead+2*slowest-earliest) + 1
}

// enqueue joins a request to the one before it if both are of one kind, so that a flood takes little room.
func (n *node) enqueue(requests ...request) {
	for _, r := range requests {
		last := len(n.queue) - 1
		if last < 0 || !joinable(n.queue[last], r) {
			n.queue = append(n.queue, r)
			continue
		}
		change := r.changes[0]
		if change.Kind == simtime.Step {
			change.Steps += n.queue[last].changes[0].Steps
		}
		n.queue[last] = request{[]simtime.Change{change}, append(n.queue[last].placed, r.placed...)}
	}
}

func joinable(a, b request) bool {
	kind := a.changes[0].Kind
	return len(a.changes) == 1 && len(b.changes) == 1 && kind == b.changes[0].Kind &&
		(kind == simtime.Step || kind == simtime.SetSpeed || kind == simtime.Raise)
}

// awaitMembers adds a hold to the session's limit until enough members have been running at once.
// The others remember that, so a member that restarts does not hold the rig again.
func (n *node) awaitMembers(limit simtime.Limit) simtime.Limit {
	wanted := n.options.waitMembers
	if wanted <= int(n.info.Gathered) {
		return limit
	}
	missing := wanted
	for _, member := range n.members {
		if member.Running || !member.Tagged || member.ID == n.info.ID {
			missing--
		}
	}
	if missing <= 0 {
		n.setInfo(func(i *Info) { i.Gathered = uint16(wanted) })
		return limit
	}
	waiting := fmt.Sprintf("%d more members", missing)
	if missing == 1 {
		waiting = "1 more member"
	}
	return simtime.Limit{Ceiling: simtime.Hold, Waiting: waiting}
}

// keepTimeline writes what is waiting, and sends the news. It returns the calls that tell the session.
func (n *node) keepTimeline(limit simtime.Limit) (calls []func()) {
	now := n.tickAfter(0)
	n.timeline = n.timeline.Trim(now)
	progress := n.follower.Progress()
	if !progress.Converging {
		n.matchedAt = n.now.Mono
	}
	n.setInfo(func(i *Info) { i.Adrift = n.now.Mono.Sub(n.matchedAt) > patience })
	// The horizon looks at every member, so an idle node leaves it until its heartbeat.
	idle := len(n.queue) == 0 && !progress.Converging && limit.Ceiling == simtime.Ceiling{} &&
		len(n.timeline.Last().Leases) == 0 && n.outdated == "" && n.now.Mono < n.nextHeartbeat
	if n.phase == following && !idle {
		passed, ahead := n.horizon()
		n.delay = ahead - now + n.timeline.Ticks(leaseRaise)
		n.raiseToReached(progress, ahead)
		n.keepLease(limit, ahead)
		calls = n.flush(passed, ahead)
	}
	n.sendNews()
	return calls
}

// raiseToReached moves the timeline up to a member that ran on past it, because it heard of
// a pause late or was cut off. Sim time never goes back, so the others must come to it.
// A member that has never been on this timeline waits instead.
func (n *node) raiseToReached(p simtime.Progress, ahead steadyclock.Tick) {
	if !p.Ahead || p.Matched <= n.matchedBefore || n.skew() != 0 {
		return
	}
	t := n.timeline
	soon := t.At(max(ahead+t.Ticks(patience), t.Last().ID.Tick))
	if soon.Run == p.Run && soon.At.Steps < p.Reached {
		n.enqueue(request{changes: []simtime.Change{{Kind: simtime.Raise, Run: p.Run, Steps: p.Reached}}})
	}
}

// keepLease writes this member's ceiling when that changes, and renews it before it expires.
func (n *node) keepLease(limit simtime.Limit, ahead steadyclock.Tick) {
	last := n.timeline.Last()
	if n.outdated != "" {
		n.dropPlans(ahead)
		return
	}
	var held simtime.Lease
	if i := slices.IndexFunc(last.Leases, func(l simtime.Lease) bool { return l.Holder == n.info.ID }); i >= 0 {
		held = last.Leases[i]
	}
	if limit.Holding {
		n.setInfo(func(i *Info) { i.Holder = clip(limit.Waiting, MaxName) })
	}
	expiring := held.Holder != 0 && held.Expires <= ahead+n.timeline.Ticks(leaseLasts-leaseRenewal)
	wait := leaseRaise
	if limit.Holding != held.Holding && len(last.Leases) < simtime.MaxLeases {
		wait = 0
	}
	if (limit.Ceiling != held.Ceiling || expiring) && n.now.Mono.Sub(n.leasedAt) >= wait {
		n.leasedAt = n.now.Mono
		expires := max(ahead, last.ID.Tick) + n.timeline.Ticks(leaseLasts)
		n.write(simtime.Change{Kind: simtime.SetLease, Ceiling: limit.Ceiling, Tick: expires}, ahead)
	}
}

// holders says who holds sim time now, and on which members.
func (n *node) holders() string {
	if len(n.timeline.Last().Leases) == 0 {
		return ""
	}
	var texts []string
	state := n.timeline.At(n.tickAfter(0))
	for _, lease := range state.Leases {
		member, known := n.peers[lease.Holder]
		if lease.Holder == n.info.ID {
			member, known = n.info, true
		}
		if known && lease.Holding && lease.Expires > state.Tick {
			texts = append(texts, fmt.Sprintf("%s on %s", member.Holder, member.Name))
		}
	}
	if ceiling := state.Ceiling(); ceiling.Fast && !ceiling.Bounded {
		texts = append(texts, "a participant to join")
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}

// flush gives the waiting requests their ticks, as far as the timeline has room.
func (n *node) flush(passed, ahead steadyclock.Tick) (calls []func()) {
	for len(n.queue) > 0 && n.hasRoom(passed) {
		r := n.queue[0]
		n.queue = n.queue[1:]
		at := max(ahead, n.timeline.Last().ID.Tick)
		if r.changes[0].Kind == simtime.Reset {
			at = n.frameTick(at)
		}
		for _, change := range r.changes {
			if n.alters(change, at) {
				n.remember(change, n.write(change, at))
			}
		}
		for _, placed := range r.placed {
			calls = append(calls, func() { placed(at) })
		}
	}
	return calls
}

func (n *node) hasRoom(passed steadyclock.Tick) bool {
	anchors := len(n.timeline.Anchors)
	if n.outdated != "" {
		return anchors-n.timeline.Index(passed) < maxOldAnchors
	}
	// The other half is for other members' writes.
	return anchors < simtime.MaxAnchors/2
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
		return n.outdated == "" || change.Kind <= simtime.Nothing
	}
}

// write puts a change of this member's on the timeline, after all that it knows.
func (n *node) write(change simtime.Change, ahead steadyclock.Tick) simtime.ID {
	last := n.timeline.Last().ID
	id := simtime.ID{Tick: max(ahead, last.Tick), Count: last.Count + 1, Author: n.info.ID}
	w := simtime.Write{ID: id, Change: change}
	n.timeline, _ = n.timeline.With(w)
	n.news = append(n.news, newsItem{Write: w, left: sendings})
	return id
}

// leave releases this member's ceiling, and tells everyone that it is going.
func (n *node) leave() {
	n.setInfo(func(i *Info) { i.Leaving = true })
	if !n.inGroup() {
		return
	}
	n.read()
	if n.phase == following {
		_, ahead := n.horizon()
		n.leasedAt -= steadyclock.Mono(leaseRaise)
		n.keepLease(simtime.Limit{}, ahead)
	}
	n.sendNews()
	n.sayGoodbye()
}

// sayGoodbye tells the others that this node, which is leaving, is not lost.
func (n *node) sayGoodbye() {
	if n.inGroup() {
		n.broadcast(n.compose())
	}
}

package group

import (
	"fmt"
	"math"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

const (
	// pollPeriod is how often a node does what is due.
	pollPeriod = 25 * time.Millisecond
	// probation is how long a preferred member learns the group's frequency before
	// it takes over.
	probation = 5 * time.Second
	// A node that has not run for this long may have missed a write.
	stall = 400 * time.Millisecond
	// longestCheck is the longest that sim time then waits for another member's timeline.
	longestCheck = time.Second
	maxWarnings  = 64
)

// A phase is where a node stands with its group. Sim time moves only while it is following.
type phase uint8

const (
	// searching has no group yet.
	searching phase = iota
	// founding has decided to start the group, and waits for its session to give the first state.
	founding
	// entering has the timeline, and waits for the first time from the reference.
	entering
	// merging is entering for a member that ran on another clock, which it will jump.
	merging
	// checking may have missed a write, and waits for another member's timeline.
	checking
	// following is the usual phase.
	following
)

// Local is what a member needs to know of its own session.
type Local struct {
	FrameOffset time.Duration
	Stride      throttle.Stride
	// Cap is the most ticks that one frame makes up for; 0 means no limit.
	Cap              int64
	LateP50, LateP99 time.Duration
	// Running says that frame 0 has run.
	Running bool
	// Ready says that the session's models and views are up.
	Ready   bool
	Summary Summary
}

// An envelope is a message to send.
type envelope struct {
	to      netip.AddrPort
	message *message
}

// A node is the rules of one member. Only its inbox is safe for concurrent use.
type node struct {
	inbox
	info    Info
	options options
	control clockControl

	phase phase
	// since is when the node came or settled, and checkEnds when it stops checking.
	since, checkEnds steadyclock.Mono
	// born is when the group was founded.
	born steadyclock.Mono
	// source is the ID of the reference that control was last told of.
	source uint64

	readings
	roster
	ledger
	heartbeats
	// met has the groups that were founded apart from this one, by ID.
	met map[uint64]*encounter

	outbox   []envelope
	warnings []string
	// refusal says why the node cannot join the group that it found.
	refusal error
}

// options are the user's wishes for a node.
type options struct {
	preferred bool
	// rate, if not zero, is the only model rate that it will join.
	rate steadyclock.Rate
	// roster names members that must run before sim time starts.
	roster []string
}

// readings is what a node last read of its own session.
type readings struct {
	local  Local
	now    steadyclock.Reading
	health Health
	// synced says that health comes from the present reference.
	synced bool
}

func newNode(info Info, opts options, clock *steadyclock.Clock, control clockControl) *node {
	return &node{
		inbox: inbox{
			clock: clock, author: info.ID, name: info.Name, holdsStart: info.Quorum > 1, wake: make(chan struct{}, 1),
		},
		info: info, options: opts, control: control,
		roster:     roster{peers: map[uint64]Info{}, unsorted: true},
		heartbeats: heartbeats{turn: int(info.ID >> 48), reports: map[uint64]heardReport{}, summaries: map[uint64]Summary{}},
		met:        map[uint64]*encounter{},
	}
}

func (n *node) warn(format string, args ...any) {
	if len(n.warnings) < maxWarnings {
		n.warnings = append(n.warnings, fmt.Sprintf(format, args...))
	}
}

func (n *node) inGroup() bool { return n.phase >= entering }

func (n *node) age() time.Duration { return n.now.Mono.Sub(n.born) }

// read takes the time and the state of the clock. It comes before each poll and each message.
func (n *node) read() {
	before, skew := n.now.Mono, n.skew()
	status := n.control.Status()
	n.now, n.synced = n.clock.Read(), n.source != n.info.ID && status.Source != ""
	n.health = Health{
		State: status.State, Offset: status.Offset, ErrorBound: status.ErrorBound, RoundTrip: status.RoundTrip,
		LateP50: n.local.LateP50, LateP99: n.local.LateP99,
	}
	interrupted := n.now.Mono.Sub(before) > stall || (n.skew()-skew).Abs() > time.Second
	if interrupted && n.phase >= checking && len(n.members) > 1 {
		n.phase, n.checkEnds = checking, n.now.Mono+steadyclock.Mono(longestCheck)
	}
}

// poll does what is due.
func (n *node) poll(local Local) {
	if local.Summary != n.local.Summary {
		n.summaries[n.info.ID] = local.Summary.tamed()
	}
	n.local = local
	n.setInfo(func(i *Info) { i.FrameOffset, i.Running, i.Ready = local.FrameOffset, local.Running, local.Ready })
	mail := n.collect()
	n.read()
	if mail.founded != nil {
		n.found(*mail.founded)
	}
	n.queue = append(n.queue, mail.requests...)
	var placed []placement
	if n.inGroup() {
		n.followReference()
		n.advancePhase()
		n.mature()
		n.renameSide()
		if mail.resync {
			n.resync()
		}
		placed = n.keepTimeline(n.awaitMembers(mail.limit))
	}
	n.sendHeartbeat()
	n.show()
	for _, p := range placed {
		p.request.Placed.Store(int64(p.tick))
	}
}

// followReference points the clock at the present reference.
func (n *node) followReference() {
	reference := n.reference()
	if reference.ID == n.source {
		return
	}
	n.source = reference.ID
	if n.leads() {
		n.control.lead()
	} else {
		n.control.follow(reference)
	}
	n.read()
}

// orphaned reports whether every senior member has gone, so that this node's clock is the group's.
func (n *node) orphaned() bool { return n.leads() && n.now.Mono.Sub(n.since) >= probation }

func (n *node) advancePhase() {
	switch {
	case n.phase == checking:
		if n.now.Mono >= n.checkEnds || len(n.members) == 1 {
			n.phase = following
		}
	case n.phase == following:
	case n.orphaned(), n.phase == entering && n.synced:
		n.phase = following
	case n.phase == merging && n.synced && n.now.Mono.Sub(n.since) >= mergeSampling:
		n.takeClock()
		n.phase = following
	}
}

// mature takes a member from newcomer to a possible reference.
func (n *node) mature() {
	locked := n.health.State == servo.Locked
	switch {
	case n.phase < checking:
	case !n.info.Settled && (n.orphaned() || n.synced && locked):
		n.setInfo(func(i *Info) { i.Settled = true })
		n.since = n.now.Mono
	case n.info.Settled && n.options.preferred && n.now.Mono.Sub(n.since) >= probation && (n.leads() || locked):
		n.setInfo(func(i *Info) { i.Preferred = true })
	}
}

// show brings the clock and the frames in line with the node.
func (n *node) show() {
	if !n.inGroup() {
		return
	}
	n.followReference()
	t := n.timeline
	view := simtime.View{
		Timeline: t, Shift: t.Ticks(n.skew()) - t.Ticks(n.info.Jumped), Delay: n.delay,
		Jumped: n.now.Jumped, Cap: n.local.Cap, Rejoins: n.rejoins,
	}
	n.showHolders(&view)
	n.setInfo(func(i *Info) { i.Bereft = view.LostMember != "" })
	switch {
	case n.phase != following:
		view.Fresh = math.MinInt64
	case len(n.members) == 1:
		view.Fresh = forever
	default:
		view.Fresh = n.now.Mono + steadyclock.Mono(stall)
	}
	n.follower.Show(view)
}

// compose returns a message with only what every message has.
func (n *node) compose() *message {
	m := &message{From: n.info}
	if n.inGroup() {
		m.Age = n.age()
		m.RateNum, m.RateDen = n.timeline.Rate.Fraction()
	}
	return m
}

func (n *node) send(to Info, m *message) { n.outbox = append(n.outbox, envelope{to.Address, m}) }

// receive takes a message from another session.
func (n *node) receive(m *message) {
	if m.From.ID == n.info.ID || n.phase == founding {
		return
	}
	n.read()
	if _, known := n.peers[m.From.ID]; known {
		n.learn(m.From)
	} else if m.From.Leaving {
		n.hearLateGoodbye(m.From)
	}
	n.hearSideName(m.From)
	if m.From.Group != 0 && !n.onSide(m.From) {
		n.meetStranger(m)
	}
	if !n.inGroup() {
		return
	}
	isMember := n.onSide(m.From) && m.rate() == n.timeline.Rate
	if isMember {
		n.setInfo(func(i *Info) { i.Gathered = max(i.Gathered, m.From.Gathered) })
		n.compareAge(m.Age)
		n.hearResync(m.From)
		n.takeWrites(m)
		n.takeReports(m)
	}
	if m.Ask {
		n.answer(m, isMember)
	}
	n.show()
}

package group

import (
	"net/netip"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// pulse is how often a node ticks.
	pulse = 25 * time.Millisecond
	// beat is how often a follower reports.
	beat = 500 * time.Millisecond
	// silence is how long reports may stop before a member is shown as silent.
	silence = 4 * beat
	// probation is how long a preferred member learns the group's frequency before
	// it takes over.
	probation = 5 * time.Second
	// A node that has not run for this long may have missed a write.
	stall = 400 * time.Millisecond
	// doubtLimit is the longest that sim time then waits for news.
	doubtLimit = time.Second
)

// An envelope is a message to send.
type envelope struct {
	to      netip.AddrPort
	message *message
}

// inputs is what a node is told of its own session.
type inputs struct {
	now    steadyclock.Reading
	health Health
	// heard says that the health comes from the present reference.
	heard    bool
	progress simtime.Progress
}

// A node is the rules of one member. It is not safe for concurrent use.
type node struct {
	card   Card
	prefer bool
	// insist, if not zero, is the only model rate that it will join.
	insist steadyclock.Rate
	in     inputs

	peers map[uint64]Card
	// kin is the members of this lineage, itself too, the reference first.
	kin     []Card
	foreign []Card
	stale   bool // kin and foreign need sorting again

	born    steadyclock.Mono // when the group was founded
	replica *simtime.Replica
	// trusted is set once the clock has been compared with this lineage's.
	trusted bool
	// matched is the count of frames on the timeline when trust last began.
	matched int64
	since   steadyclock.Mono // when it came or settled
	rivals  map[uint64]*rival
	refusal error
	// founding is set from the decision to found a group until frame 0 does it.
	founding bool
	// Until doubt, the timeline may be out of date.
	doubt steadyclock.Mono

	reports  map[uint64]heardReport
	nextBeat steadyclock.Mono
	cursor   uint32
	turn     int
	repeats  int

	outbox   []envelope
	warnings []string
}

func newNode(card Card, insist steadyclock.Rate) *node {
	n := &node{
		card: card, prefer: card.Preferred, insist: insist, stale: true,
		peers: map[uint64]Card{}, reports: map[uint64]heardReport{}, rivals: map[uint64]*rival{},
	}
	n.card.Preferred = false
	return n
}

func (n *node) amend(change func(*Card)) {
	before := n.card
	if change(&n.card); n.card != before {
		n.card.Edition++
		n.stale = true
	}
}

// meet takes a card from memberlist.
func (n *node) meet(c Card) {
	if known, ok := n.peers[c.ID]; c.ID != n.card.ID && (!ok || c.Edition > known.Edition) {
		n.peers[c.ID], n.stale = c, true
	}
}

// lose takes memberlist's word that a member has gone.
func (n *node) lose(id uint64) {
	delete(n.peers, id)
	delete(n.reports, id)
	n.stale = true
}

func (n *node) sort() {
	if !n.stale {
		return
	}
	n.kin, n.foreign, n.stale = append(n.kin[:0], n.card), n.foreign[:0], false
	for _, c := range n.peers {
		switch {
		// A peer at this node's own address is its former self.
		case c.Lineage == 0 || c.Leaving || c.Address == n.card.Address:
		case c.Lineage == n.card.Lineage:
			n.kin = append(n.kin, c)
		default:
			n.foreign = append(n.foreign, c)
		}
	}
	slices.SortFunc(n.kin, bySeniority)
	slices.SortFunc(n.foreign, bySeniority)
}

// reference returns the member whose clock the group follows. Every member that
// has the same cards picks the same one, so there is nothing to negotiate.
func (n *node) reference() Card {
	n.sort()
	return n.kin[0]
}

func (n *node) leads() bool { return n.reference().ID == n.card.ID }

func (n *node) compose() *message {
	m := &message{From: n.card}
	if n.replica != nil {
		m.Age, m.Timeline = n.in.now.Mono.Sub(n.born), n.replica.Timeline()
	}
	return m
}

func (n *node) send(to netip.AddrPort, m *message) { n.outbox = append(n.outbox, envelope{to, m}) }

// sense comes before each tick and each message.
func (n *node) sense(in inputs) {
	before, skew := n.in.now.Mono, n.skew()
	n.in = in
	if n.replica != nil && (in.now.Mono.Sub(before) > stall || (n.skew()-skew).Abs() > time.Second) {
		n.doubt = in.now.Mono + steadyclock.Mono(doubtLimit)
	}
}

func (n *node) inDoubt() bool {
	n.sort()
	return n.in.now.Mono < n.doubt && len(n.kin) > 1
}

// tick does what is due. Call it on each pulse, and after a write.
func (n *node) tick() {
	in := n.in
	n.sort()
	if n.replica != nil {
		n.mature()
		n.keepTimeline()
	}
	if n.founding || n.replica != nil && in.now.Mono < n.nextBeat && !n.inDoubt() {
		return
	}
	n.nextBeat = in.now.Mono + steadyclock.Mono(beat)
	ask := n.compose()
	ask.Ask, ask.Cursor, ask.Reports = true, n.cursor, []report{{n.card.ID, in.health}}
	if !n.leads() {
		n.send(n.reference().Address, ask)
	} else if n.inDoubt() {
		n.send(n.kin[1].Address, ask)
	}
	if len(n.foreign) > 0 {
		n.send(n.foreign[n.turn%len(n.foreign)].Address, ask)
		n.turn++
	}
	for id, r := range n.reports {
		if _, known := n.peers[id]; !known && in.now.Mono.Sub(r.at) > silence {
			delete(n.reports, id)
		}
	}
}

// mature takes a member from newcomer to a possible reference.
func (n *node) mature() {
	waited := n.in.now.Mono.Sub(n.since) >= probation
	alone := n.leads() && waited // Everybody senior has gone, so its clock is the group's.
	if !n.trusted && (n.in.heard || alone) {
		n.trusted, n.matched = true, n.in.progress.Matched
	}
	switch {
	case !n.card.Settled && (alone || n.in.heard && n.in.health.State == servo.Locked):
		n.amend(func(c *Card) { c.Settled = true })
		n.since = n.in.now.Mono
	case n.card.Settled && n.prefer && waited && (n.leads() || n.in.health.State == servo.Locked):
		n.amend(func(c *Card) { c.Preferred = true })
	}
}

// receive takes a message from another member.
func (n *node) receive(m *message) {
	if m.From.ID == n.card.ID || n.founding {
		return
	}
	if _, known := n.peers[m.From.ID]; known {
		n.meet(m.From)
	}
	if m.From.Lineage != 0 && m.From.Lineage != n.card.Lineage {
		n.confront(m)
	}
	if n.replica == nil {
		return
	}
	kin := m.From.Lineage == n.card.Lineage && m.Timeline.Rate == n.replica.Timeline().Rate
	if kin {
		n.compareAge(m.Age)
		n.mergeTimeline(m.Timeline)
		n.takeReports(m)
		if isAnswer := !m.Ask && len(m.Reports) > 0; isAnswer {
			n.doubt = 0
		}
	}
	if m.Ask {
		answer := n.compose()
		if kin {
			answer.Reports = n.page(m.Cursor, answer.room())
		}
		n.send(m.From.Address, answer)
	}
}

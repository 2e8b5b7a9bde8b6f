package group

import (
	"slices"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// A write is sent on this many polls, to outlast lost packets.
	sendings = 3
	// relays is how many members a follower passes another's write on to, on each of those polls.
	relays = 3
)

// A newsItem is a write that the node has yet to send left more times.
type newsItem struct {
	simtime.Write
	left int
}

// A digest is a hash of the writes that have taken effect by a tick.
type digest struct {
	Tick    steadyclock.Tick
	History uint64
}

// A snapshot is a whole timeline.
type snapshot struct {
	Base   simtime.Anchor
	Writes []simtime.Write
}

// timeline needs a message with a state.
func (m *message) timeline() simtime.Timeline {
	t, _ := simtime.Timeline{Rate: m.rate(), Anchors: []simtime.Anchor{m.State.Base}}.With(m.State.Writes...)
	return t
}

func (n *node) historyAt(tick steadyclock.Tick) uint64 {
	return n.timeline.Anchors[n.timeline.Index(tick)].History
}

// digest leaves out the writes that are still on their way.
func (n *node) digest() *digest {
	now := n.tickAfter(0)
	return &digest{now, n.historyAt(now)}
}

func (n *node) differs(d *digest) bool { return d != nil && n.historyAt(d.Tick) != d.History }

func (n *node) snapshot() *snapshot {
	return &snapshot{n.timeline.Anchors[0], n.timeline.Writes()}
}

// takeWrites merges what a member's message has of the timeline.
func (n *node) takeWrites(m *message) {
	if n.phase == checking && !m.Ask && m.State != nil {
		n.phase = following
	}
	var added []simtime.Write
	n.timeline, added = n.timeline.With(m.News...)
	for _, w := range added {
		n.news = append(n.news, newsItem{Write: w, left: sendings})
	}
	if m.State == nil {
		return
	}
	n.timeline, _ = n.timeline.WithBase(m.State.Base)
	n.timeline, _ = n.timeline.With(m.State.Writes...)
	// If the two still differ, it is the sender that lacks a write. This message has no digest, and so ends the exchange.
	if n.differs(m.Digest) {
		repair := n.compose()
		repair.State = n.snapshot()
		n.send(m.From, repair)
	}
}

// sendNews sends this member's own writes to everyone, and passes others' on to a few.
// The reference passes them on to everyone, as it may know of a joiner before their author does.
func (n *node) sendNews() {
	if len(n.news) == 0 {
		return
	}
	var forAll, forFew []simtime.Write
	for i, item := range n.news {
		if item.ID.Author == n.info.ID || n.leads() {
			forAll = append(forAll, item.Write)
		} else {
			forFew = append(forFew, item.Write)
		}
		n.news[i].left--
	}
	n.news = slices.DeleteFunc(n.news, func(item newsItem) bool { return item.left == 0 })
	for writes := range slices.Chunk(forAll, writesInMessage) {
		n.broadcast(n.newsOf(writes))
	}
	for writes := range slices.Chunk(forFew, writesInMessage) {
		n.relay(n.newsOf(writes))
	}
}

func (n *node) newsOf(writes []simtime.Write) *message {
	m := n.compose()
	m.News = writes
	return m
}

func (n *node) broadcast(m *message) {
	n.sort()
	for _, member := range n.members {
		if member.ID != n.info.ID {
			n.send(member, m)
		}
	}
	// A joiner may report before memberlist has told of it.
	for id, r := range n.reports {
		if _, known := n.peers[id]; !known && r.sender != nil {
			n.send(*r.sender, m)
		}
	}
}

// relay starts after this node's own place, so that members choose differently.
func (n *node) relay(m *message) {
	own := slices.IndexFunc(n.members, func(i Info) bool { return i.ID == n.info.ID })
	others := len(n.members) - 1
	for range min(relays, others) {
		n.relayTurn++
		n.send(n.members[(own+1+n.relayTurn%others)%len(n.members)], m)
	}
}

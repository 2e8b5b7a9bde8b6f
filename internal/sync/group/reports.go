package group

import (
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	heartbeatPeriod = 500 * time.Millisecond
	// silence is how long reports may stop before a member is shown as silent.
	silence = 4 * heartbeatPeriod
)

// heartbeats is what a node keeps for its heartbeats, and what it has learned from others'.
type heartbeats struct {
	nextHeartbeat steadyclock.Mono
	// turn picks the next member and the next stranger to send one to. Nodes start it differently.
	turn int
	// cursor is where the next page of reports should start.
	cursor    uint32
	reports   map[uint64]heardReport
	summaries map[uint64]Summary
}

type heardReport struct {
	Health
	at steadyclock.Mono
	// sender is set if the member reported to this node itself.
	sender *Info
}

// sendHeartbeat reports to the reference. It also asks one other member in turn, which keeps
// two members in step that cannot both reach the reference, and one stranger.
func (n *node) sendHeartbeat() {
	if n.phase == founding || n.phase != searching && n.phase != checking && n.now.Mono < n.nextHeartbeat {
		return
	}
	n.nextHeartbeat = n.now.Mono + steadyclock.Mono(heartbeatPeriod)
	n.turn++
	n.sort()
	if len(n.strangers) > 0 {
		ask := n.compose()
		ask.Ask, ask.WantsState = true, true
		n.send(n.strangers[n.turn%len(n.strangers)], ask)
	}
	if !n.inGroup() {
		return
	}
	ask := n.compose()
	ask.Ask, ask.WantsState, ask.Digest, ask.Summary = true, n.phase == checking, n.digest(), n.ownSummary()
	if others := n.members[1:]; len(others) > 0 {
		other := others[n.turn%len(others)]
		if other.ID != n.info.ID {
			n.send(other, ask)
		}
	}
	if !n.leads() {
		reporting := *ask
		reporting.Cursor, reporting.Reports = n.cursor, []report{{ID: n.info.ID, Health: n.health}}
		n.send(n.reference(), &reporting)
	}
	for id, r := range n.reports {
		if _, known := n.peers[id]; !known && n.now.Mono.Sub(r.at) > silence {
			delete(n.reports, id)
		}
	}
}

// answer replies to a heartbeat. It adds the timeline if the sender may lack any of it.
func (n *node) answer(ask *message, isMember bool) {
	answer := n.compose()
	couldMerge := ask.From.Group == 0 || ask.rate() == n.timeline.Rate
	if ask.WantsState && couldMerge || isMember && n.differs(ask.Digest) {
		answer.State = n.snapshot()
	}
	answer.Digest = n.digest()
	if isMember {
		answer.Summary = n.ownSummary()
	}
	if isMember && (len(ask.Reports) > 0 || ask.WantsState) {
		answer.Reports = n.page(ask.Cursor)
	}
	n.send(ask.From, answer)
}

func (n *node) takeReports(m *message) {
	if _, known := n.peers[m.From.ID]; known && m.Summary != nil {
		n.summaries[m.From.ID] = *m.Summary
	}
	for _, r := range m.Reports {
		heard := heardReport{Health: r.Health, at: n.now.Mono}
		if m.Ask && r.ID == m.From.ID {
			heard.sender = &m.From
		}
		// The reference hears everyone itself.
		if heard.sender != nil || !n.leads() {
			n.reports[r.ID] = heard
		}
	}
	if !m.Ask {
		n.cursor += uint32(len(m.Reports))
	}
}

func (n *node) page(cursor uint32) []report {
	n.sort()
	page := make([]report, min(reportsInMessage, len(n.members)))
	for i := range page {
		id := n.members[(cursor+uint32(i))%uint32(len(n.members))].ID
		page[i] = report{ID: id, Health: n.healthOf(id)}
	}
	return page
}

func (n *node) ownSummary() *Summary { return new(n.summaries[n.info.ID]) }

func (n *node) healthOf(id uint64) Health {
	if id == n.info.ID {
		return n.health
	}
	r, ok := n.reports[id]
	// A follower hears of the others at second hand, and seldom in a large group.
	if !ok || n.leads() && n.now.Mono.Sub(r.at) > silence {
		r.Silent = true
	}
	return r.Health
}

package group

import (
	"net/netip"

	"github.com/fgtime/fgtime/steadyclock"
)

type heardReport struct {
	Health
	at steadyclock.Mono
	// direct is the sender's address if it reported to this node itself.
	direct netip.AddrPort
}

func (n *node) takeReports(m *message) {
	for _, r := range m.Reports {
		heard := heardReport{Health: r.Health, at: n.in.now.Mono}
		if m.Ask && r.ID == m.From.ID {
			heard.direct = m.From.Address
		}
		n.reports[r.ID] = heard
	}
	if !m.Ask {
		n.cursor += uint32(len(m.Reports))
	}
}

func (n *node) page(cursor uint32, room int) []report {
	n.sort()
	page := make([]report, min(room, len(n.kin)))
	for i := range page {
		id := n.kin[(cursor+uint32(i))%uint32(len(n.kin))].ID
		page[i] = report{id, n.healthOf(id)}
	}
	return page
}

func (n *node) healthOf(id uint64) Health {
	if id == n.card.ID {
		return n.in.health
	}
	r, ok := n.reports[id]
	// A follower hears of the others at second hand, and seldom in a large group.
	if !ok || n.leads() && n.in.now.Mono.Sub(r.at) > silence {
		r.Silent = true
	}
	return r.Health
}

// rows returns the members, the reference first.
func (n *node) rows() []Row {
	n.sort()
	rows := make([]Row, len(n.kin))
	for i, c := range n.kin {
		rows[i] = Row{Card: c, Health: n.healthOf(c.ID), Reference: i == 0, Self: c.ID == n.card.ID}
	}
	return rows
}

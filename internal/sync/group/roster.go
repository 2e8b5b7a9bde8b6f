package group

import (
	"slices"
	"strings"
	"time"
)

// maxDeparted is how many members stay listed after they have gone.
const maxDeparted = 64

// A roster is the other sessions that a node knows of.
type roster struct {
	peers    map[uint64]Info
	departed []departure
	// lostMember says that a member has vanished since the side was last named.
	lostMember bool

	// The rest is worked out from peers by sort, whenever unsorted is set.
	unsorted bool
	// members is those of this node's side, itself too, the reference first.
	members []Info
	// strangers is those of other sides.
	strangers []Info
}

type departure struct {
	Info
	// at is the group's age when the member went.
	at time.Duration
}

// setInfo changes what the node tells others.
func (n *node) setInfo(change func(*Info)) {
	before := n.info
	change(&n.info)
	if n.info != before {
		n.info.Edition++
		n.unsorted = true
	}
}

// learn takes a peer's info from memberlist or from a message. It sends nothing.
func (n *node) learn(peer Info) {
	known, isKnown := n.peers[peer.ID]
	if peer.ID == n.info.ID || isKnown && peer.Edition <= known.Edition {
		return
	}
	n.hearSideName(peer)
	n.peers[peer.ID], n.unsorted = peer, true
	if peer.Leaving {
		n.noteDeparture(peer)
	}
}

// forget takes memberlist's word that a peer has gone.
func (n *node) forget(id uint64) {
	peer := n.peers[id]
	peer.Leaving = peer.Leaving || n.info.Leaving // Nobody says goodbye to a member that is leaving itself.
	n.lostMember = n.lostMember || n.onSide(peer) && !peer.Leaving
	n.noteDeparture(peer)
	delete(n.peers, id)
	delete(n.reports, id)
	delete(n.summaries, id)
	n.unsorted = true
}

func (n *node) noteDeparture(peer Info) {
	listed := slices.ContainsFunc(n.departed, func(d departure) bool { return d.ID == peer.ID })
	if n.onSide(peer) && !listed {
		n.departed = append(n.departed[max(0, len(n.departed)+1-maxDeparted):], departure{peer, n.age()})
	}
}

// hearLateGoodbye corrects the departure of a peer that seemed lost. Memberlist handles waiting
// packets newest first, so its word that the peer has gone can overtake the peer's goodbye.
func (n *node) hearLateGoodbye(peer Info) {
	for i := range n.departed {
		if n.departed[i].ID == peer.ID {
			n.departed[i].Info = peer
		}
	}
}

// replaces reports whether member is the one that departed, or that one's new session.
func replaces(member Info, d departure) bool {
	// A joiner's default name ends in a port, which is new each time.
	host := func(name string) string { return strings.TrimRight(name, "0123456789") }
	sameHost := strings.HasSuffix(host(d.Name), ":") && host(member.Name) == host(d.Name) &&
		member.Address.Addr() == d.Address.Addr()
	return member.ID == d.ID || member.Name == d.Name || member.Address == d.Address || sameHost && member.Joined > d.at
}

func (n *node) sort() {
	if !n.unsorted {
		return
	}
	n.members, n.strangers, n.unsorted = append(n.members[:0], n.info), n.strangers[:0], false
	for _, peer := range n.peers {
		// A peer at this node's own address is its former self.
		if peer.Leaving || peer.Address == n.info.Address {
			continue
		}
		if n.onSide(peer) {
			n.members = append(n.members, peer)
		} else if peer.Group != 0 {
			n.strangers = append(n.strangers, peer)
		}
	}
	slices.SortFunc(n.members, bySeniority)
	slices.SortFunc(n.strangers, bySeniority)
	n.departed = slices.DeleteFunc(n.departed, func(d departure) bool {
		return slices.ContainsFunc(n.members, func(member Info) bool { return replaces(member, d) })
	})
}

// reference returns the member whose clock the group follows. Every member that
// has the same info picks the same one, so there is nothing to negotiate.
func (n *node) reference() Info {
	n.sort()
	return n.members[0]
}

func (n *node) leads() bool { return n.reference().ID == n.info.ID }

// rows returns the members, the reference first, and then those that have gone.
func (n *node) rows() []Row {
	n.sort()
	var rows []Row
	for i, member := range n.members {
		rows = append(rows, Row{
			Info: member, Health: n.healthOf(member.ID), Summary: n.summaries[member.ID],
			Reference: i == 0, Self: member.ID == n.info.ID,
		})
	}
	for _, d := range n.departed {
		row := Row{Info: d.Info, Presence: Lost}
		if d.Failure != "" {
			row.Presence = Failed
		} else if d.Leaving {
			row.Presence = Left
		}
		if n.age()-d.at < searchFor {
			rows = append(rows, row)
		}
	}
	return rows
}

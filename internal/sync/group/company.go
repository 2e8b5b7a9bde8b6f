package group

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/sharedkey"
)

// This file lets members call each other on the group's port, to share signals.

const (
	// callMark is the first byte of a call. Memberlist's streams start with its label byte, 244.
	callMark = 'S'
	// A lost member stays needed for this long after the rig has given it up, so that frames hear of a reset first.
	neededAfter = 250 * time.Millisecond
)

// A Peer is a member that can be called.
type Peer struct {
	ID      uint64
	Name    string
	Address netip.AddrPort
	// Offers says that it shares signals.
	Offers bool
	// Joined is the group's age when it came.
	Joined time.Duration
}

func (p Peer) compare(other Peer) int {
	return cmp.Or(cmp.Compare(p.Joined, other.Joined), cmp.Compare(p.ID, other.ID))
}

// Before reports whether p has been a member for longer than other.
func (p Peer) Before(other Peer) bool { return p.compare(other) < 0 }

// Company is who is in the group at one moment.
type Company struct {
	Self Peer
	// Others has the oldest member first.
	Others []Peer
	// Needed has the IDs of the members whose models the run does not go on without, be they there or lost.
	Needed []uint64
	// Counted says that the start waits for a number of members. Gathered says that none is missing.
	Counted, Gathered bool
}

// Company returns who is in the group now.
func (m *Member) Company() Company {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.node
	n.sort()
	c := Company{Gathered: true}
	absent := slices.Clone(n.options.roster)
	for _, i := range n.members {
		absent = slices.DeleteFunc(absent, func(name string) bool { return name == i.Name })
	}
	for _, i := range n.members {
		c.Counted = c.Counted || i.Quorum > 0
		c.Gathered = c.Gathered && (i.Quorum <= i.Gathered || int(i.Quorum) <= len(n.members) && len(absent) == 0)
		if peer := (Peer{i.ID, i.Name, i.Address, i.Offers, i.Joined}); i.ID == n.info.ID {
			c.Self = peer
		} else {
			c.Others = append(c.Others, peer)
		}
	}
	slices.SortFunc(c.Others, Peer.compare)
	if !n.inGroup() {
		return c
	}
	for _, lease := range n.timeline.At(n.tickAfter(0) - n.timeline.Ticks(neededAfter)).Leases {
		if lease.ModelMember != "" {
			c.Needed = append(c.Needed, lease.Holder)
		}
	}
	return c
}

// Key returns the rig's key, which may be none.
func (m *Member) Key() sharedkey.Key { return m.cfg.Key }

// Call opens a TCP connection that the member at an address gives to its [Member.Answer].
func (m *Member) Call(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", to.String())
	if err != nil {
		return nil, err
	}
	if _, err := conn.Write([]byte{callMark}); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Answer has each call served by fn, on a goroutine of its own. The connection is closed when fn returns.
func (m *Member) Answer(fn func(net.Conn)) { m.transport.answer.Store(&fn) }

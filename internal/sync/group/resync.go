package group

import (
	"cmp"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

const (
	// A follower jumps with its reference only if it hears of the resync this soon.
	freshResync = time.Second
	// splitLasts is how long members may differ on resyncs before one side gives way.
	// By then each side knows all the members of the other.
	splitLasts = 3 * time.Second
)

// sharesClock reports whether a member has made the same resyncs as this node.
// In a group with a member of the first release, the timeline carries them to all.
func (n *node) sharesClock(member Info) bool {
	return n.outdated != "" || member.Jumped == n.info.Jumped
}

// resync jumps a follower to the reference, or the reference to its source.
func (n *node) resync() {
	by := n.health.Offset
	if n.health.State == servo.Free {
		by = -n.now.Drift()
	}
	if n.leads() && (n.info.Jumped+by).Abs() > farJump {
		return
	}
	n.control.Jump(by)
	if n.leads() {
		n.setInfo(func(i *Info) { i.Jumped, i.Resynced = i.Jumped+by, n.age() })
		// The write takes the new info to every member at once.
		n.enqueue(request{changes: []simtime.Change{{Kind: simtime.Nothing}}})
	}
	n.read()
}

// hearResync jumps this clock with the reference's, if that has jumped just now.
// Older news may come from a member that was cut off, and settleSplit deals with it.
func (n *node) hearResync(peer Info) {
	fresh := peer.Settled && peer.Resynced > n.info.Resynced && n.age()-peer.Resynced < freshResync
	if fresh && n.inGroup() && peer.Group == n.info.Group && peer.ID == n.reference().ID {
		n.jumpWithGroup(peer.Jumped)
		n.setInfo(func(i *Info) { i.Resynced = peer.Resynced })
	}
}

// jumpWithGroup makes the resyncs that bring this clock's sum of them to jumped.
func (n *node) jumpWithGroup(jumped time.Duration) {
	by, seen := jumped-n.info.Jumped, n.health.Offset
	if by == 0 {
		return
	}
	// The servo may have measured the reference's jump already.
	if n.leads() || (seen-by).Abs() < seen.Abs() {
		n.control.Jump(by)
	} else {
		n.control.Shift(by)
	}
	n.setInfo(func(i *Info) { i.Jumped = jumped })
	n.now = n.clock.Read()
	n.health.Offset = n.control.Status().Offset
}

// A side is the members that have made the same resyncs.
type side struct {
	senior Info
	size   int
}

// settleSplit brings a group back to one clock after a partition in which one side resynced.
// The larger side is right. Of two equal ones, it is the one that did not resync.
func (n *node) settleSplit() {
	n.sort()
	if n.sharesClock(n.members[len(n.members)-1]) {
		n.splitSince = nil
		return
	}
	if n.splitSince == nil {
		n.splitSince = new(n.now.Mono)
	}
	sides := n.sides()
	if n.now.Mono.Sub(*n.splitSince) < splitLasts || len(sides) == 0 {
		return
	}
	right := slices.MinFunc(sides, func(a, b side) int {
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.senior.Resynced, b.senior.Resynced),
			bySeniority(a.senior, b.senior))
	}).senior
	if n.sharesClock(right) {
		return
	}
	n.warn("a resync was made while this session and %s were cut off from each other; "+
		"this session now takes that side's clock", right.Name)
	n.setInfo(func(i *Info) { i.Jumped, i.Resynced = right.Jumped, right.Resynced })
	n.enter(n.age(), merging)
	n.splitSince = nil
}

func (n *node) sides() (sides []side) {
	for _, member := range n.members {
		i := slices.IndexFunc(sides, func(s side) bool { return s.senior.Jumped == member.Jumped })
		switch {
		case !member.Settled:
		case i < 0:
			sides = append(sides, side{senior: member, size: 1})
		default:
			sides[i].size++
		}
	}
	return sides
}

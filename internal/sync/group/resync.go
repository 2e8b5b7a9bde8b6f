package group

import (
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
)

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
		n.queue = append(n.queue, &simtime.Request{Changes: []simtime.Change{{Kind: simtime.Nothing}}})
	}
	n.read()
}

// hearResync jumps this clock with that of a member which has made a later resync.
func (n *node) hearResync(peer Info) {
	if peer.Resynced <= n.info.Resynced {
		return
	}
	by, seen := peer.Jumped-n.info.Jumped, n.health.Offset
	// The servo may have measured the reference's jump already.
	if n.leads() || (seen-by).Abs() < seen.Abs() {
		n.control.Jump(by)
	} else {
		n.control.Shift(by)
	}
	n.setInfo(func(i *Info) { i.Jumped, i.Resynced = peer.Jumped, peer.Resynced })
	n.now = n.clock.Read()
	n.health.Offset = n.control.Status().Offset
}

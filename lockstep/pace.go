package lockstep

// pace keeps a player in phase with the others. Without it, one whose clock runs fast
// would creep up to the lead, and all its input would be that late.
type pace struct {
	// realtic counts realtics from the start tick, and is not positive before it.
	realtic int64
	// ahead is for how many realtics in a row we have led some player.
	ahead int64
	// The counts at the start of the second over which the slowdown is measured.
	markRealtics, markLost int64
}

// advantageLimit is a tic and a half, in half tics. Rounding alone can cause any smaller advantage.
const advantageLimit = 3

// advantage returns twice the tics by which we lead a peer. Each side compares its own
// count of commands with what it has of the other's, so the network's delay cancels.
func (n *node) advantage(index int, r *report) int64 {
	ours := n.streams[n.self].have - r.have[index]
	theirs := r.have[index] - r.have[n.self]
	return ours - theirs
}

// yield returns 1 if this realtic should make no command, to let a player catch up.
func (n *node) yield() int64 {
	leading := false
	for index := range n.others().indexes() {
		p := &n.peers[index]
		leading = leading || p.advantage >= advantageLimit && n.uptime-p.heardAt <= n.waits.relay
	}
	n.ahead++
	if !leading {
		n.ahead = 0
	}
	if n.ahead < n.waits.second {
		return 0
	}
	n.ahead = 0
	return 1
}

func (n *node) measure() {
	if passed := n.status.Realtics - n.markRealtics; passed >= n.waits.second {
		n.status.Slowdown = float64(n.status.Lost-n.markLost) / float64(passed)
		n.markRealtics, n.markLost = n.status.Realtics, n.status.Lost
	}
}

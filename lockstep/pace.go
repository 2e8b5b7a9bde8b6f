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

// advantageLimit is a tic and a half, the least that rounding cannot cause.
const advantageLimit = 3

// advantage returns twice the tics by which we lead a peer. Each side compares its own
// count of commands with what it has of the other's, so the network's delay cancels.
func (n *node) advantage(seat int, r *report) int64 {
	ours := n.streams[n.seat].have - r.have[seat]
	theirs := r.have[seat] - r.have[n.seat]
	return ours - theirs
}

// yield returns 1 if this realtic should make no command, to let a player catch up.
func (n *node) yield() int64 {
	leading := false
	for seat := range n.others().seats() {
		p := &n.peers[seat]
		leading = leading || p.advantage >= advantageLimit && n.awake-p.heardAt <= n.patience.relay
	}
	if n.ahead++; !leading {
		n.ahead = 0
	}
	if n.ahead < n.patience.second {
		return 0
	}
	n.ahead = 0
	return 1
}

func (n *node) measure() {
	if passed := n.status.Realtics - n.markRealtics; passed >= n.patience.second {
		n.status.Slowdown = float64(n.status.Lost-n.markLost) / float64(passed)
		n.markRealtics, n.markLost = n.status.Realtics, n.status.Lost
	}
}

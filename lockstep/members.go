package lockstep

// members decides from which gametic a player is gone, so that all others agree on it.
//
// A player who leaves or times out is first removed: we ignore its packets from then on, and every
// peer who hears of the removal does the same. The remaining players forward its entries to each
// other until all report the same removed players and the same count of its entries. Nobody can
// get a further entry after that, so the count is final, and it covers every gametic that anyone
// has run. The player is then settled: it is absent from the gametic after its last entry.
type members struct {
	removed Set
	// left and settled are subsets of removed. left holds those who signed off, as opposed to timing out.
	left, settled Set
	// releasedBy holds the peers who have removed us since we began to sign off.
	releasedBy Set
}

// noticeTics is for how many realtics we send a removed player the news of its removal.
const noticeTics = 8

// others returns the peers who are still in the game.
func (n *node) others() Set { return everyone(n.Players) &^ n.removed &^ only(n.self) }

// silent returns the peers from whom nothing has come for more than that many realtics.
func (n *node) silent(realtics int64) (quiet Set) {
	for index := range n.others().indexes() {
		if n.uptime-n.peers[index].heardAt > realtics {
			quiet |= only(index)
		}
	}
	return quiet
}

// checkTimeouts removes the players whom nobody hears, and settles those already removed.
func (n *node) checkTimeouts() {
	if n.signingOff {
		return
	}
	lost := n.silent(n.waits.timeout)
	// A player whom another still hears can play on through that one, unless the
	// links that remain are too few to keep the game moving.
	if n.uptime-n.progressAt <= 2*n.waits.timeout {
		for index := range (n.others() &^ lost).indexes() {
			lost &= n.peers[index].lost
		}
	}
	n.remove(lost, 0)
	n.settle()
}

// remove removes players, or fails the game if fewer than half would remain. That keeps a player
// who is cut off from playing on alone, and one who receives nothing from removing all the others.
func (n *node) remove(removed, left Set) {
	removed, left = n.removed|removed, n.left|left
	all := everyone(n.Players)
	if 2*(all&^removed).size() < (all &^ n.settled &^ left).size() {
		n.fail(ErrCutOff)
		return
	}
	for index := range (removed &^ n.removed).indexes() {
		n.peers[index].notices = noticeTics
	}
	n.removed, n.left, n.status.TimedOut = removed, left, removed&^left
}

func (n *node) settle() {
	for gone := range (n.removed &^ n.settled).indexes() {
		all, told := true, false
		for index := range n.others().indexes() {
			p := &n.peers[index]
			same := p.have[gone] == n.streams[gone].have
			all = all && same && p.removed == n.removed
			told = told || same && p.settled.holds(gone)
		}
		if all || told {
			n.settled |= only(gone)
		}
	}
}

// mergeReport applies the removals in a peer's newest report, and removes the peer if it is signing off.
func (n *node) mergeReport(index int, r *report) {
	removed, left := r.removed, r.left
	if r.signingOff && n.hasAllOf(r, r.removed|only(index)) {
		removed, left = removed|only(index), left|only(index)
	}
	n.remove(removed, left)
}

// hasAllOf reports whether we hold every entry of those players that the report's sender holds.
// If we are signing off ourselves, we need none.
func (n *node) hasAllOf(r *report, players Set) bool {
	for index := range players.indexes() {
		if n.streams[index].have < r.have[index] && !n.signingOff {
			return false
		}
	}
	return true
}

// released reports whether every peer has removed us.
func (n *node) released() bool { return n.others()&^n.releasedBy == 0 }

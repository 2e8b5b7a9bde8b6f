package lockstep

// members decides at which gametic a player is gone.
//
// A player who is put out stays out, and we take no more packets from it. Whoever hears
// that a player is out puts it out too. The rest pass that player's entries around until
// all report the same players out and the same count of entries. None of them can then
// ever get another entry, so that count is final whatever fails next, and it covers every
// gametic that any of them has run. The player is then settled: gone from that gametic on.
type members struct {
	out Set
	// left and settled are parts of out. Those who left said so themselves.
	left, settled Set
	// releasedBy holds the peers who have put us out since our farewell.
	releasedBy Set
}

// noticeTics is for how long a player who has been put out is told so unasked.
const noticeTics = 8

// others returns the peers who are still in the game.
func (n *node) others() Set { return everyone(n.Players) &^ n.out &^ only(n.seat) }

// silent returns the peers from whom nothing has come for more than that many realtics.
func (n *node) silent(realtics int64) (quiet Set) {
	for seat := range n.others().seats() {
		if n.awake-n.peers[seat].heardAt > realtics {
			quiet |= only(seat)
		}
	}
	return quiet
}

// watch puts out the players whom nobody hears, and settles those who are out.
func (n *node) watch() {
	if n.farewell {
		return
	}
	lost := n.silent(n.patience.timeout)
	// A player whom another still hears can play on through that one, unless the
	// links that remain are too few to keep the game moving.
	if n.awake-n.progressAt <= 2*n.patience.timeout {
		for seat := range (n.others() &^ lost).seats() {
			lost &= n.peers[seat].lost
		}
	}
	n.putOut(lost, 0)
	n.settle()
}

// putOut fails the game instead if too few would remain. That way a player who is cut
// off does not play on alone, and one who has gone deaf does not put out all the rest.
func (n *node) putOut(out, left Set) {
	out, left = n.out|out, n.left|left
	all := everyone(n.Players)
	if 2*(all&^out).size() < (all &^ n.settled &^ left).size() {
		n.fail(ErrCutOff)
		return
	}
	for seat := range (out &^ n.out).seats() {
		n.peers[seat].notices = noticeTics
	}
	n.out, n.left, n.status.TimedOut = out, left, out&^left
}

func (n *node) settle() {
	for gone := range (n.out &^ n.settled).seats() {
		all, told := true, false
		for seat := range n.others().seats() {
			p := &n.peers[seat]
			same := p.have[gone] == n.streams[gone].have
			all = all && same && p.out == n.out
			told = told || same && p.settled.holds(gone)
		}
		if all || told {
			n.settled |= only(gone)
		}
	}
}

// adopt takes over what a peer's newest report says about the members.
func (n *node) adopt(seat int, r *report) {
	out, left := r.out, r.left
	if r.farewell && n.hasAllOf(r, r.out|only(seat)) {
		out, left = out|only(seat), left|only(seat)
	}
	n.putOut(out, left)
}

// hasAllOf reports whether the reporter could go without taking entries of those players with it.
func (n *node) hasAllOf(r *report, players Set) bool {
	for seat := range players.seats() {
		if n.streams[seat].have < r.have[seat] && !n.farewell {
			return false
		}
	}
	return true
}

// released reports whether every peer has let us go.
func (n *node) released() bool { return n.others()&^n.releasedBy == 0 }

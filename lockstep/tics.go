package lockstep

// room returns how many more commands the lead allows.
func (n *node) room() int64 {
	return int64(n.Lead) - (n.streams[n.self].have - n.status.Gametics)
}

// makeCommands makes one command for each new realtic, as far as the lead allows.
func (n *node) makeCommands() {
	fresh := n.realtic - n.status.Realtics
	if fresh <= 0 || n.status.Phase > Playing {
		return
	}
	n.status.Phase, n.status.Realtics = Playing, n.realtic
	made := min(fresh-n.yield(), n.room())
	for range made {
		n.makeEntry()
	}
	n.status.Lost += fresh - made
	n.measure()
}

func (n *node) makeEntry() {
	own := &n.streams[n.self]
	gametic := own.have
	e := own.grow()
	if earlier := gametic - int64(n.Lead); earlier >= 0 {
		e.setChecksum(*n.sum(earlier))
	}
	switch {
	case gametic >= n.stopAt:
	case n.input(gametic, e.command()):
		e[0] = 1
	default:
		clear(e.command())
		n.stopAt = gametic
	}
}

func (n *node) sum(gametic int64) *uint64 { return &n.sums[gametic%int64(len(n.sums))] }

// missing returns the players whose entry for a gametic is needed and not here.
func (n *node) missing(gametic int64) (late Set) {
	for index := range n.streams {
		if n.streams[index].have <= gametic && !n.settled.holds(index) {
			late |= only(index)
		}
	}
	return late
}

// run runs each gametic that has waited out the input delay and has all its commands.
func (n *node) run() {
	for n.verify(); n.status.Phase == Playing; n.verify() {
		gametic := n.status.Gametics
		n.status.Waiting = 0
		if gametic >= n.stopAt || gametic+int64(n.InputDelay) >= n.streams[n.self].have {
			return
		}
		n.status.Waiting = n.missing(gametic)
		if n.status.Waiting != 0 {
			return
		}
		n.status.Present = 0
		for index := range n.streams {
			n.commands[index] = nil
			if s := &n.streams[index]; gametic < s.have && s.at(gametic).present() {
				n.commands[index] = s.at(gametic).command()
				n.status.Present |= only(index)
			}
		}
		n.status.Checksum = n.world.Step(gametic, n.commands)
		*n.sum(gametic) = n.status.Checksum
		n.status.Gametics++
		n.progressAt = n.uptime
	}
}

// verify compares checksums in order, so that the first to differ is the one reported.
func (n *node) verify() {
	for !n.signingOff && n.status.Phase != Over && n.status.Verified < n.status.Gametics {
		gametic := n.status.Verified
		carrier := gametic + int64(n.Lead)
		if n.missing(carrier)&^only(n.self) != 0 {
			return
		}
		var sums [MaxPlayers]uint64
		var voters Set
		agreed := true
		for index := range n.streams {
			switch s := &n.streams[index]; {
			case index == n.self:
				sums[index] = *n.sum(gametic)
			case carrier < s.have && !n.mayHaveDiverged(index, gametic):
				sums[index] = s.at(carrier).checksum()
			default:
				continue
			}
			voters |= only(index)
			agreed = agreed && sums[index] == *n.sum(gametic)
		}
		if !agreed {
			// The others can tell whose world differs only if they get our checksum too.
			n.stopAt = min(n.stopAt, n.status.Gametics)
			for n.streams[n.self].have <= carrier {
				n.makeEntry()
			}
			n.fail(findMismatch(gametic, sums, voters, n.self))
			return
		}
		n.status.Verified++
	}
}

// mayHaveDiverged reports whether a removed player may have run a gametic with commands that
// never reached the rest of us. Its checksum would then differ through no fault of its world.
func (n *node) mayHaveDiverged(index int, gametic int64) bool {
	if !n.removed.holds(index) {
		return false
	}
	for gone := range (n.settled &^ n.peers[index].settled).indexes() {
		if n.streams[gone].have <= gametic {
			return true
		}
	}
	return false
}

func findMismatch(gametic int64, sums [MaxPlayers]uint64, voters Set, local int) *MismatchError {
	sharing := func(sum uint64) (same Set) {
		for index := range voters.indexes() {
			if sums[index] == sum {
				same |= only(index)
			}
		}
		return same
	}
	e := &MismatchError{Gametic: gametic, Want: sums[local]}
	for index := range voters.indexes() {
		if sharing(sums[index]).size() > sharing(e.Want).size() {
			e.Want = sums[index]
		}
	}
	e.Players = voters &^ sharing(e.Want)
	for index := range e.Players.indexes() {
		e.Got = sums[index]
		break
	}
	return e
}

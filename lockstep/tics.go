package lockstep

// room returns how many more commands the lead allows.
func (n *node) room() int64 {
	return int64(n.Lead) - (n.streams[n.seat].have - n.status.Gametics)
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
	own := &n.streams[n.seat]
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
	for seat := range n.streams {
		if n.streams[seat].have <= gametic && !n.settled.holds(seat) {
			late |= only(seat)
		}
	}
	return late
}

// run runs each gametic that has waited out the input delay and has all its commands.
func (n *node) run() {
	for n.verify(); n.status.Phase == Playing; n.verify() {
		gametic := n.status.Gametics
		n.status.Waiting = 0
		if gametic >= n.stopAt || gametic+int64(n.InputDelay) >= n.streams[n.seat].have {
			return
		}
		if n.status.Waiting = n.missing(gametic); n.status.Waiting != 0 {
			return
		}
		n.status.Present = 0
		for seat := range n.streams {
			n.commands[seat] = nil
			if s := &n.streams[seat]; gametic < s.have && s.at(gametic).present() {
				n.commands[seat] = s.at(gametic).command()
				n.status.Present |= only(seat)
			}
		}
		n.status.Checksum = n.world.Step(gametic, n.commands)
		*n.sum(gametic) = n.status.Checksum
		n.status.Gametics++
		n.progressAt = n.awake
	}
}

// verify compares checksums in order, so that the first to differ is the one reported.
func (n *node) verify() {
	for !n.farewell && n.status.Phase != Over && n.status.Verified < n.status.Gametics {
		gametic := n.status.Verified
		carrier := gametic + int64(n.Lead)
		if n.missing(carrier)&^only(n.seat) != 0 {
			return
		}
		var sums [MaxPlayers]uint64
		var voters Set
		agreed := true
		for seat := range n.streams {
			switch s := &n.streams[seat]; {
			case seat == n.seat:
				sums[seat] = *n.sum(gametic)
			case carrier < s.have && !n.strayed(seat, gametic):
				sums[seat] = s.at(carrier).checksum()
			default:
				continue
			}
			voters |= only(seat)
			agreed = agreed && sums[seat] == *n.sum(gametic)
		}
		if !agreed {
			// The others can name the culprit only if they get our checksum too.
			n.stopAt = min(n.stopAt, n.status.Gametics)
			for n.streams[n.seat].have <= carrier {
				n.makeEntry()
			}
			n.fail(blame(gametic, sums, voters, n.seat))
			return
		}
		n.status.Verified++
	}
}

// strayed reports whether a player who is out may have run a gametic with commands that
// never reached the rest of us. Its checksum would then differ through no fault of its world.
func (n *node) strayed(seat int, gametic int64) bool {
	if !n.out.holds(seat) {
		return false
	}
	for gone := range (n.settled &^ n.peers[seat].settled).seats() {
		if n.streams[gone].have <= gametic {
			return true
		}
	}
	return false
}

func blame(gametic int64, sums [MaxPlayers]uint64, voters Set, local int) *MismatchError {
	sharing := func(sum uint64) (same Set) {
		for seat := range voters.seats() {
			if sums[seat] == sum {
				same |= only(seat)
			}
		}
		return same
	}
	e := &MismatchError{Gametic: gametic, Want: sums[local]}
	for seat := range voters.seats() {
		if sharing(sums[seat]).size() > sharing(e.Want).size() {
			e.Want = sums[seat]
		}
	}
	e.Players = voters &^ sharing(e.Want)
	for seat := range e.Players.seats() {
		e.Got = sums[seat]
		break
	}
	return e
}

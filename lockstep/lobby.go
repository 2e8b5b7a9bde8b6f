package lockstep

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/steadyclock"
)

// A lobby gathers the players before a game.
//
// Each side proves that it is live by repeating the other's random number: a guest is
// admitted only with this game's id, and believes only answers that bear its nonce.
// Packets kept from an earlier run can therefore neither take a place nor start a game.
type lobby struct {
	nonce   uint64
	started bool

	// On a guest.
	host     netip.AddrPort
	wanted   int
	answered int64 // The seq of the newest hello that has an answer.

	// On the host.
	guests []guest
}

type guest struct {
	nonce   uint64
	seq     int64
	addr    netip.AddrPort
	player  int // Until the start, the number that it asked for.
	heardAt int64
}

// startNotice is time enough for the start to reach everyone over a lossy link.
const startNotice = 500 * time.Millisecond

func (n *node) hosting() bool { return !n.lobby.host.IsValid() }

func (n *node) started() bool { return n.lobby.started }

// runLobby runs once a realtic until the start. A guest repeats its hello; the host starts the game when it is full.
func (n *node) runLobby() {
	if !n.hosting() {
		n.sendHello(n.lobby.wanted)
		return
	}
	l := &n.lobby
	l.guests = slices.DeleteFunc(l.guests, func(g guest) bool { return n.uptime-g.heardAt > n.waits.second })
	n.status.Joined = 1 + len(l.guests)
	if n.status.Joined < n.Players {
		return
	}
	free := 2
	for i := range l.guests {
		g := &l.guests[i]
		for ; g.player == 0; free++ {
			if !n.taken(free) {
				g.player = free
			}
		}
		n.peers[g.player-1].addr = g.addr
	}
	start := n.tick
	if n.Players > 1 {
		start += steadyclock.Tick(n.tics(startNotice))
	}
	n.start(0, start, 0)
}

func (n *node) taken(player int) bool {
	return player == 1 ||
		player != 0 && slices.ContainsFunc(n.lobby.guests, func(g guest) bool { return g.player == player })
}

// start begins the countdown to a tick of the host, whose clock is that many ticks ahead.
func (n *node) start(index int, tick, ahead steadyclock.Tick) {
	n.lobby.started, n.self = true, index
	n.realtic = max(int64(n.tick+ahead-tick), -n.tics(startNotice)) + 1
	n.status.Player, n.status.StartTick, n.status.Present = index+1, tick, everyone(n.Players)
	n.status.ClockOffset = units.FromSeconds(n.Rate.Seconds(int64(ahead)))
	// Timeouts count from the first realtic, not from now.
	n.progressAt = n.uptime + max(0, -n.realtic)
	for index := range n.peers {
		n.peers[index].heardAt = n.progressAt
	}
}

func (n *node) sendHello(wanted int) {
	n.seq++
	h := hello{nonce: n.lobby.nonce, seq: n.seq, wanted: wanted, sentAt: n.tick, settings: n.Settings}
	n.transmit(n.lobby.host, h.append(n.envelope.begin(kindHello, n.game)))
}

// withdraw asks the host to free our place at once. If that packet is lost, the place times out.
func (n *node) withdraw() {
	if !n.hosting() && n.game != 0 {
		n.sendHello(withdrawing)
	}
}

func (n *node) receiveHello(from netip.AddrPort, game uint64, c *cursor) {
	h := c.hello(n.Settings)
	if !c.finished() {
		n.status.Packets.Malformed++
		return
	}
	l := &n.lobby
	w := welcome{nonce: h.nonce, seq: h.seq, sentAt: h.sentAt, answeredAt: n.tick, settings: n.Settings}
	known := slices.IndexFunc(l.guests, func(g guest) bool { return g.nonce == h.nonce })
	switch {
	case known >= 0 && h.seq <= l.guests[known].seq:
		n.status.Packets.Stale++
		return
	case h.wanted == withdrawing:
		if known >= 0 && !n.started() {
			l.guests = slices.Delete(l.guests, known, known+1)
		}
		n.status.Packets.Accepted++
		return
	case h.settings != n.Settings:
		w.verdict = verdictSettings
	case known >= 0:
		g := &l.guests[known]
		g.seq, g.addr, g.heardAt = h.seq, from, n.uptime
		if n.started() {
			w.verdict, w.index, w.start = verdictStart, g.player-1, n.status.StartTick
			for index := range n.peers {
				w.addrs[index] = n.peers[index].addr
			}
		}
	case 1+len(l.guests) == n.Players:
		w.verdict = verdictFull
	case n.taken(h.wanted):
		w.verdict = verdictTaken
	case game == n.game:
		l.guests = append(l.guests, guest{nonce: h.nonce, seq: h.seq, addr: from, player: h.wanted, heardAt: n.uptime})
	}
	if w.verdict > verdictStart {
		n.status.Packets.Refused++
	} else {
		n.status.Packets.Accepted++
	}
	w.joined = 1 + len(l.guests)
	n.transmit(from, w.append(n.envelope.begin(kindWelcome, n.game)))
}

func (n *node) receiveWelcome(game uint64, c *cursor) {
	w := c.welcome(n.Settings)
	switch {
	case w.nonce != n.lobby.nonce:
		n.status.Packets.Foreign++
		return
	case !c.finished():
		n.status.Packets.Malformed++
		return
	case n.started() || w.seq <= n.lobby.answered:
		n.status.Packets.Stale++
		return
	}
	n.status.Packets.Accepted++
	n.game, n.lobby.answered, n.status.Joined = game, w.seq, w.joined
	switch w.verdict {
	case verdictSettings:
		n.abort(fmt.Errorf("%w: %s", ErrRefused, n.differences(w.settings)))
	case verdictFull:
		n.abort(fmt.Errorf("%w: the game already has its %d players", ErrRefused, n.Players))
	case verdictTaken:
		n.abort(fmt.Errorf("%w: there already is a player %d", ErrRefused, n.lobby.wanted))
	case verdictStart:
		w.addrs[0] = n.lobby.host
		for index := range n.peers {
			addr := w.addrs[index]
			if addr.Addr().IsLoopback() && !n.lobby.host.Addr().IsLoopback() {
				// That player shares the host's machine.
				addr = netip.AddrPortFrom(n.lobby.host.Addr(), addr.Port())
			}
			n.peers[index].addr = addr
		}
		// If the host's tick of answering lies between our tick of asking and now, the clocks agree as far
		// as we can tell. Otherwise estimate the offset from the middle of the round trip.
		var ahead steadyclock.Tick
		if w.answeredAt < w.sentAt || w.answeredAt > n.tick {
			ahead = w.answeredAt - (w.sentAt+n.tick)/2
		}
		n.start(w.index, w.start, ahead)
	}
}

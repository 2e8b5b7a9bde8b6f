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
	wish     int
	answered int64 // The seq of the newest hello that has an answer.

	// On the host.
	guests []guest
}

type guest struct {
	nonce   uint64
	seq     int64
	addr    netip.AddrPort
	player  int // Its wish, until the start.
	heardAt int64
}

// startNotice is time enough for the start to reach everyone over a lossy link.
const startNotice = 500 * time.Millisecond

func (n *node) hosting() bool { return !n.lobby.host.IsValid() }

func (n *node) started() bool { return n.lobby.started }

// gather does a realtic's work before the start.
func (n *node) gather() {
	if !n.hosting() {
		n.sendHello(n.lobby.wish)
		return
	}
	l := &n.lobby
	l.guests = slices.DeleteFunc(l.guests, func(g guest) bool { return n.awake-g.heardAt > n.patience.second })
	if n.status.Joined = 1 + len(l.guests); n.status.Joined < n.Players {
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
	return player == 1 || player != 0 && slices.ContainsFunc(n.lobby.guests, func(g guest) bool { return g.player == player })
}

// start begins the countdown to a tick of the host, whose clock is that many ticks ahead.
func (n *node) start(seat int, tick, ahead steadyclock.Tick) {
	n.lobby.started, n.seat = true, seat
	n.realtic = max(int64(n.tick+ahead-tick), -n.tics(startNotice)) + 1
	n.status.Player, n.status.StartTick, n.status.Present = seat+1, tick, everyone(n.Players)
	n.status.ClockOffset = units.FromSeconds(n.Rate.Seconds(int64(ahead)))
	// Nobody is late before the first realtic.
	n.progressAt = n.awake + max(0, -n.realtic)
	for seat := range n.peers {
		n.peers[seat].heardAt = n.progressAt
	}
}

func (n *node) sendHello(wish int) {
	n.seq++
	h := hello{nonce: n.lobby.nonce, seq: n.seq, wish: wish, sentAt: n.tick, settings: n.Settings}
	n.transmit(n.lobby.host, h.append(n.envelope.begin(kindHello, n.game)))
}

// withdraw frees a guest's place at once. If it is lost, the place expires.
func (n *node) withdraw() {
	if !n.hosting() && n.game != 0 {
		n.sendHello(wishToGo)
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
	case h.wish == wishToGo:
		if known >= 0 && !n.started() {
			l.guests = slices.Delete(l.guests, known, known+1)
		}
		n.status.Packets.Accepted++
		return
	case h.settings != n.Settings:
		w.verdict = verdictSettings
	case known >= 0:
		g := &l.guests[known]
		g.seq, g.addr, g.heardAt = h.seq, from, n.awake
		if n.started() {
			w.verdict, w.seat, w.start = verdictStart, g.player-1, n.status.StartTick
			for seat := range n.peers {
				w.addrs[seat] = n.peers[seat].addr
			}
		}
	case 1+len(l.guests) == n.Players:
		w.verdict = verdictFull
	case n.taken(h.wish):
		w.verdict = verdictTaken
	case game == n.game:
		l.guests = append(l.guests, guest{nonce: h.nonce, seq: h.seq, addr: from, player: h.wish, heardAt: n.awake})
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
		n.abort(fmt.Errorf("%w: there already is a player %d", ErrRefused, n.lobby.wish))
	case verdictStart:
		w.addrs[0] = n.lobby.host
		for seat := range n.peers {
			addr := w.addrs[seat]
			if addr.Addr().IsLoopback() && !n.lobby.host.Addr().IsLoopback() {
				// That player shares the host's machine.
				addr = netip.AddrPortFrom(n.lobby.host.Addr(), addr.Port())
			}
			n.peers[seat].addr = addr
		}
		// If the host answered between our asking and now, the clocks agree as far as we
		// can tell, and the start tick is taken as it stands.
		var ahead steadyclock.Tick
		if w.answeredAt < w.sentAt || w.answeredAt > n.tick {
			ahead = w.answeredAt - (w.sentAt+n.tick)/2
		}
		n.start(w.seat, w.start, ahead)
	}
}

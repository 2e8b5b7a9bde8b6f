package lockstep

import (
	"math"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A node is one player's side of the protocol. It owns no socket and no clock: packets
// come in through receive and go out through send, and time passes in advance.
type node struct {
	Settings
	world World
	input Input
	// send must be done with the packet when it returns.
	send     func(to netip.AddrPort, packet []byte)
	envelope *envelope

	// status holds the phase and the counts, and is always up to date.
	status Status
	err    error

	game  uint64 // Random, and chosen by the host; it tells one run from the next.
	self  int    // Our own player index.
	seq   int64  // Numbers the packets that we send.
	lobby lobby

	tick   steadyclock.Tick
	ticked bool
	// uptime counts realtics for timeouts. It leaves out most of any time for which this process
	// was stopped, so that the others do not time out because of our own stall.
	uptime int64
	waits  waits

	streams []stream
	peers   []peer
	members
	pace

	sums     []uint64 // Our own checksums, a ring of Lead + 1.
	commands [][]byte
	stopAt   int64 // The first gametic that we will not run.
	// progressAt is when the last gametic ran or the last stage of leaving began.
	progressAt int64
	// signingOff says that we need nothing more from anyone, and are waiting for the others to remove us.
	signingOff bool
}

// waits holds the protocol's time limits, in realtics. After relay, others forward a silent player's entries.
type waits struct {
	relay, second, timeout int64
}

// newNode returns a host if join is the zero address. The nonce must be random and not 0.
func newNode(s Settings, key []byte, nonce uint64, join netip.AddrPort, wanted int) *node {
	n := &node{
		Settings: s,
		envelope: newEnvelope(key),
		lobby:    lobby{nonce: nonce, host: join, wanted: wanted},
		waits: waits{
			relay:   max(2, s.tics(150*time.Millisecond)),
			second:  max(minTimeoutTics, s.tics(time.Second)),
			timeout: s.tics(s.Timeout),
		},
		peers:    make([]peer, s.Players),
		sums:     make([]uint64, s.Lead+1),
		commands: make([][]byte, s.Players),
		stopAt:   math.MaxInt64,
	}
	for range s.Players {
		n.streams = append(n.streams, newStream(s))
	}
	if n.hosting() {
		n.game, n.status.Player, n.status.Joined = nonce, 1, 1
		n.lobby.guests = make([]guest, 0, s.Players-1)
	}
	return n
}

// observe tells the node the time, and returns how many realtics have passed. It comes
// before receive and advance.
func (n *node) observe(tick steadyclock.Tick) (elapsed int64) {
	elapsed = max(0, int64(tick-n.tick))
	if !n.ticked {
		elapsed = 1
	}
	n.tick, n.ticked = tick, true
	n.uptime += min(elapsed, n.waits.timeout/minTimeoutTics)
	if n.started() {
		n.realtic += elapsed
	}
	return elapsed
}

func (n *node) receive(from netip.AddrPort, packet []byte) {
	kind, game, body, ok := n.envelope.open(packet)
	switch {
	case n.status.Phase == Over:
	case !ok:
		n.status.Packets.Foreign++
	case kind == kindHello && n.hosting():
		n.receiveHello(from, game, &body)
	case kind == kindWelcome && !n.hosting():
		n.receiveWelcome(game, &body)
	case kind < kindHello || kind > kindTics:
		n.status.Packets.Malformed++
	case kind != kindTics || game != n.game:
		n.status.Packets.Foreign++
	case n.started(): // Tics that arrive before our welcome are ignored; the sender repeats them.
		n.receiveTics(from, &body)
	}
}

// advance does all that is due. It sends only if a realtic has passed, so calling it
// faster than the rate adds no traffic.
func (n *node) advance(elapsed int64) {
	if n.status.Phase == Over {
		return
	}
	if !n.started() {
		if elapsed > 0 {
			n.runLobby()
		}
		if !n.started() {
			return
		}
	}
	n.checkTimeouts()
	n.run() // Running gametics first makes room for new commands within the lead.
	n.makeCommands()
	n.advanceLeaving()
	if elapsed > 0 {
		n.sendTics()
	}
	n.run()
	if n.signingOff && (n.released() || n.uptime-n.progressAt > n.waits.second) {
		n.status.Phase = Over
	}
}

// leave ends our part after the gametics already run.
func (n *node) leave() {
	n.stopAt = min(n.stopAt, n.status.Gametics)
	if !n.started() && n.status.Phase != Over {
		n.withdraw()
		n.status.Phase = Over
	}
}

// advanceLeaving takes a player who has run its last gametic through the stages of leaving.
func (n *node) advanceLeaving() {
	if n.signingOff || n.status.Phase == Over || n.status.Gametics < n.stopAt {
		return
	}
	if n.status.Phase != Leaving {
		n.status.Phase, n.status.Waiting, n.progressAt = Leaving, 0, n.uptime
		// Our last checksums travel in the entries that follow.
		for n.room() > 0 {
			n.makeEntry()
		}
		n.verify()
	}
	// The wait must outlast the dropping of a player who has just vanished.
	if n.status.Verified == n.status.Gametics || n.uptime-n.progressAt > n.waits.timeout+n.waits.second {
		n.fail(nil)
	}
}

// fail stops the game, but keeps sending until the others know. The first error is kept.
func (n *node) fail(err error) {
	if n.err == nil {
		n.err = err
	}
	if !n.signingOff && n.status.Phase != Over {
		n.status.Phase, n.status.Waiting, n.signingOff, n.progressAt = Leaving, 0, true, n.uptime
	}
}

// abort stops the game when there is nobody to tell.
func (n *node) abort(err error) {
	if !n.signingOff {
		n.err = err
	}
	n.status.Phase, n.status.Waiting = Over, 0
}

func (n *node) transmit(to netip.AddrPort, packet []byte) {
	n.status.Packets.Sent++
	n.send(to, n.envelope.seal(packet))
}

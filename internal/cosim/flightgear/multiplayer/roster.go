package multiplayer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/cosim/flightgear/multiplayer/geo"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/mpclock/wire"
	"github.com/fgtime/fgtime/steadyclock"
)

// peerTimeout is how long a peer stays valid without a packet, as in FlightGear.
const peerTimeout = 10 * time.Second

var errFull = errors.New("there are already max-peers aircraft")

// A peer is another aircraft.
type peer struct {
	key string // The callsign as sent.
	summary
	clock mpclock.Peer
	track track
	heard steadyclock.Instant
}

// A summary is the part of a peer that is published unchanged.
type summary struct {
	callsign, model                         string // Safe to show.
	packets, reordered, discarded, restarts int64
}

func (p *peer) valid(now steadyclock.Instant) bool {
	return len(p.track) > 0 && now.Sub(p.heard) < peerTimeout
}

// A roster gives each aircraft an index, which it keeps until it has fallen
// silent and another needs it.
type roster struct {
	limit int
	peers []*peer
	index map[string]int
}

// observe takes a packet and returns its sender's index.
func (r *roster) observe(packet wire.Packet, arrival steadyclock.Instant) (int, error) {
	m := motion{
		position: packet.Position, orientation: geo.About(packet.Orientation),
		velocity: packet.Velocity, spin: packet.Spin,
	}
	switch {
	case packet.Callsign == "":
		return 0, errors.New("a position has no callsign")
	case !m.possible():
		return 0, fmt.Errorf("%q has an impossible position or velocity", packet.Callsign)
	}
	i, known := r.index[packet.Callsign]
	var p *peer
	if known {
		p = r.peers[i]
	} else {
		p = &peer{key: packet.Callsign, summary: summary{callsign: sanitize(packet.Callsign, "")}}
	}
	if !p.valid(arrival) {
		p.clock = mpclock.Peer{}
	}

	var verdict mpclock.Verdict
	m.time, verdict = p.clock.Observe(packet.Time, arrival)
	switch verdict {
	case mpclock.Discard:
		if !known {
			return 0, fmt.Errorf("%q has the impossible time %g", packet.Callsign, packet.Time)
		}
		p.discarded++
		return i, nil
	case mpclock.Reordered:
		p.reordered++
	case mpclock.Restart:
		p.track = p.track[:0]
		p.restarts += min(p.packets, 1) // The first packet is not a restart.
	}
	p.track, p.heard = p.track.with(m), arrival
	p.packets++
	p.model = sanitize(packet.Model, "./ ")
	if known {
		return i, nil
	}
	return r.admit(p)
}

func (r *roster) admit(p *peer) (int, error) {
	if r.index == nil {
		r.index = make(map[string]int)
	}
	for i, old := range r.peers {
		if !old.valid(p.heard) {
			delete(r.index, old.key)
			r.peers[i], r.index[p.key] = p, i
			return i, nil
		}
	}
	if len(r.peers) >= r.limit {
		return 0, errFull
	}
	r.index[p.key], r.peers = len(r.peers), append(r.peers, p)
	return len(r.peers) - 1, nil
}

// sanitize replaces every byte but letters, digits, '-', '_' and those allowed with
// '_', so that a stranger's text is inert in logs, pages, CSV and telnet.
func sanitize(s, allowed string) string {
	b := []byte(s)
	for i, c := range b {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (c < '0' || c > '9') && c != '-' && strings.IndexByte(allowed, c) < 0 {
			b[i] = '_'
		}
	}
	return string(b)
}

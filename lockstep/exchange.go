package lockstep

import (
	"encoding/binary"
	"net/netip"
)

// A report heads every packet of tics. It states all that its sender knows, so only
// the newest matters and none needs to be resent.
type report struct {
	seq      int64
	farewell bool
	// quiet players have been silent for a moment, and lost ones for the timeout.
	quiet, lost        Set
	out, left, settled Set
	// have counts the sender's entries of each player, and so acknowledges ours.
	have [MaxPlayers]int64
}

// A peer is what we know of another player.
type peer struct {
	report
	addr      netip.AddrPort
	heardAt   int64
	advantage int64
	// notices is how many more times to tell the peer that it is out.
	notices int
}

// A run's header is the seat, the first gametic and the count.
const maxRunHeader = 1 + binary.MaxVarintLen64 + 1

// sendTics sends each peer all the entries that it has not acknowledged. A lost packet
// thus costs one realtic and no round trip.
func (n *node) sendTics() {
	quiet, lost := n.silent(n.patience.relay), n.silent(n.patience.timeout)
	for to := range (everyone(n.Players) &^ only(n.seat)).seats() {
		p := &n.peers[to]
		if n.out.holds(to) {
			if p.notices > 0 {
				p.notices--
				n.transmit(p.addr, n.beginTics(to, quiet, lost))
			}
			continue
		}
		packet := n.beginTics(to, quiet, lost)
		// We also pass on the entries of players whom the peer cannot hear.
		for seat := range ((only(n.seat) | n.out | p.quiet) &^ only(to)).seats() {
			s := &n.streams[seat]
			// The peer's own entries prove what it has, should its reports not reach us.
			next := max(p.have[seat], n.streams[to].have-int64(n.Lead), s.oldest())
			for next < s.have {
				count := min(s.have-next, int64(maxPacket-tagSize-maxRunHeader-len(packet))/s.size)
				if count <= 0 {
					n.transmit(p.addr, packet)
					packet = n.beginTics(to, quiet, lost)
					continue
				}
				packet = append(binary.AppendUvarint(append(packet, byte(seat)), uint64(next)), byte(count))
				for end := next + count; next < end; next++ {
					packet = append(packet, s.at(next)...)
				}
			}
		}
		n.transmit(p.addr, packet)
	}
}

func (n *node) beginTics(to int, quiet, lost Set) []byte {
	var flags byte
	if n.farewell {
		flags = 1
	}
	n.seq++
	b := append(n.envelope.begin(kindTics, n.game), byte(n.seat), byte(to))
	b = binary.AppendUvarint(b, uint64(n.seq))
	b = append(b, flags, byte(quiet), byte(lost), byte(n.out), byte(n.left), byte(n.settled))
	for seat := range n.streams {
		b = binary.AppendUvarint(b, uint64(n.streams[seat].have))
	}
	return b
}

func (n *node) readReport(c *cursor) (from int, r report) {
	from, to := int(c.byte()), int(c.byte())
	r.seq = c.count()
	flags := c.byte()
	r.farewell = flags == 1
	r.quiet, r.lost = Set(c.byte()), Set(c.byte())
	r.out, r.left, r.settled = Set(c.byte()), Set(c.byte()), Set(c.byte())
	for seat := range n.Players {
		r.have[seat] = c.count()
	}
	if from >= n.Players || from == to || to != n.seat || flags > 1 || r.out.holds(from) ||
		(r.quiet|r.lost|r.out)&^everyone(n.Players) != 0 || (r.left|r.settled)&^r.out != 0 {
		c.bad = true
	}
	return from, r
}

func (n *node) readRun(c *cursor) (seat int, first int64, entries []byte) {
	seat, first = int(c.byte()), c.count()
	entries = c.take(int(c.byte()) * (n.CommandSize + entryOverhead))
	if seat >= n.Players || seat == n.seat {
		c.bad = true
	}
	return seat, first, entries
}

func (n *node) receiveTics(addr netip.AddrPort, c *cursor) {
	from, r := n.readReport(c)
	// Nothing of a packet is used unless all of it is well formed.
	check := *c
	for !check.bad && len(check.rest) > 0 {
		n.readRun(&check)
	}
	if check.bad {
		n.status.Packets.Malformed++
		return
	}
	p := &n.peers[from]
	fresh := r.seq > p.seq
	if n.out.holds(from) {
		n.status.Packets.Stale++
		// Two who have put each other out must not tell each other so for ever.
		if fresh && !r.out.holds(n.seat) {
			p.seq, p.notices = r.seq, max(1, p.notices)
		}
		return
	}
	if r.out.holds(n.seat) {
		n.status.Packets.Accepted++
		if n.releasedBy |= only(from); !n.farewell {
			n.abort(ErrDropped)
		}
		return
	}
	for len(c.rest) > 0 {
		if seat, first, entries := n.readRun(c); !n.settled.holds(seat) {
			n.streams[seat].absorb(first, entries, n.status.Gametics+2*int64(n.Lead))
		}
	}
	if !fresh {
		n.status.Packets.Stale++
		return
	}
	n.status.Packets.Accepted++
	p.report, p.addr, p.heardAt, p.advantage = r, addr, n.awake, n.advantage(from, &r)
	n.adopt(from, &r)
}

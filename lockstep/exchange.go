package lockstep

import (
	"encoding/binary"
	"net/netip"
)

// A report is the header of every packet of tics. It states all that its sender knows, so only
// the newest matters and none needs to be resent.
type report struct {
	seq        int64
	signingOff bool
	// quiet players have been silent for a moment, and lost ones for the timeout.
	quiet, lost            Set
	removed, left, settled Set
	// have counts the sender's entries of each player, and so acknowledges ours.
	have [MaxPlayers]int64
}

// A peer is what we know of another player.
type peer struct {
	report
	addr      netip.AddrPort
	heardAt   int64
	advantage int64
	// notices is how many more times to tell the peer that it has been removed.
	notices int
}

// A run's header is the player index, the first gametic and the count.
const maxRunHeader = 1 + binary.MaxVarintLen64 + 1

// sendTics sends each peer all the entries that it has not acknowledged. A lost packet
// thus costs one realtic and no round trip.
func (n *node) sendTics() {
	quiet, lost := n.silent(n.waits.relay), n.silent(n.waits.timeout)
	for to := range (everyone(n.Players) &^ only(n.self)).indexes() {
		p := &n.peers[to]
		if n.removed.holds(to) {
			if p.notices > 0 {
				p.notices--
				n.transmit(p.addr, n.beginTics(to, quiet, lost))
			}
			continue
		}
		packet := n.beginTics(to, quiet, lost)
		// We also pass on the entries of players whom the peer cannot hear.
		for index := range ((only(n.self) | n.removed | p.quiet) &^ only(to)).indexes() {
			s := &n.streams[index]
			// A peer makes entries at most a lead beyond the gametics that it has run. So the count of
			// its entries, even if others forwarded them, shows which of these it must already have.
			next := max(p.have[index], n.streams[to].have-int64(n.Lead), s.oldest())
			for next < s.have {
				count := min(s.have-next, int64(maxPacket-tagSize-maxRunHeader-len(packet))/s.size)
				if count <= 0 {
					n.transmit(p.addr, packet)
					packet = n.beginTics(to, quiet, lost)
					continue
				}
				packet = append(binary.AppendUvarint(append(packet, byte(index)), uint64(next)), byte(count))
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
	if n.signingOff {
		flags = 1
	}
	n.seq++
	b := append(n.envelope.begin(kindTics, n.game), byte(n.self), byte(to))
	b = binary.AppendUvarint(b, uint64(n.seq))
	b = append(b, flags, byte(quiet), byte(lost), byte(n.removed), byte(n.left), byte(n.settled))
	for index := range n.streams {
		b = binary.AppendUvarint(b, uint64(n.streams[index].have))
	}
	return b
}

func (n *node) readReport(c *cursor) (from int, r report) {
	from, to := int(c.byte()), int(c.byte())
	r.seq = c.count()
	flags := c.byte()
	r.signingOff = flags == 1
	r.quiet, r.lost = Set(c.byte()), Set(c.byte())
	r.removed, r.left, r.settled = Set(c.byte()), Set(c.byte()), Set(c.byte())
	for index := range n.Players {
		r.have[index] = c.count()
	}
	if from >= n.Players || from == to || to != n.self || flags > 1 || r.removed.holds(from) ||
		(r.quiet|r.lost|r.removed)&^everyone(n.Players) != 0 || (r.left|r.settled)&^r.removed != 0 {
		c.bad = true
	}
	return from, r
}

func (n *node) readRun(c *cursor) (index int, first int64, entries []byte) {
	index, first = int(c.byte()), c.count()
	entries = c.take(int(c.byte()) * (n.CommandSize + entryOverhead))
	if index >= n.Players || index == n.self {
		c.bad = true
	}
	return index, first, entries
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
	if n.removed.holds(from) {
		n.status.Packets.Stale++
		// Send no notice to a peer that has removed us too, or the two would answer each other for ever.
		if fresh && !r.removed.holds(n.self) {
			p.seq, p.notices = r.seq, max(1, p.notices)
		}
		return
	}
	if r.removed.holds(n.self) {
		n.status.Packets.Accepted++
		n.releasedBy |= only(from)
		if !n.signingOff {
			n.abort(ErrDropped)
		}
		return
	}
	for len(c.rest) > 0 {
		if index, first, entries := n.readRun(c); !n.settled.holds(index) {
			n.streams[index].merge(first, entries, n.status.Gametics+2*int64(n.Lead))
		}
	}
	if !fresh {
		n.status.Packets.Stale++
		return
	}
	n.status.Packets.Accepted++
	p.report, p.addr, p.heardAt, p.advantage = r, addr, n.uptime, n.advantage(from, &r)
	n.mergeReport(from, &r)
}

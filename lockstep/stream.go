package lockstep

import "encoding/binary"

// An entry is what one player says about one gametic: a byte that is 1 while the
// player is present, the command, and the player's checksum of the gametic that lies
// Lead earlier. A player is never more than Lead ahead, so it knows that checksum.
type entry []byte

const entryOverhead = 1 + 8

func (e entry) present() bool { return e[0] != 0 }

func (e entry) command() []byte { return e[1 : len(e)-8 : len(e)-8] }

func (e entry) checksum() uint64 { return binary.BigEndian.Uint64(e[len(e)-8:]) }

func (e entry) setChecksum(sum uint64) { binary.BigEndian.PutUint64(e[len(e)-8:], sum) }

// A stream holds the latest of one player's entries. Entries never change once made,
// so it does not matter who delivers one, or how often.
type stream struct {
	// have counts the entries received, which have no gaps.
	have     int64
	capacity int64
	size     int64
	ring     []byte
}

func newStream(s Settings) stream {
	// No player is more than two leads ahead of our gametic, and none needs entries more than one lead behind it.
	capacity, size := int64(3*s.Lead), int64(s.CommandSize+entryOverhead)
	return stream{capacity: capacity, size: size, ring: make([]byte, capacity*size)}
}

func (s *stream) at(gametic int64) entry {
	start := gametic % s.capacity * s.size
	return s.ring[start : start+s.size]
}

func (s *stream) oldest() int64 { return max(0, s.have-s.capacity) }

// grow adds a zeroed entry.
func (s *stream) grow() entry {
	e := s.at(s.have)
	clear(e)
	s.have++
	return e
}

// merge takes what is new in a run of entries, up to but not including gametic limit.
// A run beyond a gap is of no use; its sender will repeat it.
func (s *stream) merge(first int64, run []byte, limit int64) {
	end := min(limit, first+int64(len(run))/s.size)
	for first <= s.have && s.have < end {
		from := run[(s.have-first)*s.size:]
		copy(s.grow(), from)
	}
}

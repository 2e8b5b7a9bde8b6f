package ntp

import (
	"encoding/binary"
	"math"
	"net/netip"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
)

// The fields of an NTP header, by offset (RFC 5905).
const (
	atStratum    = 1
	atPoll       = 2
	atPrecision  = 3
	atDispersion = 8
	atSource     = 12
	atReference  = 16
	atOrigin     = 24
	atReceive    = 32
	atTransmit   = 40
	headerSize   = 48

	modeClient, modeServer = 3, 4
	leapUnsynchronised     = 3 << 6
	microsecondPrecision   = 256 - 20
	maxStratum             = 15
	// LocalStratum is the custom for a clock that follows nothing better.
	LocalStratum = 10
)

// Quality is what a server says of its own clock. Stratum 0 is unsynchronised.
type Quality struct {
	Stratum  int
	Distance time.Duration
}

// QualityOf returns what a clock in that state should tell its clients.
func QualityOf(status servo.Status) Quality {
	switch {
	case status.State == servo.Free:
		return Quality{Stratum: LocalStratum}
	case status.State == servo.Acquiring || status.State == servo.TooFar:
		return Quality{}
	case status.Stratum == 0: // It follows the system clock.
		return Quality{LocalStratum, status.ErrorBound}
	}
	return Quality{min(status.Stratum+1, maxStratum), status.ErrorBound}
}

// A Server answers NTP requests from a steady clock. A reply is never longer than
// its request. One goroutine at a time may use a Server.
type Server struct {
	Clock   *steadyclock.Clock
	Quality func() Quality
	// Seal, if set, must be on every request, and goes on every reply.
	Seal *Seal
	// Limit, if set, limits the rate of replies.
	Limit *Limiter

	buffer [headerSize + sealSize]byte
}

// IsRequest reports whether a datagram looks like an NTP client's request.
func IsRequest(packet []byte) bool {
	if len(packet) < headerSize {
		return false
	}
	version := packet[0] >> 3 & 7
	return packet[0]&7 == modeClient && version >= 1 && version <= 4
}

// Answer replies to a datagram, and reports whether it did.
func (s *Server) Answer(d netio.Datagram) bool {
	now := s.Clock.Read()
	if now.Steady.Sub(d.Arrived) > replyTimeout {
		return false // The client has given up.
	}
	reply := s.reply(d.Bytes, d.From.Addr(), d.Arrived, now.Mono)
	return reply != nil && d.Reply(reply) == nil
}

// reply returns nil for none. Its bytes are valid until the next call.
func (s *Server) reply(request []byte, from netip.Addr, arrived steadyclock.Instant, now steadyclock.Mono) []byte {
	if !IsRequest(request) || s.Seal != nil && !s.Seal.verify(request) {
		return nil
	}
	admitted := s.Limit.take(from, now)
	if admitted == ignored {
		return nil
	}
	reply := s.buffer[:headerSize]
	clear(reply)
	reply[0] = request[0]&(7<<3) | modeServer
	reply[atPoll], reply[atPrecision] = request[atPoll], microsecondPrecision
	copy(reply[atOrigin:], request[atTransmit:headerSize])
	switch quality := s.Quality(); {
	case admitted == warned:
		reply[0] |= leapUnsynchronised
		copy(reply[atSource:], "RATE")
	case quality.Stratum == 0:
		reply[0] |= leapUnsynchronised
	default:
		reply[atStratum] = byte(quality.Stratum)
		dispersion := math.Ceil(quality.Distance.Seconds() * (1 << 16))
		binary.BigEndian.PutUint32(reply[atDispersion:], uint32(min(dispersion, math.MaxUint32)))
		copy(reply[atSource:], []byte{127, 127, 1, 1}) // By custom, a local clock.
		putStamp(reply[atReference:], arrived.Add(-time.Second))
	}
	putStamp(reply[atReceive:], arrived)
	putStamp(reply[atTransmit:], max(arrived, s.Clock.Now()))
	if s.Seal != nil {
		reply = s.Seal.append(reply, reply)
	}
	return reply
}

// putStamp writes seconds since 1900 in fixed point. They wrap in 2036, by design.
func putStamp(field []byte, t steadyclock.Instant) {
	const from1900To1970 = 2_208_988_800
	calendar := t.Time()
	fraction := (uint64(calendar.Nanosecond())<<32 + 5e8) / 1e9
	binary.BigEndian.PutUint64(field, uint64(calendar.Unix()+from1900To1970)<<32|fraction)
}

package ntp

import (
	"cmp"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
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
	leapInsert, leapDelete = 1 << 6, 2 << 6
	leapUnsynchronised     = 3 << 6
	// localID is the custom for the reference ID of a clock that follows no server: 127.127.1.1.
	localID    = 0x7f7f0101
	maxStratum = 15
	// LocalStratum is the custom for a clock that follows nothing better.
	LocalStratum = 10
)

// Quality is what a server says of its own clock. Stratum 0 is unsynchronised.
type Quality struct {
	Stratum     int
	Distance    time.Duration
	ReferenceID uint32 // 0 if it follows no server
	Leap        servo.Leap
}

// QualityOf returns what a clock in that state should tell its clients.
func QualityOf(status servo.Status) Quality {
	switch {
	case status.State == servo.Free:
		return Quality{Stratum: LocalStratum}
	case status.State == servo.Acquiring || status.State == servo.TooFar || status.Stratum >= maxStratum:
		// In a loop of servers the strata count up, until this breaks the loop.
		return Quality{}
	case status.Stratum == 0: // It follows the system clock.
		return Quality{Stratum: LocalStratum, Distance: status.ErrorBound, Leap: status.Leap}
	}
	return Quality{status.Stratum + 1, status.ErrorBound, status.ReferenceID, status.Leap}
}

// MemberQualityOf is [QualityOf] for the other members of a group, who must follow in any state.
func MemberQualityOf(status servo.Status) Quality {
	return Quality{Stratum: cmp.Or(QualityOf(status).Stratum, LocalStratum), Leap: status.Leap}
}

// A Server answers NTP requests from a steady clock. A reply is never longer than
// its request. One goroutine at a time may use a Server.
type Server struct {
	Clock   *steadyclock.Clock
	Quality func() Quality
	// Seal, if set, must be on every request, and goes on every reply. Such a
	// Server is a group's: it serves steady time as it is, where others serve UTC.
	Seal *Seal
	// Limit, if set, limits the rate of replies.
	Limit *Limiter

	precision int8 // 0 until it is measured
	buffer    [headerSize + sealSize]byte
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
	if reply == nil {
		return false
	}
	if !isTwoStep(reply) {
		return d.Reply(reply) == nil
	}
	left, err := d.ReplyStamped(reply)
	if err != nil {
		return false
	}
	followUp := reply[:headerSize]
	binary.BigEndian.PutUint32(followUp[atSource:], localID)
	putStamp(followUp[atTransmit:], max(d.Arrived, left))
	_ = d.Reply(s.Seal.append(followUp, followUp)) // Without it the client uses the reply as it is.
	return true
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
	if s.precision == 0 {
		s.precision = measurePrecision(s.Clock)
	}
	reply[atPoll], reply[atPrecision] = request[atPoll], byte(s.precision)
	copy(reply[atOrigin:], request[atTransmit:headerSize])
	quality := s.Quality()
	var smeared servo.Leap
	if s.Seal == nil {
		smeared = quality.Leap
	}
	switch {
	case admitted == warned:
		reply[0] |= leapUnsynchronised
		copy(reply[atSource:], "RATE")
	case quality.Stratum == 0:
		reply[0] |= leapUnsynchronised
	default:
		quality.put(reply, arrived)
		putStamp(reply[atReference:], smeared.UTC(arrived).Add(-time.Second))
		if s.Seal != nil && netio.StampsSends && isTwoStep(request) {
			copy(reply[atSource:], twoStep)
		}
	}
	putStamp(reply[atReceive:], smeared.UTC(arrived))
	putStamp(reply[atTransmit:], max(smeared.UTC(arrived), smeared.UTC(s.Clock.Now())))
	if s.Seal != nil {
		reply = s.Seal.append(reply, reply)
	}
	return reply
}

// put writes a synchronised clock's quality into a reply.
func (q Quality) put(reply []byte, now steadyclock.Instant) {
	switch {
	case now >= q.Leap.At:
	case q.Leap.By > 0:
		reply[0] |= leapInsert
	case q.Leap.By < 0:
		reply[0] |= leapDelete
	}
	reply[atStratum] = byte(q.Stratum)
	dispersion := math.Ceil(q.Distance.Seconds() * (1 << 16))
	binary.BigEndian.PutUint32(reply[atDispersion:], uint32(min(dispersion, math.MaxUint32)))
	binary.BigEndian.PutUint32(reply[atSource:], cmp.Or(q.ReferenceID, localID))
}

// measurePrecision returns the least step seen between readings of a clock, as the
// power of two, in seconds, that is not below it.
func measurePrecision(clock *steadyclock.Clock) int8 {
	const wantedSteps, maxReadings = 8, 1 << 20
	var steps []time.Duration
	last := clock.Read().Base
	for i := 0; i < maxReadings && len(steps) < wantedSteps; i++ {
		now := clock.Read().Base
		if now > last {
			steps = append(steps, now.Sub(last))
		}
		last = now
	}
	if len(steps) == 0 {
		return -29 // A scripted clock stands still, and is exact.
	}
	return int8(min(-1, math.Ceil(math.Log2(slices.Min(steps).Seconds()))))
}

// putStamp writes seconds since 1900 in fixed point. They wrap in 2036, by design.
func putStamp(field []byte, t steadyclock.Instant) {
	const from1900To1970 = 2_208_988_800
	calendar := t.Time()
	fraction := (uint64(calendar.Nanosecond())<<32 + 5e8) / 1e9
	binary.BigEndian.PutUint64(field, uint64(calendar.Unix()+from1900To1970)<<32|fraction)
}

package group

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"strings"
	"time"
	"unicode"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// label starts every gossip packet and stream. It is the format's version.
	label = "fgtime/1"
	// MaxName is the longest name of a member, in bytes.
	MaxName = 64
	// maxMessage leaves room for memberlist's envelope in 1,400 bytes.
	maxMessage = 1320
)

// A message is all that members say to each other beyond membership.
type message struct {
	From Card
	// Age is how long ago the sender's group was founded.
	Age      time.Duration
	Timeline simtime.Timeline // no anchors while the sender is joining
	// Ask wants a message back, with the reports from the Cursor-th on.
	Ask     bool
	Cursor  uint32
	Reports []report
}

// On the wire, big-endian: a wireCard, the name, and in a message a wireHeader,
// the anchors and the reports.
type wireCard struct {
	ID, Lineage                 uint64
	Edition                     uint32
	IP                          [16]byte
	Port                        uint16
	Joined, FrameOffset         time.Duration
	Settled, Preferred, Steered bool
	Willing, Leaving            bool
	NameSize                    uint8
}

type wireHeader struct {
	Age              time.Duration
	RateNum, RateDen uint32
	Cursor           uint32
	Ask              bool
	Anchors, Reports uint8
}

var errMalformed = errors.New("a malformed group message")

// put appends values of fixed size, for which encoding cannot fail.
func put[T any](b []byte, v T) []byte {
	b, _ = binary.Append(b, binary.BigEndian, v)
	return b
}

func take[T any](b []byte, v T) (rest []byte, ok bool) {
	n, err := binary.Decode(b, binary.BigEndian, v)
	return b[n:], err == nil
}

func (c Card) encode() []byte {
	fixed := wireCard{
		c.ID, c.Lineage, c.Edition, c.Address.Addr().As16(), c.Address.Port(),
		c.Joined, c.FrameOffset, c.Settled, c.Preferred, c.Steered, c.Willing, c.Leaving, uint8(len(c.Name)),
	}
	return append(put(nil, fixed), c.Name...)
}

func decodeCard(b []byte) (c Card, rest []byte, err error) {
	var w wireCard
	b, ok := take(b, &w)
	if !ok || w.ID == 0 || int(w.NameSize) > min(len(b), MaxName) || w.FrameOffset.Abs() > time.Second {
		return Card{}, nil, errMalformed
	}
	// The name ends up on terminals.
	name := strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, string(b[:w.NameSize]))
	return Card{
		ID: w.ID, Edition: w.Edition, Name: name, Address: netip.AddrPortFrom(netip.AddrFrom16(w.IP).Unmap(), w.Port),
		Lineage: w.Lineage, Joined: w.Joined, Settled: w.Settled, Preferred: w.Preferred, Steered: w.Steered, FrameOffset: w.FrameOffset,
		Willing: w.Willing, Leaving: w.Leaving,
	}, b[w.NameSize:], nil
}

// room returns how many reports fit in m.
func (m *message) room() int {
	used := binary.Size(wireCard{}) + len(m.From.Name) + binary.Size(wireHeader{}) + len(m.Timeline.Anchors)*binary.Size(simtime.Anchor{})
	return (maxMessage - used) / binary.Size(report{})
}

func (m *message) encode() []byte {
	num, den := m.Timeline.Rate.Fraction()
	b := put(m.From.encode(), wireHeader{m.Age, uint32(num), uint32(den), m.Cursor, m.Ask, uint8(len(m.Timeline.Anchors)), uint8(len(m.Reports))})
	return put(put(b, m.Timeline.Anchors), m.Reports)
}

func decodeMessage(b []byte) (*message, error) {
	from, b, err := decodeCard(b)
	if err != nil {
		return nil, err
	}
	var h wireHeader
	b, headed := take(b, &h)
	m := &message{From: from, Age: h.Age, Ask: h.Ask, Cursor: h.Cursor, Reports: make([]report, h.Reports)}
	m.Timeline.Anchors = make([]simtime.Anchor, h.Anchors)
	b, anchored := take(b, m.Timeline.Anchors)
	b, reported := take(b, m.Reports)
	const century = 100 * 366 * 24 * time.Hour
	if !headed || !anchored || !reported || len(b) > 0 || h.Age < 0 || h.Age > century {
		return nil, errMalformed
	}
	if from.Lineage == 0 {
		m.Timeline = simtime.Timeline{}
		return m, nil
	}
	if m.Timeline.Rate, err = steadyclock.NewRate(int64(h.RateNum), int64(h.RateDen)); err != nil {
		return nil, err
	}
	return m, m.Timeline.Check()
}

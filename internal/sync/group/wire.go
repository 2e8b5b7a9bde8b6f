package group

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"strings"
	"time"
	"unicode"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/sync/servo"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// label starts every gossip packet and stream. It is the format's version.
	label = "fgtime/1"
	// MaxName is the longest name of a member, in bytes.
	MaxName = 64
	// maxDatagram leaves room for memberlist's envelope in 1,400 bytes. A longer message goes by TCP.
	maxDatagram = 1320

	// These keep the usual messages within a datagram.
	maxOldAnchors           = 16
	reportsBesideOldAnchors = 3
	reportsBesideSummary    = 10
	writesInMessage         = 13

	// Values beyond these are refused, as arithmetic would not survive them.
	farTick  = 1 << 50
	farJump  = 200 * 366 * 24 * time.Hour
	oldest   = 100 * 366 * 24 * time.Hour
	topSpeed = int64(1000 * timemanager.RealTime)
)

// A message is all that members say to each other beyond membership.
type message struct {
	From Info
	// Age is how long ago the sender's group was founded. It and Rate are zero while the sender is joining.
	Age  time.Duration
	Rate steadyclock.Rate
	// OldAnchors is the timeline in a group that has a member of the first release.
	OldAnchors []oldAnchor
	// Ask wants a message back, with the reports from the Cursor-th on.
	Ask     bool
	Cursor  uint32
	Reports []report

	// The rest travels in tagged entries, if From.Tagged is set.
	WantsState bool
	News       []simtime.Write
	Digest     *digest
	State      *snapshot
	Label      *runLabel
	Summary    *Summary
}

// untagged returns the part of m that the first release reads.
func (m *message) untagged() *message {
	from := m.From
	from.Tagged = false
	return &message{From: from, Age: m.Age, Rate: m.Rate, Ask: m.Ask, Cursor: m.Cursor, Reports: m.Reports}
}

// These types are version 1 of the format, and never change. A message is, big-endian:
// a wireInfo, the name, a wireHeader, the old anchors, the reports and any tagged entries.
// Memberlist's metadata is a wireInfo, the name and any tagged entries.
type (
	wireInfo struct {
		ID, Group                   uint64
		Edition                     uint32
		IP                          [16]byte
		Port                        uint16
		Joined, FrameOffset         time.Duration
		Settled, Preferred, Steered bool
		Willing, Leaving            bool
		NameSize                    uint8
	}
	wireHeader struct {
		Age              time.Duration
		RateNum, RateDen uint32
		Cursor           uint32
		Ask              bool
		Anchors, Reports uint8
	}
	oldAnchor struct {
		Tick                     int64
		Count                    uint32
		Author                   uint64
		Cause                    uint8
		Steps, Billionths, Speed int64
		Paused                   bool
		Stepped                  int64
		Jumped                   time.Duration
	}
	wireReport struct {
		ID                            uint64
		State                         uint8
		Silent                        bool
		Offset, ErrorBound, RoundTrip time.Duration
		LateP50, LateP99              time.Duration
	}
)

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

// printable keeps another member's text from steering a terminal.
func printable(text []byte) string {
	return strings.Map(func(r rune) rune {
		if r == unicode.ReplacementChar || !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, string(text))
}

// clip shortens text to a size in bytes.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-len("...")], "") + "..."
}

func (i Info) appendFixed(b []byte) []byte {
	fixed := wireInfo{
		i.ID, i.Group, i.Edition, i.Address.Addr().As16(), i.Address.Port(),
		i.Joined, i.FrameOffset, i.Settled, i.Preferred, i.Steered, i.Willing, i.Leaving, uint8(len(i.Name)),
	}
	return append(put(b, fixed), i.Name...)
}

func takeInfo(b []byte) (i Info, rest []byte, ok bool) {
	var w wireInfo
	b, ok = take(b, &w)
	if !ok || w.ID == 0 || int(w.NameSize) > min(len(b), MaxName) || w.FrameOffset.Abs() > time.Second {
		return Info{}, nil, false
	}
	return Info{
		ID: w.ID, Edition: w.Edition, Name: printable(b[:w.NameSize]),
		Address: netip.AddrPortFrom(netip.AddrFrom16(w.IP).Unmap(), w.Port),
		Group:   w.Group, Joined: w.Joined, FrameOffset: w.FrameOffset,
		Settled: w.Settled, Preferred: w.Preferred, Steered: w.Steered, Willing: w.Willing, Leaving: w.Leaving,
	}, b[w.NameSize:], true
}

// encode returns memberlist's metadata. The first release ignores what follows the name there.
func (i Info) encode() []byte { return (&message{From: i}).appendEntries(i.appendFixed(nil)) }

func decodeInfo(b []byte) (Info, error) {
	info, b, ok := takeInfo(b)
	m := message{From: info}
	if !ok || !m.takeEntries(b) {
		return Info{}, errMalformed
	}
	return m.From, nil
}

func (m *message) encode() []byte {
	num, den := m.Rate.Fraction()
	b := put(m.From.appendFixed(nil), wireHeader{
		m.Age, uint32(num), uint32(den), m.Cursor, m.Ask, uint8(len(m.OldAnchors)), uint8(len(m.Reports)),
	})
	b = put(b, m.OldAnchors)
	for _, r := range m.Reports {
		h := r.Health
		b = put(b, wireReport{r.ID, uint8(h.State), h.Silent, h.Offset, h.ErrorBound, h.RoundTrip, h.LateP50, h.LateP99})
	}
	return m.appendEntries(b)
}

func decodeMessage(b []byte) (*message, error) {
	from, b, named := takeInfo(b)
	var h wireHeader
	b, headed := take(b, &h)
	m := &message{From: from, Age: h.Age, Ask: h.Ask, Cursor: h.Cursor}
	anchors, reports := make([]oldAnchor, h.Anchors), make([]wireReport, h.Reports)
	b, anchored := take(b, anchors)
	b, reported := take(b, reports)
	if !named || !headed || !anchored || !reported || !m.takeEntries(b) || h.Age < 0 || h.Age > oldest {
		return nil, errMalformed
	}
	for _, w := range reports {
		health := Health{servo.State(w.State), w.Silent, w.Offset, w.ErrorBound, w.RoundTrip, w.LateP50, w.LateP99}
		m.Reports = append(m.Reports, report{w.ID, health})
	}
	if from.Group == 0 {
		return m, nil
	}
	m.OldAnchors = append(m.OldAnchors, anchors...)
	var err error
	m.Rate, err = steadyclock.NewRate(int64(h.RateNum), int64(h.RateDen))
	hasTimeline := m.From.Tagged || len(anchors) > 0
	if hz := m.Rate.Float(); err != nil || hz < 1 || hz > 10_000 || !hasTimeline || !validOldAnchors(anchors) {
		return nil, errMalformed
	}
	return m, nil
}

func validOldAnchors(anchors []oldAnchor) bool {
	for i, a := range anchors {
		ordered := i == 0 || a.Tick >= anchors[i-1].Tick
		if !ordered || !validTick(a.Tick) || !validPosition(a.Steps, a.Billionths) || !validSpeed(a.Speed) ||
			a.Stepped < 0 || a.Stepped > a.Steps || a.Jumped.Abs() > farJump {
			return false
		}
	}
	return len(anchors) <= maxOldAnchors
}

func validTick(tick int64) bool   { return tick >= -farTick && tick <= farTick }
func validSpeed(speed int64) bool { return speed >= 0 && speed <= topSpeed }
func validSteps(steps int64) bool { return steps >= 0 && steps <= simtime.MaxSteps }

func validPosition(steps, billionths int64) bool {
	return validSteps(steps) && billionths >= 0 && billionths < int64(timemanager.RealTime)
}

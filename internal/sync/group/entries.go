package group

import (
	"bytes"
	"encoding/binary"
	"time"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// A tag says what an entry holds. A reader skips a tag that it does not know, so a later
// release can add entries. The layout of a tag's entry never changes.
type tag uint16

const (
	tagInfo       tag = iota + 1 // a wireMoreInfo, then the holder's name
	tagWantsState                // nothing
	tagNews                      // wireWrites
	tagDigest                    // a wireDigest
	tagState                     // a wireBase, its wireLeases, then wireWrites
	tagLabel                     // a wireLabel
	tagSummary                   // the verdict, its reason and the links, as three lines
)

// The parts of a summary are clipped to these sizes, in bytes.
const (
	maxVerdict = 16
	maxReason  = 160
	maxLinks   = 320
)

type (
	entryHeader struct {
		Tag  tag
		Size uint32
	}
	wireMoreInfo struct {
		Running, Adrift  bool
		Jumped, Resynced time.Duration
		Gathered         uint16
	}
	wireCeiling struct {
		Bounded, Holding, Fast bool
		Run, Steps             int64
	}
	wireWrite struct {
		Tick                        int64
		Count                       uint32
		Author                      uint64
		Kind                        uint8
		Paused                      bool
		Speed, Run, Steps, At, Date int64
		Ceiling                     wireCeiling
	}
	wireDigest struct {
		Tick    int64
		History uint64
	}
	wireBase struct {
		Write                                          wireWrite
		History                                        uint64
		Commanded, Run                                 int64
		StartSteps, StartBillionths, Steps, Billionths int64
		Epoch, Speed, ResumeAt, PauseAt                int64
		Paused                                         bool
		Leases                                         uint8
	}
	wireLease struct {
		Ceiling wireCeiling
		Holder  uint64
		Expires int64
	}
	wireLabel struct{ Run, Epoch int64 }
)

func appendEntry(b []byte, t tag, body []byte) []byte {
	return append(put(b, entryHeader{t, uint32(len(body))}), body...)
}

func (m *message) appendEntries(b []byte) []byte {
	from := m.From
	if !from.Tagged {
		return b
	}
	more := put(nil, wireMoreInfo{from.Running, from.Adrift, from.Jumped, from.Resynced, from.Gathered})
	b = appendEntry(b, tagInfo, append(more, from.Holder...))
	if m.WantsState {
		b = appendEntry(b, tagWantsState, nil)
	}
	if len(m.News) > 0 {
		b = appendEntry(b, tagNews, appendWrites(nil, m.News))
	}
	if d := m.Digest; d != nil {
		b = appendEntry(b, tagDigest, put(nil, wireDigest{int64(d.Tick), d.History}))
	}
	if s := m.State; s != nil {
		b = appendEntry(b, tagState, appendWrites(appendBase(nil, &s.Base), s.Writes))
	}
	if l := m.Label; l != nil {
		b = appendEntry(b, tagLabel, put(nil, wireLabel{l.Run, int64(l.Epoch)}))
	}
	if s := m.Summary; s != nil {
		lines := clip(s.Verdict, maxVerdict) + "\n" + clip(s.Reason, maxReason) + "\n" + clip(s.Links, maxLinks)
		b = appendEntry(b, tagSummary, []byte(lines))
	}
	return b
}

// takeEntries reports whether b is nothing, or well-formed entries with the sender's info among them.
func (m *message) takeEntries(b []byte) bool {
	for len(b) > 0 {
		var h entryHeader
		rest, ok := take(b, &h)
		if !ok || uint64(h.Size) > uint64(len(rest)) || !m.takeEntry(h.Tag, rest[:h.Size]) || !m.From.Tagged {
			return false
		}
		b = rest[h.Size:]
	}
	return true
}

func (m *message) takeEntry(t tag, body []byte) (ok bool) {
	switch t {
	case tagInfo:
		var w wireMoreInfo
		holder, ok := take(body, &w)
		from := &m.From
		from.Tagged, from.Running, from.Adrift, from.Jumped, from.Resynced = true, w.Running, w.Adrift, w.Jumped, w.Resynced
		from.Gathered, from.Holder = w.Gathered, printable(holder)
		return ok && len(holder) <= MaxName && w.Jumped.Abs() <= farJump
	case tagWantsState:
		m.WantsState = true
	case tagNews:
		m.News, ok = takeWrites(body)
		return ok
	case tagDigest:
		var w wireDigest
		_, ok = take(body, &w)
		m.Digest = &digest{steadyclock.Tick(w.Tick), w.History}
		return ok
	case tagState:
		base, rest, based := takeBase(body)
		writes, ok := takeWrites(rest)
		m.State = &snapshot{base, writes}
		return based && ok
	case tagLabel:
		var w wireLabel
		_, ok = take(body, &w)
		m.Label = &runLabel{w.Run, steadyclock.Instant(w.Epoch)}
		return ok && validSteps(w.Run)
	case tagSummary:
		lines := bytes.SplitN(body, []byte("\n"), 3)
		if len(lines) < 3 {
			return false
		}
		m.Summary = &Summary{
			clip(printable(lines[0]), maxVerdict), clip(printable(lines[1]), maxReason), clip(printable(lines[2]), maxLinks),
		}
	}
	return true
}

func wireCeilingOf(c simtime.Ceiling) wireCeiling {
	return wireCeiling{c.Bounded, c.Holding, c.Fast, c.Run, c.Steps}
}

func (w wireCeiling) ceiling() simtime.Ceiling {
	return simtime.Ceiling{Bounded: w.Bounded, Holding: w.Holding, Fast: w.Fast, Run: w.Run, Steps: w.Steps}
}

func wireWriteOf(w simtime.Write) wireWrite {
	c := w.Change
	return wireWrite{
		int64(w.ID.Tick), w.ID.Count, w.ID.Author, uint8(c.Kind), c.Paused,
		int64(c.Speed), c.Run, c.Steps, int64(c.Tick), int64(c.Date), wireCeilingOf(c.Ceiling),
	}
}

func (w wireWrite) write() simtime.Write {
	return simtime.Write{
		ID: simtime.ID{Tick: steadyclock.Tick(w.Tick), Count: w.Count, Author: w.Author},
		Change: simtime.Change{
			Kind: simtime.Kind(w.Kind), Paused: w.Paused, Speed: timemanager.Speed(w.Speed), Run: w.Run, Steps: w.Steps,
			Tick: steadyclock.Tick(w.At), Date: steadyclock.Instant(w.Date), Ceiling: w.Ceiling.ceiling(),
		},
	}
}

func (w wireWrite) valid() bool {
	return validTick(w.Tick) && validTick(w.At) && validSpeed(w.Speed) && validSteps(w.Steps) &&
		validSteps(w.Ceiling.Steps)
}

func appendWrites(b []byte, writes []simtime.Write) []byte {
	wire := make([]wireWrite, len(writes))
	for i, w := range writes {
		wire[i] = wireWriteOf(w)
	}
	return put(b, wire)
}

func takeWrites(b []byte) (writes []simtime.Write, ok bool) {
	wire := make([]wireWrite, min(len(b)/binary.Size(wireWrite{}), simtime.MaxAnchors))
	rest, ok := take(b, wire)
	for _, w := range wire {
		ok = ok && w.valid()
		writes = append(writes, w.write())
	}
	return writes, ok && len(rest) == 0
}

func appendBase(b []byte, a *simtime.Anchor) []byte {
	b = put(b, wireBase{
		wireWriteOf(a.Write), a.History, int64(a.Commanded), a.Run,
		a.Start.Steps, a.Start.Billionths, a.At.Steps, a.At.Billionths,
		int64(a.Epoch), int64(a.Speed), int64(a.ResumeAt), a.PauseAt, a.Paused, uint8(len(a.Leases)),
	})
	for _, lease := range a.Leases {
		b = put(b, wireLease{wireCeilingOf(lease.Ceiling), lease.Holder, int64(lease.Expires)})
	}
	return b
}

func takeBase(b []byte) (base simtime.Anchor, rest []byte, ok bool) {
	var w wireBase
	b, ok = take(b, &w)
	leases := make([]wireLease, w.Leases)
	b, leased := take(b, leases)
	base = simtime.Anchor{Write: w.Write.write(), History: w.History, Commanded: steadyclock.Tick(w.Commanded)}
	base.State = simtime.State{
		Tick: base.ID.Tick, Run: w.Run, Epoch: steadyclock.Instant(w.Epoch), Speed: timemanager.Speed(w.Speed),
		Paused:   w.Paused,
		Start:    timemanager.Position{Steps: w.StartSteps, Billionths: w.StartBillionths},
		At:       timemanager.Position{Steps: w.Steps, Billionths: w.Billionths},
		ResumeAt: steadyclock.Tick(w.ResumeAt), PauseAt: w.PauseAt,
	}
	for _, l := range leases {
		ok = ok && validSteps(l.Ceiling.Steps) && validTick(l.Expires)
		lease := simtime.Lease{Ceiling: l.Ceiling.ceiling(), Holder: l.Holder, Expires: steadyclock.Tick(l.Expires)}
		base.Leases = append(base.Leases, lease)
	}
	return base, b, ok && leased && len(leases) <= simtime.MaxLeases && w.Write.valid() && validSteps(w.Run) &&
		validPosition(w.StartSteps, w.StartBillionths) && validPosition(w.Steps, w.Billionths) &&
		validSpeed(w.Speed) && validTick(w.ResumeAt) && validSteps(w.PauseAt)
}

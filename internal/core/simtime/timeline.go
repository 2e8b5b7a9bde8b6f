package simtime

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// A timeline forgets an anchor once there are this many newer ones and it has been
	// replaced for this long. Until then, a write that arrives late still finds its place.
	keptAnchors = 256
	keptFor     = 5 * time.Second
	// MaxAnchors bounds a timeline's memory.
	MaxAnchors = 4096
)

// An ID names a write, and orders it among all others.
type ID struct {
	// Tick is when the write takes effect, on a clock that has made no resync.
	Tick steadyclock.Tick
	// Count puts a write after those of the same tick that its author knew.
	Count  uint32
	Author uint64
}

// Compare returns -1, 0 or +1 as id is before, equal to or after other.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Tick, other.Tick), cmp.Compare(id.Count, other.Count),
		cmp.Compare(id.Author, other.Author))
}

// A Write is a change with its identity. However often it arrives, it counts once.
type Write struct {
	ID     ID
	Change Change
}

// An Anchor is the state that a write leads to.
type Anchor struct {
	Write
	State
	// History is a hash of the IDs of all writes up to this one. Two members that have
	// the same History at a tick have the same sim time there.
	History uint64
	// Commanded is the tick of the latest write that a user made, or 0.
	Commanded steadyclock.Tick
}

// NewAnchor returns an anchor whose earlier writes are not known.
func NewAnchor(w Write, s State) Anchor { return Anchor{Write: w, State: s, History: hash(0, w.ID)} }

func (a *Anchor) next(w Write, rate steadyclock.Rate) Anchor {
	state := a.Advance(w.ID.Tick).Apply(w.Change, w.ID.Author, rate)
	next := Anchor{w, state, hash(a.History, w.ID), w.ID.Tick}
	if kind := w.Change.Kind; kind == SetLease || kind == Raise {
		next.Commanded = a.Commanded
	}
	return next
}

func hash(history uint64, id ID) uint64 {
	const odd = 0x9e3779b97f4a7c15
	for _, word := range [...]uint64{uint64(id.Tick), uint64(id.Count), id.Author} {
		history = (history ^ word) * odd
		history ^= history >> 32
	}
	return history
}

// A Timeline is a group's sim time as a function of the tick. Its methods return new
// timelines and leave the old one as it was, so goroutines can share it.
type Timeline struct {
	Rate steadyclock.Rate
	// Anchors is in the order of IDs, and is not empty. The first is the base, which all later
	// ones are computed from. A write that belongs before it comes too late.
	Anchors []Anchor
}

// Last returns the newest anchor, which may not have taken effect yet.
func (t Timeline) Last() *Anchor { return &t.Anchors[len(t.Anchors)-1] }

// Ticks returns the whole ticks in d.
func (t Timeline) Ticks(d time.Duration) steadyclock.Tick {
	return steadyclock.Grid{Rate: t.Rate}.TickAt(steadyclock.Instant(d))
}

// Index returns the anchor in force at a tick, or the oldest if none was yet.
func (t Timeline) Index(tick steadyclock.Tick) int {
	return max(0, sort.Search(len(t.Anchors), func(i int) bool { return t.Anchors[i].ID.Tick > tick })-1)
}

// At returns the state at a tick.
func (t Timeline) At(tick steadyclock.Tick) State { return t.Anchors[t.Index(tick)].Advance(tick) }

// Find returns where the anchor of a write is, or would be.
func (t Timeline) Find(id ID) (index int, found bool) {
	return sort.Find(len(t.Anchors), func(i int) int { return id.Compare(t.Anchors[i].ID) })
}

// Writes returns the writes after the base.
func (t Timeline) Writes() []Write { return writesOf(t.Anchors[1:]) }

func writesOf(anchors []Anchor) []Write {
	writes := make([]Write, len(anchors))
	for i := range anchors {
		writes[i] = anchors[i].Write
	}
	return writes
}

// With returns t with those writes that it lacks, and which they were. The result does
// not depend on the order in which writes arrive.
func (t Timeline) With(writes ...Write) (_ Timeline, added []Write) {
	first := len(t.Anchors)
	for _, w := range writes {
		index, known := t.Find(w.ID)
		if !known && index > 0 && len(t.Anchors)+len(added) < MaxAnchors {
			added = append(added, w)
			first = min(first, index)
		}
	}
	if len(added) == 0 {
		return t, nil
	}
	redo := append(writesOf(t.Anchors[first:]), added...)
	slices.SortFunc(redo, func(a, b Write) int { return a.ID.Compare(b.ID) })
	redo = slices.CompactFunc(redo, func(a, b Write) bool { return a.ID == b.ID })
	t.Anchors = slices.Grow(slices.Clip(t.Anchors[:first]), len(redo))
	for _, w := range redo {
		t.Anchors = append(t.Anchors, t.Last().next(w, t.Rate))
	}
	return t, added
}

// WithBase takes another member's base into account, and reports whether that changed t.
//
// Bases differ if a member has stalled for so long that the others have forgotten writes that it
// never saw. Then the base in the higher run wins, and within a run the one last commanded.
func (t Timeline) WithBase(base Anchor) (_ Timeline, changed bool) {
	index, known := t.Find(base.ID)
	if known && t.Anchors[index].History == base.History {
		return t, false
	}
	own := &t.Anchors[0]
	order := cmp.Or(cmp.Compare(base.Run, own.Run), cmp.Compare(base.Commanded, own.Commanded),
		base.ID.Compare(own.ID), cmp.Compare(base.History, own.History))
	if order <= 0 {
		return t, false
	}
	rebased, _ := Timeline{Rate: t.Rate, Anchors: []Anchor{base}}.With(t.Writes()...)
	return rebased, true
}

// Trim returns t without the anchors that it need not keep at a tick.
func (t Timeline) Trim(now steadyclock.Tick) Timeline {
	drop := max(0, min(len(t.Anchors)-keptAnchors, t.Index(now-t.Ticks(keptFor))))
	t.Anchors = t.Anchors[drop:]
	return t
}

package simtime

import (
	"slices"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// history is how long a replaced anchor is kept if there is room.
	history = 3 * time.Second
	// contested is how long after taking effect a write is defended.
	contested = time.Second
	// maxWaiting limits the writes that have no anchor yet.
	maxWaiting = 256
)

// A Replica is one member's copy of the timeline.
//
// Of two copies the newer wins whole. That alone would lose one of two concurrent
// writes, so a member makes its recent write again if the winner lacks it, unless
// the winner has a later write of the same setting.
type Replica struct {
	author  uint64
	current Timeline
	waiting []write
	recent  []write
}

type write struct {
	Change
	tries []Version
}

// NewReplica returns the copy of a member, who signs its writes as author.
func NewReplica(author uint64, t Timeline) *Replica { return &Replica{author: author, current: t} }

// Timeline returns the present copy.
func (r *Replica) Timeline() Timeline { return r.current }

// Write queues a change for [Replica.Flush], and reports whether there was room.
func (r *Replica) Write(c Change) bool {
	if n := len(r.waiting); n > 0 && r.waiting[n-1].Kind == c.Kind {
		last := r.waiting[n-1]
		if c.Kind == Step {
			c.Steps += last.Steps
		}
		r.waiting[n-1] = write{Change: c}
		return true
	}
	if r.Full() {
		return false
	}
	r.waiting = append(r.waiting, write{Change: c})
	return true
}

// Full reports whether Write may refuse a change.
func (r *Replica) Full() bool { return len(r.waiting) >= maxWaiting }

// Waiting reports whether there are queued changes.
func (r *Replica) Waiting() bool { return len(r.waiting) > 0 }

// Flush anchors queued changes at a future tick, and reports whether the timeline
// changed. Every member is known to have passed the tick oldest. Changes for which
// there is no room go on waiting.
func (r *Replica) Flush(oldest, future steadyclock.Tick) (changed bool) {
	t := r.current.since(oldest - r.current.Ticks(history))
	for ; len(r.waiting) > 0; r.waiting = r.waiting[1:] {
		if len(t.Anchors) == MaxAnchors {
			if t = t.since(oldest); len(t.Anchors) == MaxAnchors {
				break
			}
		}
		w := r.waiting[0]
		next, ok := t.with(w.Change, future, r.author)
		if !ok {
			continue
		}
		// The ticks given are on the clock as it was before any jump.
		moved := t.own(0) - next.own(0)
		oldest, future = oldest+moved, future+moved
		t, r.current, changed = next, next, true
		w.tries = append(w.tries, t.Last().Version)
		r.recent = append(r.recent, w)
	}
	r.forget(oldest)
	return changed
}

func (r *Replica) forget(now steadyclock.Tick) {
	settled := r.current.own(now) - r.current.Ticks(contested)
	r.recent = slices.DeleteFunc(r.recent, func(w write) bool { return w.tries[len(w.tries)-1].Tick < settled })
}

// Merge takes another member's copy at a tick, and reports whether it was newer.
func (r *Replica) Merge(other Timeline, now steadyclock.Tick) bool {
	if other.Last().Version.Compare(r.current.Last().Version) <= 0 {
		return false
	}
	r.forget(now)
	r.current = other
	var lost []write
	r.recent = slices.DeleteFunc(r.recent, func(w write) bool {
		if other.honours(w) {
			return false
		}
		lost = append(lost, w)
		return true
	})
	r.waiting = append(lost, r.waiting...)
	return true
}

// honours reports whether t contains w or has rightly overruled it.
func (t Timeline) honours(w write) bool {
	if w.tries[len(w.tries)-1].Compare(t.Anchors[0].Version) < 0 {
		return true // Too old to tell, and a step must not count twice.
	}
	return slices.ContainsFunc(t.Anchors, func(a Anchor) bool {
		overruled := a.Cause == w.Kind && w.Kind != Step && w.Kind != Raise && a.Version.Compare(w.tries[0]) > 0
		return overruled || slices.Contains(w.tries, a.Version)
	})
}

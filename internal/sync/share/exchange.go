package share

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// An exchange is this member's part in the rig's steps. It owns no socket, and the stepper's lock guards it.
//
// Wherever a lone session copies its connections, a member first takes the others' rows for that
// point, and then sends its own. It sends at once, even if rows are missing, or two members would
// wait for each other. A signal that a connection copies from a missing row is marked as pending,
// and follows in another row.
type exchange struct {
	id      uint64
	roots   []string
	table   *signals.Table
	history *history
	// keeper returns who takes the writes to another member's node, and what that held before it was shown.
	keeper func(*props.Node) (props.Keeper, props.Value)

	// sources has the oldest member first. unheard names one whose catalog is not complete, or is empty.
	sources []*source
	unheard string
	register

	// out is the last row that was sent, if hasSent, and frame is its encoding.
	out     row
	frame   []byte
	hasSent bool
	// waiting says that the last call had to wait, so the next is for the same point.
	waiting bool
	pending []int

	// calm and sizes are what the rounds of initialization have found so far.
	calm  int
	sizes map[uint64]uint64
}

// Engaged reports whether the member sends rows, and whether it reads any.
func (x *exchange) Engaged() (sends, reads bool) {
	return len(x.roots) > 0 || len(x.offers) > 0, x.reads
}

// Exchange takes the others' rows for a point, copies the connections and sends this member's row.
func (x *exchange) Exchange(t signals.Turn) (o signals.Outcome) {
	again := x.waiting && x.out.Point == t.Point
	if !again {
		if o.Waiting = x.enter(t); o.Waiting != "" {
			return o
		}
	}
	x.receive(t, &o)
	o.Misfit = join(o.Misfit, x.table.Copy())
	if x.table.Edition() != x.edition {
		o.Misfit = join(o.Misfit, x.refresh()) // The copy has driven a signal for the first time.
	}
	x.send(t, again, &o)
	if x.waiting = o.Waiting != ""; x.waiting {
		return o
	}
	for _, s := range x.sources {
		s.done, s.hasDone = t.Point, true
	}
	if t.Phase == signals.Round {
		x.settle(&o)
	}
	o.Quiet = x.out.flags&quietRow != 0
	return o
}

// join is [errors.Join] for a step, where nearly every error is nil.
func join(a, b error) error {
	if b == nil {
		return a
	}
	return errors.Join(a, b)
}

// enter prepares for a new point, or returns who must be waited for first.
func (x *exchange) enter(t signals.Turn) (waiting string) {
	if t.Flat && t.Phase == signals.Opens {
		if name := x.history.straggler(); name != "" {
			return name
		}
	}
	if t.Phase == signals.Starts {
		if x.unheard != "" && (t.Uses || len(x.roots) > 0) {
			return x.unheard
		}
		x.beginRun(t.Point)
	}
	return ""
}

func (x *exchange) beginRun(at signals.Point) {
	if x.hasSent && at.Compare(x.out.Point) <= 0 {
		x.history.clear()
		x.hasSent = false
	}
	x.dropSources(func(s *source) bool { return s.absent.Load() })
	// Start values are known only now.
	x.stale, x.calm, x.sizes = true, 0, map[uint64]uint64{}
}

func (x *exchange) dropSources(gone func(*source) bool) {
	before := len(x.sources)
	x.sources = slices.DeleteFunc(x.sources, gone)
	x.stale = x.stale || len(x.sources) != before
}

// receive stores the values that have come, and marks the signals that must still be waited for.
func (x *exchange) receive(t signals.Turn, o *signals.Outcome) {
	for {
		if x.outdated() {
			o.Misfit = join(o.Misfit, x.refresh())
		}
		if !x.reads {
			return
		}
		x.table.ClearAwaited()
		o.Waiting, o.Gone = "", false
		var dismissed *source
		for _, s := range x.sources {
			if len(s.bindings) > 0 && !s.give(x.table, t, o) {
				dismissed = s
			}
		}
		// A row may have brought a new catalog, and another member may offer what a dismissed one did.
		if dismissed != nil {
			x.dropSources(func(s *source) bool { return s == dismissed })
		} else if !x.outdated() {
			return
		}
	}
}

// give stores what a source has for a point. It reports false if the run goes on without that member.
func (s *source) give(table *signals.Table, t signals.Turn, o *signals.Outcome) (stays bool) {
	s.approach(t.Point)
	standing := s.advance(t.Point)
	if standing == over && s.dismissed.Load() {
		o.Inexact = o.Inexact || !s.finished.Load()
		return false
	}
	o.Inexact = o.Inexact || standing == missed || standing == arrived && s.last.flags&inexactRow != 0
	for _, b := range s.bindings {
		known := b.index >= 0 && b.index < len(s.values)
		waits := standing >= late || standing == arrived && known && s.pending[b.index]
		if waits && !t.Late {
			table.Await(b.signal)
			if !o.Gone {
				o.Waiting, o.Gone = s.holder, standing == over
			}
			continue
		}
		o.Inexact = o.Inexact || waits
		switch {
		case !known:
		case b.drive:
			o.Misfit = join(o.Misfit, table.Set(b.signal, s.driven[b.index]))
			s.driven[b.index] = props.Value{}
		case s.hasLast && s.last.Run == t.Run:
			o.Misfit = join(o.Misfit, table.Receive(b.signal, s.values[b.index]))
		}
	}
	return true
}

// send adds this member's row to the history. It adds another for the same point only if fewer signals are pending.
func (x *exchange) send(t signals.Turn, again bool, o *signals.Outcome) {
	x.pending = x.pending[:0]
	for _, index := range x.relays {
		if x.offers[index].awaited() {
			x.pending = append(x.pending, index)
		}
	}
	if again && slices.Equal(x.pending, x.out.pending) {
		// The connections have only written again what was sent.
		for _, index := range x.relays {
			x.offers[index].signal.TakeDriven()
		}
		return
	}
	x.out.pending, x.pending = x.pending, x.out.pending
	x.fillHeader(t, again, o)
	if sends, _ := x.Engaged(); !sends {
		return
	}
	x.out.changes = x.out.changes[:0]
	for i := range x.offers {
		if v, changed := x.offers[i].take(); changed {
			x.out.changes = append(x.out.changes, change{i, v})
		}
	}
	x.frame = appendRow(x.frame[:0], &x.out)
	if len(x.frame) > maxFrame || !x.history.extend(x.frame) {
		o.Misfit = join(o.Misfit, x.beginChunk())
	}
	x.hasSent = true
}

func (x *exchange) fillHeader(t signals.Turn, again bool, o *signals.Outcome) {
	h := &x.out.header
	h.Point, h.flags = t.Point, 0
	if !t.Exact || o.Inexact {
		h.flags |= inexactRow
	}
	if !x.hasSent {
		h.flags |= firstRow
	}
	if sends, _ := x.Engaged(); sends && t.Quiet && len(x.relays) == 0 {
		h.flags |= quietRow
	}
	if again {
		return
	}
	h.calm, h.sizes = 0, h.sizes[:0]
	if t.Phase != signals.Round {
		return
	}
	if !t.Busy {
		h.calm = x.calm + 1
	}
	x.sizes[x.id] = uint64(t.Size)
	for id, size := range x.sizes {
		h.sizes = append(h.sizes, id, size)
	}
}

// beginChunk sends the row again with every value in it.
func (x *exchange) beginChunk() (err error) {
	x.out.changes = slices.DeleteFunc(x.out.changes, func(c change) bool { return !x.offers[c.index].drive })
	for i := range x.offers {
		if !x.offers[i].drive {
			x.out.changes = append(x.out.changes, change{i, x.offers[i].sent})
		}
	}
	if x.frame = appendRow(x.frame[:0], &x.out); len(x.frame) > maxFrame {
		err = fmt.Errorf("--share: the values of one step are %w of %d MiB", props.ErrLimit, maxFrame>>20)
		x.out.changes, x.out.flags = x.out.changes[:0], x.out.flags|inexactRow
		x.frame = appendRow(x.frame[:0], &x.out)
	}
	x.history.begin(x.out.Point, x.frame)
	return err
}

// settle says whether initialization needs another round for the sake of other members.
//
// A member's calm is 0 in a round in which it initialized a model. Otherwise it is one more than the least
// that it saw in the round before, its own included. So news of work travels one member a round, and once
// the calm exceeds the number of members that this one depends on, all of them have settled.
// Their sizes travel in the same way, which is how each member learns that number.
func (x *exchange) settle(o *signals.Outcome) {
	x.calm = x.out.calm
	for _, s := range x.sources {
		if len(s.bindings) == 0 || !s.hasLast || s.last.Point != x.out.Point {
			continue // It has settled already.
		}
		x.calm = min(x.calm, s.last.calm)
		for pair := range slices.Chunk(s.last.sizes, 2) {
			if len(x.sizes) < maxMembers && pair[0] != x.id {
				x.sizes[pair[0]] = min(pair[1], props.MaxNodes)
			}
		}
	}
	for id, size := range x.sizes {
		if id != x.id {
			o.Size += int(size)
		}
	}
	o.Unsettled = len(x.sizes) > 1 && x.calm < len(x.sizes)
}

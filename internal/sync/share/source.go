package share

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// queueBytes is how many bytes of an owner's rows wait for this member's steps. Further ones wait at the owner.
const queueBytes = 4 << 20

// A source is another member's rows, on their way to this member's steps.
type source struct {
	id uint64
	// holder is who sim time is said to wait for.
	holder  string
	catalog atomic.Pointer[catalog]
	// absent says that the group has lost the member. dismissed says that the run goes on without it.
	absent, dismissed atomic.Bool
	// finished says that it has ended as planned.
	finished atomic.Bool
	// asked rings when the steps need other rows than before, and room when they have emptied the queue.
	asked, room chan struct{}

	mu    sync.Mutex
	queue []byte
	// since is the point that the steps have come to, if wanted says that they read rows.
	since  signals.Point
	wanted bool
	// request counts the calls for rows. Those of an earlier one are dropped.
	request int
	// ended says that the member has sent its last row.
	ended bool

	// The stepper's lock guards the rest.
	reading
	bindings []binding
}

// reading is how far the steps have come in a source's rows.
type reading struct {
	// unread is the rest of buffer, which was the queue.
	buffer, unread []byte
	// head is the next row, if hasHead. last is the one before, if hasLast.
	head             row
	last             header
	hasHead, hasLast bool
	// done is the last point that needs no more rows, if hasDone.
	done    signals.Point
	hasDone bool

	values []props.Value
	// driven has the values for this member's own signals, until they are stored.
	driven  []props.Value
	pending []bool
}

// A binding ties a signal of the table to an entry of the source.
type binding struct {
	signal *signals.Signal
	// index is -1 while the owner has no such signal.
	index int
	drive bool
}

func newSource(id uint64, name string) *source {
	return &source{id: id, holder: "the signals of " + name, asked: make(chan struct{}, 1), room: make(chan struct{}, 1)}
}

// learn keeps the newer of two catalogs, as they come over two connections.
func (s *source) learn(c *catalog) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch old := s.catalog.Load(); {
	case old != nil && old.Edition >= c.Edition:
	case old != nil && len(old.Entries) > len(c.Entries):
		return errMalformed
	default:
		s.catalog.Store(c)
	}
	return nil
}

// need returns the point from which the steps need rows, or nil, and the number of that request.
func (s *source) need() (since *signals.Point, request int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.wanted {
		return nil, s.request
	}
	// The rows that are queued will come again.
	s.queue = s.queue[:0]
	return new(s.since), s.request
}

// push queues a row, and then waits until there is room for another.
func (s *source) push(ctx context.Context, frame []byte, request int, wake func()) {
	s.mu.Lock()
	if request == s.request {
		s.queue = append(s.queue, frame...)
	}
	s.mu.Unlock()
	for wake(); s.full() && ctx.Err() == nil; {
		select {
		case <-s.room:
		case <-ctx.Done():
		}
	}
}

func (s *source) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queue) >= queueBytes
}

func (s *source) end(request int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = s.ended || request == s.request
}

// approach notes that the steps have come to a point. It asks for rows at first, and when sim time has gone back.
func (s *source) approach(at signals.Point) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.wanted || at.Compare(s.since) < 0 {
		s.wanted, s.ended, s.queue, s.reading = true, false, nil, reading{}
		s.request++
		bell.Ring(s.asked)
	}
	s.since = at
}

// peek decodes the next row into head, if there is one. ended says that none will come.
func (s *source) peek() (ended bool) {
	if s.hasHead {
		return false
	}
	if len(s.unread) == 0 {
		s.mu.Lock()
		wasFull := len(s.queue) >= queueBytes
		s.buffer, s.queue, ended = s.queue, s.buffer[:0], s.ended
		s.mu.Unlock()
		if wasFull {
			bell.Ring(s.room)
		}
		if s.unread = s.buffer; len(s.unread) == 0 {
			return ended
		}
	}
	var content []byte
	content, s.unread = splitFrame(s.unread)
	s.hasHead = s.head.decode(content, MaxSignals) == nil // It was checked as it came.
	return false
}

// A standing says whether a source has given what a point needs.
type standing uint8

const (
	// arrived is the rows of the point, though some of their signals may be pending.
	arrived standing = iota
	// spared is a point for which the owner has no row, as it was not there or had nothing to say.
	spared
	// missed is a point whose row has left the owner's history.
	missed
	late
	// over is a point that the owner will not come to.
	over
)

// advance takes the rows up to a point.
func (s *source) advance(at signals.Point) standing {
	ended := s.peek()
	for s.hasHead && s.head.Compare(at) <= 0 {
		s.apply()
		ended = s.peek()
	}
	switch {
	case s.hasLast && s.reaches(at) && (len(s.last.pending) == 0 || !ended && !s.hasHead && !s.absent.Load()):
		return arrived
	case s.hasHead:
		return s.judgeGap(at)
	case ended || s.absent.Load():
		return over
	}
	return late
}

// reaches reports whether the last row is the one for a point.
func (s *source) reaches(at signals.Point) bool {
	if s.last.Phase != signals.Closed || s.last.Run != at.Run || s.last.Step != at.Step {
		return s.last.Point == at
	}
	// A member that starts in the middle of the owner's run is initialized with the last step's values.
	return at.Phase != signals.Opens || s.last.flags&quietRow != 0
}

// judgeGap says why the next row is for a later point than at.
func (s *source) judgeGap(at signals.Point) standing {
	switch {
	case s.head.Run > at.Run && s.hasLast:
		return over
	case s.head.Phase == signals.Starts, s.head.flags&firstRow != 0,
		at.Phase == signals.Round && s.head.Phase == signals.Final && s.head.Step == at.Step:
		return spared
	}
	return missed
}

func (s *source) apply() {
	entries := s.catalog.Load().Entries
	if more := len(entries) - len(s.values); more > 0 {
		s.values, s.driven = append(s.values, make([]props.Value, more)...), append(s.driven, make([]props.Value, more)...)
		s.pending = append(s.pending, make([]bool, more)...)
	}
	if s.head.Run != s.last.Run {
		clear(s.driven)
	}
	// Rows come again after a new call, but a drive counts once.
	fresh := !s.hasDone || s.head.Compare(s.done) > 0
	for _, c := range s.head.changes {
		if !entries[c.index].Drive {
			s.values[c.index] = c.value
		} else if fresh {
			s.driven[c.index] = c.value
		}
	}
	for _, index := range s.last.pending {
		s.pending[index] = false
	}
	for _, index := range s.head.pending {
		s.pending[index] = true
	}
	s.last, s.head.header = s.head.header, s.last
	s.hasLast, s.hasHead = true, false
}

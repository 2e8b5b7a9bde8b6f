package outlet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/bell"
)

const (
	// queueLimit is how many bytes can wait for a file, pipe or connection.
	queueLimit = 4 << 20
	// A pipe takes a write of this size whole or not at all, so that a reader
	// never gets half a record.
	atomicWrite = 4096
	// StallLimit is how long the Close of a [Stream] waits for a write that makes no progress.
	StallLimit = 3 * time.Second
)

// A batch holds records one after another, and the offset at which each ends.
type batch struct {
	bytes []byte
	ends  []int
}

// A queue hands records from Send to one writing goroutine.
type queue struct {
	health     *Health
	lossless   bool          // whether a dropped record is an error
	stallLimit time.Duration // how long Close waits for a write that makes no progress
	wakeup     chan struct{}
	done       chan error
	cancel     context.CancelFunc
	waiting    atomic.Int64 // records in both batches

	mu        sync.Mutex
	filling   batch
	accepting bool
	closing   bool

	// The rest belongs to the writer.
	writing       batch
	record, index int // the next record of writing, and its next byte
}

func newQueue(health *Health) *queue {
	return &queue{
		health: health, stallLimit: StallLimit, wakeup: make(chan struct{}, 1), done: make(chan error, 1),
	}
}

func (q *queue) run(write func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	q.cancel = cancel
	go func() { q.done <- write(ctx) }()
}

func (q *queue) Send(record []byte) {
	q.mu.Lock()
	room := q.accepting && !q.closing && len(q.filling.bytes)+len(record) <= queueLimit
	if room {
		q.filling.bytes = append(q.filling.bytes, record...)
		q.filling.ends = append(q.filling.ends, len(q.filling.bytes))
		q.waiting.Add(1)
	}
	full := q.accepting && !room
	q.mu.Unlock()
	if room {
		bell.Ring(q.wakeup)
		return
	}
	q.health.Dropped.Add(1)
	if state, _ := q.health.State(); full && state == Up {
		q.health.Set(Down, "the reader is not keeping up")
	}
}

// open starts or stops accepting records. Stopping drops those that wait.
func (q *queue) open(accepting bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.accepting = accepting
	q.filling, q.writing, q.record, q.index = batch{}, batch{}, 0, 0
	q.health.Dropped.Add(q.waiting.Swap(0))
}

func (q *queue) isClosing() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.closing
}

// drain writes until the queue is closed and empty. After an error, another call
// goes on from the byte that failed.
func (q *queue) drain(ctx context.Context, w io.Writer) error {
	for {
		for q.record < len(q.writing.ends) {
			if err := q.writeSome(w); err != nil {
				return err
			}
		}
		q.mu.Lock()
		q.writing, q.filling = q.filling, batch{q.writing.bytes[:0], q.writing.ends[:0]}
		q.record, q.index = 0, 0
		closing := q.closing
		q.mu.Unlock()
		if len(q.writing.ends) > 0 {
			continue
		}
		if closing {
			return nil
		}
		q.health.Set(Up, "")
		select {
		case <-q.wakeup:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (q *queue) writeSome(w io.Writer) error {
	ends := q.writing.ends
	last := q.record
	for last+1 < len(ends) && ends[last+1]-q.index <= atomicWrite {
		last++
	}
	n, err := w.Write(q.writing.bytes[q.index:ends[last]])
	first := q.record
	for q.index += n; q.record < len(ends) && ends[q.record] <= q.index; {
		q.record++
	}
	q.health.Sent.Add(int64(q.record - first))
	q.waiting.Add(int64(first - q.record))
	return err
}

func (q *queue) Close() error {
	defer q.cancel()
	q.mu.Lock()
	q.closing = true
	if !q.accepting {
		q.cancel()
	}
	q.mu.Unlock()
	bell.Ring(q.wakeup)

	err := q.flush()
	lost := q.health.Dropped.Add(max(0, q.waiting.Swap(0)))
	switch {
	case !q.lossless:
		return nil
	case lost > 0 && err != nil:
		return fmt.Errorf("%d records were lost: %w", lost, err)
	case lost > 0:
		return fmt.Errorf("%d records were lost while the output was full or stalled", lost)
	}
	return err
}

func (q *queue) flush() error {
	for left := q.waiting.Load(); ; {
		select {
		case err := <-q.done:
			return err
		case <-time.After(q.stallLimit):
		}
		before := left
		left = q.waiting.Load()
		if left == before {
			return errors.New("the reader has stalled")
		}
	}
}

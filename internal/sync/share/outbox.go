package share

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/fgtime/fgtime/internal/base/bell"
	"github.com/fgtime/fgtime/props"
)

// batchBytes ends a batch, so that it fits in a frame.
const batchBytes = 1 << 20

// An outbox holds the writes for one owner. It has one batch under way at a time, and keeps only
// the newest of the other writes to each path, as a step would.
type outbox struct {
	bell chan struct{}

	mu      sync.Mutex
	waiting []write
	// places has the index in waiting of each key.
	places map[string]int
	// sent is the newest batch. Its Writes are nil once it is answered.
	sent batch
	// refusals has the answer to the last write to a path, if that was refused.
	refusals map[string]string
	// answered is closed and replaced at each receipt.
	answered chan struct{}
}

func (o *outbox) open() {
	o.bell, o.answered = make(chan struct{}, 1), make(chan struct{})
	o.places, o.refusals = map[string]int{}, map[string]string{}
}

func (o *outbox) add(path string, v props.Value) { o.put(write{Path: path, Value: value{v}}) }

func (o *outbox) put(w write) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if i, waits := o.places[w.key()]; waits {
		o.waiting[i] = w
		return
	}
	o.places[w.key()], o.waiting = len(o.waiting), append(o.waiting, w)
	bell.Ring(o.bell)
}

// deliver sends batches over one connection. It begins with the one that the last connection left unanswered.
func (o *outbox) deliver(ctx context.Context, out io.Writer) {
	for delivered := int64(0); ; {
		if b := o.next(); b.Writes != nil && b.Number != delivered {
			if _, err := out.Write(encode(message{Batch: &b})); err != nil {
				return // The reader fails too.
			}
			delivered = b.Number
		}
		select {
		case <-o.bell:
		case <-ctx.Done():
			return
		}
	}
}

// next returns the batch that is under way, and makes one if need be.
func (o *outbox) next() batch {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.sent.Writes != nil || len(o.waiting) == 0 {
		return o.sent
	}
	n := 0
	for size := 0; n < len(o.waiting) && size < batchBytes; n++ {
		size += len(o.waiting[n].Path) + len(o.waiting[n].Value.String())
	}
	o.sent = batch{o.sent.Number + 1, slices.Clone(o.waiting[:n])}
	o.waiting = slices.Delete(o.waiting, 0, n)
	clear(o.places)
	for i, w := range o.waiting {
		o.places[w.key()] = i
	}
	return o.sent
}

// settle takes the answer to the batch that is under way, and returns the number of its writes.
func (o *outbox) settle(r *receipt) (writes int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if r.Number != o.sent.Number {
		return 0
	}
	for _, w := range o.sent.Writes {
		delete(o.refusals, w.key())
		if reason, refused := r.Refusals[w.key()]; refused {
			o.refusals[w.key()] = reason
		}
	}
	writes, o.sent.Writes = len(o.sent.Writes), nil
	close(o.answered)
	o.answered = make(chan struct{})
	bell.Ring(o.bell)
	return writes
}

// await waits for the answer to the writes to a path that were made before the call.
func (o *outbox) await(path string, longest time.Duration) (refusal string, answered bool) {
	timeout := time.After(longest)
	o.mu.Lock()
	defer o.mu.Unlock()
	// A channel may keep writing the path, so this waits for a batch and not for an empty outbox.
	wanted := o.sent.Number
	if _, waits := o.places[path]; waits {
		wanted++
	}
	for o.sent.Number < wanted || o.sent.Number == wanted && o.sent.Writes != nil {
		next := o.answered
		o.mu.Unlock()
		select {
		case <-next:
			o.mu.Lock()
		case <-timeout:
			o.mu.Lock()
			return "", false
		}
	}
	return o.refusals[path], true
}

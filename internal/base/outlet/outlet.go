package outlet

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// An Outlet takes records from the frame goroutine.
type Outlet interface {
	// Send copies or sends one record, or counts it as dropped. Only a [Blocking] outlet waits.
	Send(record []byte)
	// Close writes what is queued, for as long as that makes progress. Its error
	// says how many records a file or pipe lost.
	Close() error
}

// Stream returns an Outlet that queues records for w, a file or a pipe, and
// closes w when it is closed itself. After a failed write it tries again.
func Stream(w io.WriteCloser, health *Health) Outlet { return SlowStream(w, health, StallLimit) }

// SlowStream is [Stream] with a given limit on how long Close waits for a write that makes no progress.
func SlowStream(w io.WriteCloser, health *Health, stallLimit time.Duration) Outlet {
	q := newQueue(health)
	q.lossless, q.stallLimit = true, stallLimit
	q.open(true)
	health.Set(Up, "")
	q.run(func(ctx context.Context) error {
		for {
			err := q.drain(ctx, w)
			if err == nil {
				return w.Close()
			}
			health.Set(Down, netio.Cause(err).Error())
			if q.isClosing() || !netio.Sleep(ctx, 5*shortestRetry) {
				return errors.Join(netio.Cause(err), netio.Cause(w.Close()))
			}
		}
	})
	return q
}

// Crowded reports whether so much waits in an outlet's queue that a sender who can wait should do so.
func Crowded(o Outlet) bool {
	q, queued := o.(*queue)
	if !queued {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.filling.bytes) > queueLimit/2
}

// Drained reports whether an outlet's queue has written all that it took.
func Drained(o Outlet) bool {
	q, queued := o.(*queue)
	return !queued || q.waiting.Load() == 0
}

// TCP returns an Outlet that keeps a connection to addr, and starts each with
// preamble. Records are dropped while there is none, since they would be stale.
func TCP(addr string, preamble []byte, health *Health) Outlet {
	q := newQueue(health)
	q.run(func(ctx context.Context) error {
		ctx, done := context.WithCancel(ctx)
		defer done()
		Redial(ctx, addr, health, func(conn net.Conn) error {
			if _, err := conn.Write(preamble); err != nil {
				return err
			}
			q.open(true)
			defer q.open(false)
			health.Set(Up, "")
			err := q.drain(ctx, conn)
			if q.isClosing() {
				done()
			}
			return err
		})
		return nil
	})
	return q
}

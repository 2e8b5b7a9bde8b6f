package outlet

import (
	"errors"
	"io"
	"sync"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// blockingBuffer is how much a Blocking outlet gathers before it writes.
const blockingBuffer = 64 << 10

// A Blocking outlet waits for its reader and drops nothing. It is for a
// loop without deadlines, which loses nothing by waiting and would overrun any queue.
type Blocking struct {
	w      io.WriteCloser
	failed func()

	mu  sync.Mutex
	buf []byte
	err error
}

// NewBlocking returns a Blocking outlet that closes w when it is closed itself. After a
// failed write it calls failed and writes no more, and Close says why.
func NewBlocking(w io.WriteCloser, failed func()) *Blocking { return &Blocking{w: w, failed: failed} }

// Send gathers a record.
func (b *Blocking) Send(record []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.buf = append(b.buf, record...)
	if len(b.buf) >= blockingBuffer {
		b.flush()
	}
}

// Flush writes what was gathered. Any goroutine may call it.
func (b *Blocking) Flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flush()
}

func (b *Blocking) flush() {
	if b.err == nil && len(b.buf) > 0 {
		_, b.err = b.w.Write(b.buf)
		if b.err != nil {
			b.failed()
		}
	}
	b.buf = b.buf[:0]
}

// Close writes the rest.
func (b *Blocking) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flush()
	return errors.Join(netio.Cause(b.err), netio.Cause(b.w.Close()))
}

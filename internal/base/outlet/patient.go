package outlet

import (
	"errors"
	"io"
	"sync"

	"github.com/fgtime/fgtime/internal/base/netio"
)

// patientBuffer is how much a Patient gathers before it writes.
const patientBuffer = 64 << 10

// A Patient is an Outlet that waits for its reader and drops nothing. It is for a
// loop without deadlines, which loses nothing by waiting and would overrun any queue.
type Patient struct {
	w      io.WriteCloser
	failed func()

	mu  sync.Mutex
	buf []byte
	err error
}

// NewPatient returns a Patient that closes w when it is closed itself. After a
// failed write it calls failed and writes no more, and Close says why.
func NewPatient(w io.WriteCloser, failed func()) *Patient { return &Patient{w: w, failed: failed} }

// Send gathers a record.
func (p *Patient) Send(record []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.buf = append(p.buf, record...); len(p.buf) >= patientBuffer {
		p.flush()
	}
}

// Flush writes what was gathered. Any goroutine may call it.
func (p *Patient) Flush() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush()
}

func (p *Patient) flush() {
	if p.err == nil && len(p.buf) > 0 {
		if _, p.err = p.w.Write(p.buf); p.err != nil {
			p.failed()
		}
	}
	p.buf = p.buf[:0]
}

// Close writes the rest.
func (p *Patient) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush()
	return errors.Join(netio.Cause(p.err), netio.Cause(p.w.Close()))
}

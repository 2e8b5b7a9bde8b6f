package record

import (
	"errors"
	"io"
	"sync"

	"github.com/fgtime/fgtime/internal/link"
	"github.com/fgtime/fgtime/internal/part"
)

// patientBuffer is how much a patient outlet gathers before it writes.
const patientBuffer = 64 << 10

// A patient outlet waits for its reader and drops nothing. It is for a scripted
// clock, which loses nothing by waiting and would overrun any queue.
type patient struct {
	env *part.Env
	mu  sync.Mutex
	w   io.WriteCloser
	buf []byte
	err error
}

func newPatient(env *part.Env, w io.WriteCloser) *patient {
	p := &patient{env: env, w: w}
	// Someone who types the input line by line should see each answer.
	env.OnPoll(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.flush()
	})
	return p
}

func (p *patient) Send(record []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.buf = append(p.buf, record...); len(p.buf) >= patientBuffer {
		p.flush()
	}
}

func (p *patient) flush() {
	if p.err == nil && len(p.buf) > 0 {
		if _, p.err = p.w.Write(p.buf); p.err != nil {
			p.env.Stop(nil)
		}
	}
	p.buf = p.buf[:0]
}

func (p *patient) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush()
	return errors.Join(link.Cause(p.err), link.Cause(p.w.Close()))
}

package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
)

// An Outlet takes records from the frame goroutine.
type Outlet interface {
	// Send copies or sends one record, or counts it as dropped. It never waits.
	Send(record []byte)
	// Close writes what is queued, for as long as that makes progress. Its error
	// says how many records a file or pipe lost.
	Close() error
}

// Create opens a file for writing, and refuses one that holds anything unless
// overwrite is set. A named pipe is opened at the first write, which waits for
// its reader.
func Create(path string, overwrite bool) (io.WriteCloser, error) {
	flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.Mode()&os.ModeNamedPipe != 0:
		return &namedPipe{path: path}, nil
	case info.Mode().IsRegular() && info.Size() > 0 && !overwrite:
		return nil, fmt.Errorf("%s: %w: choose another name, or give --overwrite", path, os.ErrExist)
	}
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, Cause(err))
	}
	return file, nil
}

type namedPipe struct {
	path string
	file *os.File
}

// Write opens the pipe again after its reader has left, for the next one.
func (p *namedPipe) Write(b []byte) (n int, err error) {
	if p.file == nil {
		if p.file, err = os.OpenFile(p.path, os.O_WRONLY, 0); err != nil {
			return 0, err
		}
	}
	if n, err = p.file.Write(b); err != nil {
		p.Close()
		p.file = nil
	}
	return n, err
}

func (p *namedPipe) Close() error {
	if p.file == nil {
		return nil
	}
	return p.file.Close()
}

// Stream returns an Outlet that queues records for w, a file or a pipe, and
// closes w when it is closed itself. After a failed write it tries again.
func Stream(w io.WriteCloser, health *Health) Outlet {
	q := newQueue(health)
	q.lossless = true
	q.open(true)
	health.Set(Up, "")
	q.run(func(ctx context.Context) error {
		for {
			err := q.drain(ctx, w)
			if err == nil {
				return w.Close()
			}
			health.Set(Down, Cause(err).Error())
			if q.isClosing() || !pause(ctx, 5*shortestRetry) {
				return errors.Join(Cause(err), Cause(w.Close()))
			}
		}
	})
	return q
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

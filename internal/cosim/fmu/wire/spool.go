package wire

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
)

// A spool's file holds the count of bytes sent so far, the count of those that wait, and then those bytes.
const (
	spoolName = ".fgtime-replies"
	spoolHead = 16
	spoolSize = 4096
	// spoolWait is how long a Spool gathers. An FMU with slow steps must not seem silent.
	spoolWait = time.Millisecond
)

// A Spool gathers the helper's replies, since a write to the pipe costs more than a small model's step.
// It keeps them in a mapped file, where [Rescue] finds them if a later step crashes the helper.
type Spool struct {
	pipe          io.Writer
	memory        []byte
	sent, waiting int
	sentAt        time.Time
}

// NewSpool makes the file in the FMU's folder.
func NewSpool(pipe io.Writer, folder string) (*Spool, error) {
	file, err := os.Create(filepath.Join(folder, spoolName))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Writing takes the space now. On a full disk, a write to the memory would crash.
	if _, err := file.Write(make([]byte, spoolSize)); err != nil {
		return nil, err
	}
	memory, err := files.Map(file, spoolSize)
	return &Spool{pipe: pipe, memory: memory}, err
}

// Write keeps p, unless it could never fit or the last send was long ago.
func (s *Spool) Write(p []byte) (int, error) {
	if spoolHead+s.waiting+len(p) > spoolSize {
		if err := s.Flush(); err != nil {
			return 0, err
		}
	}
	if spoolHead+len(p) > spoolSize {
		return len(p), s.send(p)
	}
	s.waiting += copy(s.memory[spoolHead+s.waiting:], p)
	order.PutUint64(s.memory[8:], uint64(s.waiting))
	if time.Since(s.sentAt) > spoolWait {
		return len(p), s.Flush()
	}
	return len(p), nil
}

// Flush sends what waits.
func (s *Spool) Flush() error { return s.send(s.memory[spoolHead:][:s.waiting]) }

// Close lets go of the file, and leaves in it what waits.
func (s *Spool) Close() error { return files.Unmap(s.memory) }

func (s *Spool) send(p []byte) error {
	if len(p) == 0 {
		return nil
	}
	_, err := s.pipe.Write(p)
	s.sent, s.waiting, s.sentAt = s.sent+len(p), 0, time.Now()
	order.PutUint64(s.memory[8:], 0)
	order.PutUint64(s.memory, uint64(s.sent))
	return err
}

// Rescue returns all that was written to a [Spool]: what came through its pipe, and then what it left in its file.
func Rescue(pipe io.Reader, folder string) io.Reader { return &rescuer{from: pipe, folder: folder} }

type rescuer struct {
	from     io.Reader
	folder   string
	received uint64
	rescued  bool
}

func (r *rescuer) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.received += uint64(n)
	if n > 0 || err == nil || r.rescued {
		return n, err
	}
	r.from, r.rescued = bytes.NewReader(r.leftover()), true
	return r.from.Read(p)
}

func (r *rescuer) leftover() []byte {
	content, _ := os.ReadFile(filepath.Join(r.folder, spoolName)) // The helper may have ended before it made one.
	if len(content) != spoolSize {
		return nil
	}
	sent, waiting := order.Uint64(content), order.Uint64(content[8:])
	if r.received < sent || r.received-sent > waiting || waiting > spoolSize-spoolHead {
		return nil
	}
	return content[spoolHead:][r.received-sent : waiting]
}

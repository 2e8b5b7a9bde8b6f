package link

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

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

// Unclosed returns w with a Close that does nothing, for stdout and stderr.
func Unclosed(w io.Writer) io.WriteCloser { return unclosed{w} }

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// UntilUnread is [Unclosed], and calls stop in place of failing once the reader
// has left, as in "fgtime run --out - | head".
func UntilUnread(w io.Writer, stop func()) io.WriteCloser { return Unclosed(untilUnread{w, stop}) }

type untilUnread struct {
	w    io.Writer
	stop func()
}

func (u untilUnread) Write(p []byte) (int, error) {
	n, err := u.w.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		u.stop()
		return len(p), nil
	}
	return n, err
}

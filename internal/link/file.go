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
	if info, err := os.Stat(path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return &namedPipe{path: path}, nil
	}
	if err := CheckFree(path, overwrite); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, Cause(err))
	}
	return file, nil
}

// CheckFree returns the refusal that [Create] would give a file that holds anything.
func CheckFree(path string, overwrite bool) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !overwrite {
		return fmt.Errorf("%s: %w: choose another name, or give --overwrite", path, os.ErrExist)
	}
	return nil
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

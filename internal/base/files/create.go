package files

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/fgtime/fgtime/internal/base/oserr"
)

// Create opens a file for writing. It refuses a file that another output has open and, unless overwrite
// is set, a file that is not empty. The file changes only at the first write, so a failed start neither
// destroys nor leaves a file. A named pipe is opened at the first write, which waits for its reader.
// The result has a Sync method only for a regular file.
func Create(path string, overwrite bool) (io.WriteCloser, error) {
	info, err := os.Stat(path)
	if err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		return &namedPipe{path: path}, nil
	}
	isNew, isDevice := err != nil, err == nil && !info.Mode().IsRegular()
	if err := CheckFree(path, overwrite); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, Cause(err))
	case isDevice:
		return struct{ io.WriteCloser }{file}, nil
	case !claim(file):
		file.Close()
		return nil, fmt.Errorf("%s: another output, of this session or another, is writing it", path)
	}
	return &untouched{file: file, isNew: isNew}, nil
}

// An untouched file stays as it was until it is written.
type untouched struct {
	file           *os.File
	isNew, written bool
}

func (u *untouched) Write(p []byte) (int, error) {
	if !u.written {
		if err := u.file.Truncate(0); err != nil {
			return 0, err
		}
		u.written = true
	}
	return u.file.Write(p)
}

func (u *untouched) Sync() error { return u.file.Sync() }

func (u *untouched) Close() error {
	if err := u.file.Close(); err != nil || u.written || !u.isNew {
		return err
	}
	return os.Remove(u.file.Name())
}

// SameFile reports whether two paths lead to one regular file, or will once it is made.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return first.Mode().IsRegular() && os.SameFile(first, second)
	}
	a, _ = filepath.Abs(a) // Without a working directory, opening fails next.
	b, _ = filepath.Abs(b)
	return a == b
}

// CheckFree returns the error that [Create] would return because the file is not empty, or nil.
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
		p.file, err = os.OpenFile(p.path, os.O_WRONLY, 0)
		if err != nil {
			return 0, err
		}
	}
	n, err = p.file.Write(b)
	if err != nil {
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
	if oserr.BrokenPipe(err) {
		u.stop()
		return len(p), nil
	}
	return n, err
}

package clockpage

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/fgtime/fgtime/internal/base/files"
)

var errTaken = errors.New("another session is writing it")

// A File is a clock page that this process alone writes. It is not safe for concurrent use.
type File struct {
	path string
	file *os.File
	page page
}

// Create opens a page for writing, and makes it if the file is missing or empty. An existing
// page is used in place, so that the readers of an earlier session follow this one.
func Create(path string) (*File, error) {
	f := &File{path: path}
	if err := f.open(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, files.Cause(err))
	}
	return f, nil
}

func (f *File) open() error {
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return errNoPage
	}
	// Whoever owns a symbolic link can lead the readers to another page.
	if info, err := os.Lstat(f.path); err == nil {
		if err := files.CheckOwn(info); err != nil {
			return err
		}
	}
	file, err := openExclusively(f.path)
	if err != nil {
		return err
	}
	err = adopt(file)
	if err == nil {
		f.page, err = files.Map(file, pageSize)
	}
	if err != nil {
		file.Close()
		return err
	}
	f.file = file
	return nil
}

// adopt checks that an open file is a page that no other user can change. It makes an empty file a page.
func adopt(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := files.CheckOwn(info); err != nil {
		return err
	}
	content, err := io.ReadAll(io.LimitReader(file, pageSize+1))
	if err != nil {
		return err
	}
	if len(content) > 0 {
		return checkPage(content)
	}
	_, err = file.Write(blankPage())
	return err
}

// Read returns the snapshot in a page, and whether a running session keeps it up to date.
func Read(path string) (s Snapshot, live bool) {
	content, err := os.ReadFile(path)
	if err != nil || checkPage(content) != nil {
		return s, false
	}
	s, ok := page(content).load()
	host := s.Clock.Now()
	return s, ok && s.Ended == 0 && host >= s.Host && host <= s.ValidUntil
}

// Last returns the snapshot that the page holds, which may be an earlier session's.
func (f *File) Last() (Snapshot, bool) { return f.page.load() }

// Write publishes a snapshot. It can wait for the disk, so it is not for the frame goroutine.
func (f *File) Write(s *Snapshot) (err error) {
	// Writing to a mapping faults once someone has truncated its file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = errors.New("the file was removed or overwritten")
		}
	}()
	f.page.store(s)
	return nil
}

// Repair makes the page anew if its file was removed or emptied. It refuses a file that now holds something else.
func (f *File) Repair() error {
	if f.file != nil {
		named, errNamed := os.Stat(f.path)
		held, errHeld := f.file.Stat()
		if errNamed == nil && errHeld == nil && os.SameFile(named, held) && held.Size() == pageSize {
			return nil
		}
	}
	if err := f.Close(); err != nil {
		return err
	}
	return files.Cause(f.open())
}

// Close leaves the file where it is, for the next session.
func (f *File) Close() error {
	if f.file == nil {
		return nil
	}
	err := errors.Join(files.Unmap(f.page), f.file.Close())
	f.file, f.page = nil, nil
	return err
}

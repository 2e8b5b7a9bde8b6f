package reload

import (
	"encoding/binary"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// writers knows which files are in the middle of a save. That takes inotify's
// close event, which fsnotify does not offer.
type writers struct {
	fd    int // -1 where inotify is used up, which makes every call on it fail
	files map[entry]*watched
}

// An entry is a name in a watched directory. Watching the file itself would miss
// the first writes to a new one.
type entry struct {
	directory int32
	name      string
}

type watched struct {
	path    string
	writing bool
}

func newWriters() *writers {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		fd = -1
	}
	return &writers{fd: fd}
}

func (w *writers) follow(paths []string) {
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_MOVE | unix.IN_DELETE | unix.IN_EXCL_UNLINK
	before, directories := w.files, map[int32]bool{}
	w.files = map[entry]*watched{}
	for _, path := range paths {
		target, err := filepath.EvalSymlinks(path)
		if err != nil {
			target = path
		}
		if wd, err := unix.InotifyAddWatch(w.fd, filepath.Dir(target), events); err == nil {
			at := entry{int32(wd), filepath.Base(target)}
			w.files[at] = &watched{path: path, writing: before[at] != nil && before[at].writing}
			directories[at.directory] = true
		}
	}
	for at := range before {
		if !directories[at.directory] {
			_, _ = unix.InotifyRmWatch(w.fd, uint32(at.directory)) // It may have gone with its directory.
		}
	}
}

// update reads the events so far, and reports whether any was for our files.
func (w *writers) update() (touched bool) {
	var buf [4096]byte
	// The limit ends the loop even if events arrive faster than they are read.
	for range 256 {
		n, _ := unix.Read(w.fd, buf[:]) // An error means that there is no more.
		if n <= 0 {
			break
		}
		for rest := buf[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			wd, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[12:]))
			if file := w.files[entry{wd, unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])}]; file != nil {
				file.writing, touched = mask&unix.IN_MODIFY != 0, true
			}
			if mask&unix.IN_Q_OVERFLOW != 0 {
				// A close event may have been lost. Assume so, or the reload would wait for ever.
				for _, file := range w.files {
					file.writing = false
				}
			}
			rest = rest[end:]
		}
	}
	return touched
}

// beingWritten names a file that was written to and has not been closed, or returns "".
func (w *writers) beingWritten() (path string) {
	for _, file := range w.files {
		if file.writing {
			path = max(path, file.path) // The same one each time.
		}
	}
	return path
}

func (w *writers) close() { _ = unix.Close(w.fd) } // Nothing was written to it.

package reload

import "os"

// watchedFiles notices changes to a config and its includes. It checks them by name each time,
// so it follows renames, swapped symbolic links and network file systems, all of
// which change notifications can miss.
type watchedFiles struct {
	names   []string
	seen    []os.FileInfo // nil for a missing file
	writers *writers
	edited  bool // set at each change, and cleared by the reloader
}

func newFiles(names []string) *watchedFiles {
	f := &watchedFiles{writers: newWriters()}
	f.follow(names)
	return f
}

func (f *watchedFiles) follow(names []string) {
	f.names, f.seen = names, make([]os.FileInfo, len(names))
	f.writers.follow(names)
	f.changed()
}

// changed reports whether any file differs from when it was last called.
func (f *watchedFiles) changed() bool {
	changed := f.writers.update()
	for i, name := range f.names {
		info, _ := os.Stat(name) // Reading the file will name the cause.
		changed = changed || !same(f.seen[i], info)
		f.seen[i] = info
	}
	if changed {
		f.edited = true
		f.writers.follow(f.names) // A link may lead somewhere else now.
	}
	return changed
}

func same(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}

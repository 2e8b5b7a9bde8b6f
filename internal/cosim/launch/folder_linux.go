package launch

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

var folderName = regexp.MustCompile(`^` + folderPrefix + `\d+$`)

// hold locks a folder until the result is closed or this process ends. It returns nil if another has locked it.
func hold(path string) *os.File {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		file.Close()
		return nil
	}
	return file
}

// removeStaleNeighbours removes the folders of sessions that were killed, unless a process still has one in its
// environment or in its memory. A folder that cannot be read or removed is left to a later session.
func (f *folder) removeStaleNeighbours() {
	parent := filepath.Dir(f.path)
	entries, _ := os.ReadDir(parent)
	var stale []string
	for _, entry := range entries {
		path := filepath.Join(parent, entry.Name())
		if entry.IsDir() && folderName.MatchString(entry.Name()) && isAbandoned(path) {
			stale = append(stale, path)
		}
	}
	for _, pattern := range []string{"/proc/[0-9]*/environ", "/proc/[0-9]*/maps"} {
		if len(stale) == 0 {
			return
		}
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			text, _ := os.ReadFile(file)
			stale = slices.DeleteFunc(stale, func(path string) bool {
				return bytes.Contains(text, []byte(filepath.Base(path)+"/"))
			})
		}
	}
	for _, path := range stale {
		_ = os.RemoveAll(path)
	}
}

// isAbandoned reports whether a folder is this user's, has only a session's files, and has no session.
func isAbandoned(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return false
	}
	// An empty folder may be one that its session is about to lock.
	files, _ := os.ReadDir(path)
	if len(files) == 0 || slices.ContainsFunc(files, isForeign) {
		return false
	}
	held := hold(path)
	return held != nil && held.Close() == nil
}

func isForeign(file os.DirEntry) bool {
	suffix := filepath.Ext(file.Name())
	return file.Name() != pageName && suffix != simPageSuffix && suffix != execPipeSuffix
}

func makePipe(path string) error { return syscall.Mkfifo(path, 0o600) }

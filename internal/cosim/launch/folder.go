package launch

import (
	"cmp"
	"os"
)

const (
	folderPrefix = "fgtime-"
	pageName     = "clock"
	// Each program's files are named by its number and one of these.
	simPageSuffix  = ".sim"
	execPipeSuffix = ".execs"
)

// A folder is private to one session, and holds the files that it shares with its programs.
type folder struct {
	path string
	// held is open for as long as the session lives, which tells other sessions to leave the folder alone.
	held *os.File
}

func newFolder() (*folder, error) {
	// These two are in memory, where the system has them.
	path, err := os.MkdirTemp(cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"), folderPrefix)
	if err != nil {
		path, err = os.MkdirTemp("", folderPrefix)
	}
	if err != nil {
		return nil, err
	}
	f := &folder{path: path, held: hold(path)}
	f.removeStaleNeighbours()
	return f, nil
}

func (f *folder) remove() error {
	defer f.held.Close()
	return os.RemoveAll(f.path)
}

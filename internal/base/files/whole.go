package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// WriteWhole writes data to a file that [Create] accepts. It writes a regular file with [Replace].
func WriteWhole(path string, data []byte, overwrite bool) error {
	file, err := Create(path, overwrite)
	if err != nil {
		return err
	}
	if _, regular := file.(*untouched); regular {
		// Windows cannot rename over a file that is open.
		if err = file.Close(); err == nil {
			err = Replace(path, data)
		}
	} else {
		_, err = file.Write(data)
		err = errors.Join(Cause(err), file.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, Cause(err))
	}
	return nil
}

// Replace writes a draft beside a file and renames it, so that a full disk or a crash leaves the old file as it was.
// It follows a link, and keeps the file's permissions. Only one process at a time may replace a path.
func Replace(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	// The draft always has the same name, so that crashes leave no litter.
	name := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".tmp")
	os.Remove(name)
	draft, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(name)
	if old, err := os.Stat(path); err == nil {
		_ = draft.Chmod(old.Mode().Perm()) // Some file systems have no permissions.
	}
	_, err = draft.Write(data)
	if err := errors.Join(Cause(err), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(name, path)
}

package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// WriteWhole writes data to a file that [Create] accepts. It writes a draft beside the file and
// renames that, so a full disk or a crash leaves the old file as it was.
func WriteWhole(path string, data []byte, overwrite bool) error {
	// Besides making the checks, this gives a new file its usual permissions.
	file, err := Create(path, overwrite)
	if err != nil {
		return err
	}
	if regular, ok := file.(*untouched); ok {
		err = regular.replace(data)
	} else {
		_, err = file.Write(data)
		err = errors.Join(Cause(err), file.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, Cause(err))
	}
	return nil
}

// replace closes the file, and puts one with data in its place.
func (u *untouched) replace(data []byte) error {
	info, statErr := u.file.Stat()
	target, linkErr := filepath.EvalSymlinks(u.file.Name())
	// Windows cannot rename over a file that is open.
	if err := errors.Join(statErr, linkErr, u.Close()); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".fgtime-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_ = draft.Chmod(info.Mode().Perm()) // Some file systems have no permissions.
	_, err = draft.Write(data)
	if err := errors.Join(Cause(err), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), target)
}

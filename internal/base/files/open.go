// Package files opens, creates and decodes the files that users name, and explains
// a failure in plain words.
package files

import (
	"errors"
	"os"
)

// Open opens a regular file for reading, and refuses any other kind: a named pipe
// would hang until someone writes to it. Its error is a bare [Cause].
func Open(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, Cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	file, err := os.Open(path)
	return file, Cause(err)
}

// Cause strips the operation and path from an error, for a message that names the file itself.
func Cause(err error) error {
	if path, ok := errors.AsType[*os.PathError](err); ok {
		return path.Err
	}
	return err
}

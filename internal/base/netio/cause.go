package netio

import (
	"errors"
	"net"
	"os"

	"github.com/fgtime/fgtime/internal/base/files"
)

// Cause strips the operation, path and system call from an error, for a message
// that names the place itself.
func Cause(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	err = files.Cause(err)
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		err = call.Err
	}
	return err
}

// Package oserr says what an error from the operating system means. Windows has
// numbers of its own, which never match syscall.EPIPE and its like.
package oserr

import (
	"errors"
	"net"
	"slices"
)

// BrokenPipe reports whether a write failed because the pipe's reader has left.
func BrokenPipe(err error) bool { return isAny(err, brokenPipe) }

// Refused reports whether nothing listens at the peer's port.
func Refused(err error) bool { return errors.Is(err, refused) }

// Reset reports whether the peer has dropped the connection.
func Reset(err error) bool { return errors.Is(err, reset) }

// Transient reports whether the same call may succeed later with the same input:
// a look-up failed, the network is not up yet, or the disk is full, for example.
func Transient(err error) bool {
	_, lookup := errors.AsType[*net.DNSError](err)
	return lookup || Refused(err) || Reset(err) || isAny(err, transient)
}

func isAny(err error, targets []error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

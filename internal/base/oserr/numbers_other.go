//go:build !windows

package oserr

import "syscall"

const (
	refused = syscall.ECONNREFUSED
	reset   = syscall.ECONNRESET
)

var (
	brokenPipe = []error{syscall.EPIPE}
	transient  = []error{
		syscall.ENETDOWN, syscall.ENETUNREACH, syscall.EHOSTDOWN, syscall.EHOSTUNREACH, syscall.ETIMEDOUT,
		syscall.EADDRNOTAVAIL, syscall.EADDRINUSE, syscall.ENODEV,
		syscall.ENOSPC, syscall.EDQUOT, syscall.EIO, syscall.ESTALE,
		syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM,
	}
)

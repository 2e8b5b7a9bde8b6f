package oserr

import "golang.org/x/sys/windows"

const (
	refused = windows.WSAECONNREFUSED
	reset   = windows.WSAECONNRESET
)

var (
	brokenPipe = []error{windows.ERROR_BROKEN_PIPE, windows.ERROR_NO_DATA, windows.ERROR_PIPE_NOT_CONNECTED}
	transient  = []error{
		windows.WSAENETDOWN, windows.WSAENETUNREACH, windows.WSAEHOSTDOWN, windows.WSAEHOSTUNREACH,
		windows.WSAETIMEDOUT, windows.WSAEADDRNOTAVAIL, windows.WSAEADDRINUSE,
		windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_IO_DEVICE,
		windows.WSAEMFILE, windows.WSAENOBUFS, windows.ERROR_NOT_ENOUGH_MEMORY,
	}
)

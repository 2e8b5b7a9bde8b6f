package netio

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// fionread asks how many bytes wait to be read.
const fionread = 0x4004667f

func isReadable(socket uintptr) bool {
	var waiting, size uint32
	err := windows.WSAIoctl(windows.Handle(socket), fionread, nil, 0, (*byte)(unsafe.Pointer(&waiting)), 4, &size, nil, 0)
	return err == nil && waiting > 0
}

package files

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Map returns the first bytes of a file as memory, in which each write is also one to the file.
func Map(file *os.File, size int) ([]byte, error) {
	handle := windows.Handle(file.Fd())
	mapping, err := windows.CreateFileMapping(handle, nil, windows.PAGE_READWRITE, 0, uint32(size), nil)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(mapping) //nolint:errcheck // The view keeps the mapping alive.
	address, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_WRITE, 0, 0, uintptr(size))
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

// Unmap undoes [Map].
func Unmap(memory []byte) error { return windows.UnmapViewOfFile(uintptr(unsafe.Pointer(&memory[0]))) }

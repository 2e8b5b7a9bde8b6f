package clockpage

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// openExclusively shares the file with readers only.
func openExclusively(path string) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_READ|windows.GENERIC_WRITE, windows.FILE_SHARE_READ,
		nil, windows.OPEN_ALWAYS, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, errTaken
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(handle), path), nil
}

func mapFile(file *os.File) (page, error) {
	mapping, err := windows.CreateFileMapping(windows.Handle(file.Fd()), nil, windows.PAGE_READWRITE, 0, pageSize, nil)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(mapping) //nolint:errcheck // The view keeps the mapping alive.
	address, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_WRITE, 0, 0, pageSize)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), pageSize), nil
}

func unmap(p page) error { return windows.UnmapViewOfFile(uintptr(unsafe.Pointer(&p[0]))) }

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ebitengine/purego"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

// A library is an FMU's native code, with its one instance.
type library struct{ handle, instance uintptr }

func openLibrary(path string) (*library, error) {
	// Some FMUs name the libraries that they bring by paths from the folder of their own.
	if here, err := os.Getwd(); err == nil && os.Chdir(filepath.Dir(path)) == nil {
		defer os.Chdir(here) //nolint:errcheck // The folder was there a moment ago.
	}
	handle, err := openNative(path)
	if err != nil {
		return nil, fmt.Errorf("its library cannot be loaded: %w", err)
	}
	return &library{handle: handle}, nil
}

func (l *library) find(name string) (uintptr, error) {
	function, err := findNative(l.handle, name)
	if err != nil {
		return 0, errors.New("its library has no function " + name)
	}
	return function, nil
}

// bind points each Go function variable at the library's function of that name.
func (l *library) bind(functions map[string]any) error {
	for name, variable := range functions {
		function, err := l.find(name)
		if err != nil {
			return err
		}
		purego.RegisterFunc(variable, function)
	}
	return nil
}

// call calls a function that takes only the instance.
func (l *library) call(name string) error {
	function, err := l.find(name)
	if err != nil {
		return err
	}
	status, _, _ := purego.SyscallN(function, l.instance)
	return check(name, wire.FMIStatus(status))
}

// check turns the status that a function returned into an error, with the reason that the FMU logged.
func check(function string, status wire.FMIStatus) error {
	switch status {
	case wire.FMIOK, wire.FMIWarning:
		return nil
	case wire.FMIDiscard:
		return withReasons(function + " discarded the call")
	case wire.FMIError, wire.FMIFatal:
		return withReasons(function + " failed")
	}
	return fmt.Errorf("%s returned the unknown status %d", function, status)
}

// inOrder runs each call up to the first that fails.
func inOrder(calls ...func() error) error {
	for _, call := range calls {
		if err := call(); err != nil {
			return err
		}
	}
	return nil
}

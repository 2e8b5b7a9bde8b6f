// Package cc builds shared libraries with the machine's C compiler.
package cc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// ErrNone is the error of [Find] on a machine without a compiler.
var ErrNone = errors.New("there is no C compiler")

// A Compiler is a command and its first arguments.
type Compiler []string

// Find returns $CC, or else cc or gcc. MinGW has only gcc.
func Find() (Compiler, error) {
	if named := strings.Fields(os.Getenv("CC")); len(named) > 0 {
		if _, err := exec.LookPath(named[0]); err != nil {
			return nil, fmt.Errorf("there is no C compiler %q, which CC names", named[0])
		}
		return named, nil
	}
	for _, name := range []string{"cc", "gcc"} {
		if _, err := exec.LookPath(name); err == nil {
			return Compiler{name}, nil
		}
	}
	return nil, ErrNone
}

// System returns what the compiler builds for, which need not be this machine: linux, windows or darwin.
func (c Compiler) System(ctx context.Context) (string, error) {
	target, err := c.run(ctx, "-dumpmachine")
	switch {
	case err != nil:
		return "", err
	case strings.Contains(target, "mingw"), strings.Contains(target, "windows"):
		return "windows", nil
	case strings.Contains(target, "darwin"):
		return "darwin", nil
	}
	return "linux", nil
}

// Is32Bit reports whether the compiler, with its first arguments, builds 32-bit code.
func (c Compiler) Is32Bit(ctx context.Context) (bool, error) {
	macros, err := c.run(ctx, "-dM", "-E", "-x", "c", "-")
	return strings.Contains(macros, "__SIZEOF_POINTER__ 4"), err
}

// Library builds a shared library. args are its flags, sources and libraries.
func (c Compiler) Library(ctx context.Context, library string, args ...string) error {
	_, err := c.run(ctx, append([]string{"-O2", "-shared", "-fPIC", "-o", library}, args...)...)
	return err
}

func (c Compiler) run(ctx context.Context, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, c[0], slices.Concat(c[1:], args)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("the C compiler %s: %w: %.2000s", c[0], err, bytes.TrimSpace(output))
	}
	return string(output), nil
}

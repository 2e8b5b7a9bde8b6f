//go:build peers && linux

// Package clients_test builds the C and Python clients, and runs them against Go and against real sessions.
package clients_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var (
	warnings   = strings.Fields("-O2 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror")
	sanitizers = []string{"-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"}
)

func inRoot(t testing.TB, path string) string {
	t.Helper()
	return filepath.Join(rig.Root(t), path)
}

func output(t testing.TB, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

// build compiles a program with warnings as errors.
func build(t testing.TB, compiler, source string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "program")
	output(t, compiler, slices.Concat(warnings, flags, []string{"-I", inRoot(t, "clients/c"), "-o", binary, source})...)
	return binary
}

// inEachLanguage runs a test with the command lines of testdata/NAME.c, under the sanitizers, and of NAME.py.
func inEachLanguage(t *testing.T, name string, test func(t *testing.T, command ...string)) {
	t.Helper()
	source := filepath.Join("testdata", name)
	t.Run("C", func(t *testing.T) { test(t, build(t, "cc", source+".c", append(sanitizers, "-std=c99")...)) })
	t.Run("Python", func(t *testing.T) {
		t.Setenv("PYTHONPATH", inRoot(t, "clients/python"))
		test(t, "python3", "-B", source+".py")
	})
}

// A dialog is a program that answers each line with a line.
type dialog struct {
	t   testing.TB
	in  io.Writer
	out *bufio.Scanner
}

func talkTo(t testing.TB, command []string, args ...string) *dialog {
	t.Helper()
	cmd := exec.Command(command[0], slices.Concat(command[1:], args)...)
	cmd.Stderr = os.Stderr
	in, _ := cmd.StdinPipe() // Start fails too if a pipe cannot be made.
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("%s: %v", cmd, err)
		}
	})
	return &dialog{t, in, bufio.NewScanner(out)}
}

func (d *dialog) ask(words ...any) string {
	d.t.Helper()
	fmt.Fprintln(d.in, words...)
	if !d.out.Scan() {
		d.t.Fatalf("no answer to %v", words)
	}
	return d.out.Text()
}

func TestTheHeadersBuildAsCAndCxx(t *testing.T) {
	for _, source := range []string{"examples/clock/frames.c", "examples/participants/controller.c"} {
		build(t, "cc", inRoot(t, source), "-std=c99")
		build(t, "c++", inRoot(t, source), "-x", "c++", "-std=c++11")
	}
	// A strict C99 program that includes another header first has no POSIX declarations.
	build(t, "cc", inRoot(t, "examples/clock/frames.c"), "-std=c99", "-include", "stdio.h")
	build(t, "cc", inRoot(t, "examples/clock/frames.c"), "-std=c99", "-include", "fgtime_participant.h")
}

func start(t testing.TB, command ...string) *rig.Process {
	t.Helper()
	return rig.StartCommand(t, exec.Command(command[0], command[1:]...))
}

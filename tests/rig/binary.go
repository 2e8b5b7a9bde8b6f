package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/fgtime/fgtime/internal/testkit/short"
)

// ReleasedCommit is the release that today's code must stay compatible with.
const ReleasedCommit = "baaf068a7144a73b6b73c67deb93ac99630679b9"

// Module is the path of fgtime's Go module.
const Module = "github.com/fgtime/fgtime"

// Root returns the top of the checkout.
func Root(t testing.TB) string {
	t.Helper()
	return must(t, root)
}

// Binary returns the path of fgtime, built from the checkout as it is now.
func Binary(t testing.TB) string {
	t.Helper()
	short.Skip(t)
	return must(t, current)
}

// FMUHelper returns the path of fgtime-fmu, which it builds beside [Binary] as a release does.
func FMUHelper(t testing.TB) string {
	t.Helper()
	short.Skip(t)
	return must(t, fmuHelper)
}

// Released returns the path of fgtime as built from [ReleasedCommit].
// It needs git and the repository's history, so its callers go behind the peers tag.
func Released(t testing.TB) string {
	t.Helper()
	short.Skip(t)
	return must(t, released)
}

// ReleasedSource returns a new folder with the files of [ReleasedCommit]. It needs what [Released] needs.
func ReleasedSource(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	if err := exportReleased(Root(t), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func must(t testing.TB, find func() (string, error)) string {
	t.Helper()
	path, err := find()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var root = sync.OnceValues(func() (string, error) {
	return output("", "go", "list", "-m", "-f", "{{.Dir}}", Module)
})

// The go command leaves an output that is up to date alone, so only the first package after a change links.
// Without -buildvcs=false, every commit would count as a change.
var current = shared("fgtime", func(root, binary string) error {
	_, err := output(root, "go", "build", "-buildvcs=false", "-o", binary, "./cmd/fgtime")
	return err
})

var fmuHelper = shared("fgtime-fmu", func(root, binary string) error {
	_, err := output(root, "env", "CGO_ENABLED=0", "go", "build", "-buildvcs=false", "-o", binary, "./cmd/fgtime-fmu")
	return err
})

var released = shared("fgtime-"+ReleasedCommit[:7], func(root, binary string) error {
	if _, err := os.Stat(binary); err == nil {
		return nil // A commit never changes.
	}
	source, err := os.MkdirTemp("", "fgtime-released")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	if err := exportReleased(root, source); err != nil {
		return err
	}
	// An interrupted build must not leave half a binary under the final name.
	draft := binary + ".draft"
	if _, err := output(source, "go", "build", "-buildvcs=false", "-o", draft, "./cmd/fgtime"); err != nil {
		return err
	}
	return os.Rename(draft, binary)
})

// shared returns a function that brings one binary in tests/.bin up to date, once in each process.
// Test packages run side by side, so they take turns at it.
func shared(name string, update func(root, binary string) error) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		top, err := root()
		if err != nil {
			return "", err
		}
		binary := filepath.Join(top, "tests", ".bin", name)
		if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
			return "", err
		}
		turn, err := os.Create(binary + ".lock")
		if err != nil {
			return "", err
		}
		defer turn.Close()
		if err := lock(turn); err != nil {
			return "", fmt.Errorf("locking %s: %w", turn.Name(), err)
		}
		if runtime.GOOS == "windows" {
			binary += ".exe"
		}
		return binary, update(top, binary)
	})
}

func exportReleased(root, dir string) error {
	archive := filepath.Join(dir, "released.tar")
	if _, err := output(root, "git", "archive", "-o", archive, ReleasedCommit); err != nil {
		return fmt.Errorf("the released commit must be in the clone's history: %w", err)
	}
	_, err := output(dir, "tar", "-xf", archive)
	return err
}

// output runs a command in dir, and returns what it prints.
func output(dir, program string, args ...string) (string, error) {
	var log strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &log
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &log)
	}
	return strings.TrimSpace(string(out)), nil
}

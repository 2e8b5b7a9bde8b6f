// Package rig runs the fgtime binary and its peers for end-to-end tests.
//
// Tests wait for conditions and never for durations, so a slow machine makes
// them slower but not wrong. Under -short, a test that needs the binary is skipped.
package rig

import (
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/usersocket"
)

// Patience is how long a test waits for something that must happen.
const Patience = 2 * time.Minute

// Main is the TestMain of an end-to-end package.
func Main(m *testing.M) {
	// Under nohup or in the background a signal is ignored, and the programs under test would inherit that.
	// They do not inherit a handler.
	for _, sig := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	os.Exit(WithOwnSockets(m))
}

// WithOwnSockets runs the tests apart from the user's real sessions, which a command with no address would reach.
func WithOwnSockets(m *testing.M) int {
	dir, err := os.MkdirTemp("", "sockets-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	os.Setenv(usersocket.Variable, dir)
	return m.Run()
}

// Eventually polls until done returns true, and fails after [Patience].
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// File writes content to a new file of that name and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

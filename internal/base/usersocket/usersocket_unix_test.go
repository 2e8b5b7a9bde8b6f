//go:build unix

package usersocket

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func ownFolder(t *testing.T) string {
	t.Helper()
	parent, err := os.MkdirTemp("", "") //nolint:usetesting // The test's own folder has too long a path for a socket.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(parent) })
	t.Setenv(Variable, filepath.Join(parent, "s"))
	return folder()
}

func TestOnlyLiveSessionsAreListed(t *testing.T) {
	dir := ownFolder(t)
	stop, err := Serve(http.NotFoundHandler(), func() Session { return Session{PID: 7, Member: "left"} })
	if err != nil {
		t.Fatal(err)
	}
	killed, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "killed.sock")})
	if err != nil {
		t.Fatal(err)
	}
	killed.SetUnlinkOnClose(false)
	killed.Close()
	sessions, err := List()
	if err != nil || len(sessions) != 1 || sessions[0].Member != "left" {
		t.Fatalf("it lists %v, %v", sessions, err)
	}
	if info, err := os.Stat(sessions[0].Socket); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
	stop()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestAFolderThatOthersCanOpenIsRefused(t *testing.T) {
	dir := ownFolder(t)
	if os.Mkdir(dir, 0o700) != nil || os.Chmod(dir, 0o755) != nil {
		t.Fatal("no folder")
	}
	_, serveErr := Serve(http.NotFoundHandler(), nil)
	_, listErr := List()
	for _, err := range []error{serveErr, listErr} {
		if err == nil || !strings.Contains(err.Error(), "mode 700") {
			t.Errorf("it says %v", err)
		}
	}
}

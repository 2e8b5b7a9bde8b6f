// Package usersocket lets a user's commands find that user's sessions on this machine.
//
// Each session serves HTTP on a Unix socket, in a folder that only its user can open.
package usersocket

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/files"
	"github.com/fgtime/fgtime/internal/base/oserr"
)

const (
	// Variable names another folder for the sockets, which keeps the sessions of one job to themselves.
	Variable = "FGTIME_SOCKETS"
	// URL is the start of every request. Its host is not looked up.
	URL = "http://localhost"

	suffix        = ".sock"
	identityRoute = "/identity"
	answerTime    = 3 * time.Second
)

// A Session says who listens on a socket.
type Session struct {
	PID int
	// Rig is the same for the members of one rig, and Rank orders them.
	Rig  string
	Rank int
	// Member is its name, and File its rig file. Either may be empty.
	Member, File string
	Socket       string `json:"-"`
}

func folder() string {
	if chosen := os.Getenv(Variable); chosen != "" {
		return chosen
	}
	if own := os.Getenv("XDG_RUNTIME_DIR"); own != "" {
		return filepath.Join(own, "fgtime")
	}
	return filepath.Join(os.TempDir(), fmt.Sprint("fgtime-sockets-", os.Getuid()))
}

// checkPrivate refuses a folder in which another user could reach a session, or pose as one.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	case files.CheckOwn(info) != nil, runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0:
		return fmt.Errorf("%s must be this user's own, with mode 700", dir)
	}
	return nil
}

// Serve answers on a new socket until stop is called. identity describes the session to [List].
func Serve(handler http.Handler, identity func() Session) (stop func(), err error) {
	dir, err := filepath.Abs(folder())
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err := cmp.Or(err, checkPrivate(dir)); err != nil {
		return nil, err
	}
	sockets(dir)
	// A socket gets its name only once it listens, or it could be taken for that of a dead session.
	draft := filepath.Join(dir, strings.ToLower(rand.Text()[:10]))
	listener, err := net.Listen("unix", draft)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(os.Chmod(draft, 0o600), os.Rename(draft, draft+suffix)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	server := &http.Server{ReadHeaderTimeout: answerTime}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == identityRoute {
			_ = json.NewEncoder(w).Encode(identity()) // The client may have gone.
			return
		}
		handler.ServeHTTP(w, r)
	})
	go func() { _ = server.Serve(listener) }() // It ends when the server is closed.
	return func() {
		_ = os.Remove(draft + suffix) // Else the next session removes it.
		_ = server.Close()
	}, nil
}

// Transport sends every request to one socket.
func Transport(socket string) *http.Transport {
	return &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
}

// Listening reports whether a socket still has its session. It removes one that was left by a killed session.
func Listening(socket string) bool {
	conn, err := net.DialTimeout("unix", socket, answerTime)
	if err == nil {
		conn.Close()
		return true
	}
	if oserr.Refused(err) {
		_ = os.Remove(socket) // Another command may have been quicker.
	}
	_, err = os.Lstat(socket)
	return err == nil
}

// sockets returns the live sockets in a folder, and removes the dead.
func sockets(dir string) (live []string) {
	entries, _ := os.ReadDir(dir) // The folder has just been checked.
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.Type()&fs.ModeSocket != 0 && strings.HasSuffix(path, suffix) && Listening(path) {
			live = append(live, path)
		}
	}
	return live
}

// List returns this user's sessions, rig by rig. One that does not answer is a rig of its own, with a PID of 0.
func List() ([]Session, error) {
	dir := folder()
	if err := checkPrivate(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var sessions []Session
	for _, socket := range sockets(dir) {
		s, err := identify(socket)
		if err != nil {
			s = Session{Rig: socket}
		}
		s.Socket = socket
		if err == nil || Listening(socket) {
			sessions = append(sessions, s)
		}
	}
	slices.SortFunc(sessions, func(a, b Session) int {
		return cmp.Or(cmp.Compare(a.Rig, b.Rig), cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.PID, b.PID))
	})
	return sessions, nil
}

func identify(socket string) (s Session, err error) {
	client := &http.Client{Transport: Transport(socket), Timeout: answerTime}
	defer client.CloseIdleConnections()
	response, err := client.Get(URL + identityRoute)
	if err != nil {
		return s, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&s)
	return s, err
}

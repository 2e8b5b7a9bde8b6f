package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fgtime/fgtime/internal/base/usersocket"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/serve/web"
	"github.com/fgtime/fgtime/internal/sync/wiring"
	"github.com/fgtime/fgtime/session"
)

var errNoSession = errors.New("this user has no such session on this machine")

// serveUser lets the user's commands reach a session without an address. identity is empty without a rig file.
func serveUser(s *session.Session, identity usersocket.Session) (stop func(), err error) {
	return usersocket.Serve(web.ForOwner(s.Handler()), func() usersocket.Session {
		own := identity
		own.PID, own.Member = os.Getpid(), s.Tree().Get(wiring.GroupPath+"/name").String()
		// The members of a group agree on the address of their reference.
		own.Rig = cmp.Or(own.Rig, s.Tree().Get(wiring.GroupPath+"/member/address").String(), strconv.Itoa(own.PID))
		return own
	})
}

// findLocal returns the user's session that choice names, or any if it is empty, and then the rest of its rig.
func findLocal(choice string) ([]usersocket.Session, error) {
	all, err := usersocket.List()
	if err != nil {
		return nil, usagef("%w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(s usersocket.Session) bool { return !matches(s, choice) })
	switch {
	case len(all) == 0:
		return nil, usagef("%w: start one, or say where it listens with --telnet ADDR or --http ADDR", errNoSession)
	case len(chosen) == 0:
		return nil, usagef("--session %.80q: %w; there are:%s", choice, errNoSession, listSessions(all))
	case chosen[0].Rig != chosen[len(chosen)-1].Rig:
		return nil, usagef("several rigs run on this machine; choose one with --session and a process ID, a member or a file:%s",
			listSessions(chosen))
	}
	rest := slices.DeleteFunc(all, func(s usersocket.Session) bool { return s.Rig != chosen[0].Rig || s == chosen[0] })
	return append(chosen[:1], rest...), nil
}

func matches(s usersocket.Session, choice string) bool {
	file, _ := filepath.Abs(choice) // Without a working directory, no file matches.
	isFile := s.File != "" && (s.File == file || filepath.Dir(s.File) == file || filepath.Base(s.File) == choice)
	return choice == "" || strings.EqualFold(s.Member, choice) || strconv.Itoa(s.PID) == choice || isFile
}

func listSessions(sessions []usersocket.Session) string {
	var list strings.Builder
	for _, s := range sessions {
		line := fmt.Sprintf("%-8d %-12s %s", s.PID, cmp.Or(s.Member, "-"), cmp.Or(s.File, "fgtime run"))
		if s.PID == 0 {
			line = "a session that does not answer, at " + s.Socket
		}
		list.WriteString("\n  " + words.Printable(line))
	}
	return list.String()
}

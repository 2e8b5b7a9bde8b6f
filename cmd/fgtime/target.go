package main

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/propclient"
	"github.com/fgtime/fgtime/internal/base/usersocket"
	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/props/load"
	"github.com/fgtime/fgtime/session"
)

// targetFlags say which running session a command talks to. Their variables
// differ from run's, which would make a second session listen on the same port.
type targetFlags struct {
	telnet, http string
	// session chooses among the user's own sessions. local is the one found, and then the rest of its rig.
	session string
	local   []usersocket.Session
	timeout time.Duration
}

func addTargetFlags(cmd *cobra.Command) *targetFlags {
	f := &targetFlags{}
	cmd.Flags().StringVar(&f.telnet, "telnet", "",
		"the session's telnet `ADDR`, PORT or HOST:PORT (or FGTIME_REMOTE_TELNET)")
	cmd.Flags().StringVar(&f.http, "http", "",
		"its HTTP `ADDR` or URL (or FGTIME_REMOTE_HTTP); a token comes from FGTIME_HTTP_TOKEN")
	cmd.Flags().StringVar(&f.session, "session", "",
		"with no address, which of your sessions on this machine: a member's `NAME`, a rig file or a process ID")
	cmd.Flags().DurationVar(&f.timeout, "timeout", propclient.DefaultTimeout, "how long to wait for each reply")
	return f
}

// dial connects to the session. Close the client when done.
func (f *targetFlags) dial(cmd *cobra.Command) (propclient.Client, error) {
	target, err := f.target()
	if err != nil {
		return nil, err
	}
	return propclient.Dial(cmd.Context(), target)
}

// use runs fn on a connection, and marks a bad path or a refusal as the user's to fix.
func (f *targetFlags) use(cmd *cobra.Command, fn func(context.Context, propclient.Client) error) error {
	c, err := f.dial(cmd)
	if err != nil {
		return err
	}
	defer c.Close()
	err = fn(cmd.Context(), c)
	if missing, ok := errors.AsType[*props.Error](err); ok && errors.Is(err, props.ErrNotFound) {
		theirs, ours := propclient.Nearest(cmd.Context(), c, missing.Path), load.Suggest(session.New().Tree(), missing.Path)
		if meant := cmp.Or(theirs, ours); meant != "" {
			return usagef("%w; did you mean %s?", err, meant)
		}
	}
	_, refused := errors.AsType[propclient.Refusal](err)
	if _, badPath := errors.AsType[*props.Error](err); refused || badPath {
		return usagef("%s", words.Printable(err.Error()))
	}
	return err
}

func (f *targetFlags) target() (target propclient.Target, err error) {
	telnet, http := f.telnet, f.http
	if cmp.Or(telnet, http, f.session) == "" {
		telnet, http = os.Getenv("FGTIME_REMOTE_TELNET"), os.Getenv("FGTIME_REMOTE_HTTP")
	}
	target.Timeout = f.timeout
	switch {
	case f.timeout <= 0:
		return target, usagef("--timeout is %v, but must be above 0", f.timeout)
	case f.telnet != "" && f.http != "":
		return target, usagef("give --telnet or --http, not both")
	case f.session != "" && cmp.Or(telnet, http) != "":
		return target, usagef("give --session or an address, not both")
	case http != "":
		target.Token = strings.TrimSpace(os.Getenv("FGTIME_HTTP_TOKEN"))
		target.HTTP, err = baseURL(http)
		return target, err
	case telnet == "":
		if f.local, err = findLocal(f.session); err == nil {
			target.HTTP, target.Socket = usersocket.URL, f.local[0].Socket
		}
		return target, err
	}
	if target.Telnet, err = netio.Address(strings.TrimPrefix(telnet, "telnet://")); err != nil {
		return target, usagef("--telnet: %w", err)
	}
	return target, nil
}

func baseURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		addr, err := netio.Address(text)
		if err != nil {
			return "", usagef("--http: %w", err)
		}
		return "http://" + addr, nil
	}
	// The text is not repeated, as it may hold a secret.
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" ||
		u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", usagef("--http: a URL must be http[s]://HOST:PORT with at most a path; a token goes in FGTIME_HTTP_TOKEN")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

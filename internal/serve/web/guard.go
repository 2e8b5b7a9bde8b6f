package web

import (
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// A writePolicy says who may write.
type writePolicy string

const (
	writesOpen  writePolicy = "open"
	writesToken writePolicy = "token"
	writesNone  writePolicy = "none"
)

var (
	errReadOnly = fail(http.StatusForbidden,
		"HTTP is read-only beyond loopback; to write, start the session with --http-token-file or %s", tokenVariable)
	errToken = fail(http.StatusUnauthorized,
		"writing needs the session's token, in the header Authorization: Bearer TOKEN")
	errForeign = fail(http.StatusForbidden, "a web page from another origin cannot write")
)

// A guard decides what a request may do.
type guard struct {
	// loopback describes the listener's address, not the client's: a proxy on this machine
	// would make every client look local.
	loopback       bool
	token          *token
	hosts, origins []string
}

func (g *guard) policy() writePolicy {
	switch {
	case g.token != nil:
		return writesToken
	case g.loopback:
		return writesOpen
	}
	return writesNone
}

func (g *guard) mayRead(r *http.Request) error {
	// In DNS rebinding, a page points its own name at 127.0.0.1 and so passes the origin check. Its Host
	// header still has that name. Beyond loopback any name is accepted, since writes there need the token.
	if name := hostName(r.Host); g.loopback && !isLocal(name) && !slices.Contains(g.hosts, name) {
		return fail(http.StatusForbidden,
			"the host %.80q is not known here; use localhost, or start the session with --http-allow-host", name)
	}
	if origin := foreignOrigin(r); origin != "" && !slices.Contains(g.origins, origin) {
		return fail(http.StatusForbidden, "the origin %.80q is not this server's; --http-allow-origin lets it read",
			origin)
	}
	return nil
}

// mayWrite makes the further checks for a write. The request must have passed mayRead.
func (g *guard) mayWrite(r *http.Request) error {
	site := r.Header.Get("Sec-Fetch-Site")
	switch {
	case foreignOrigin(r) != "" || site == "cross-site" || site == "same-site":
		return errForeign
	case g.policy() == writesNone:
		return errReadOnly
	case g.policy() == writesToken && !g.token.admits(r.Header.Get("Authorization")):
		return errToken
	}
	return nil
}

// foreignOrigin returns the origin of the page that made a request, unless that
// is one of ours. Programs other than browsers send none, or ours.
func foreignOrigin(r *http.Request) string {
	origin := strings.ToLower(r.Header.Get("Origin"))
	scheme, host, _ := strings.Cut(origin, "://")
	if host != "" && withoutDefaultPort(host, scheme) == withoutDefaultPort(strings.ToLower(r.Host), scheme) {
		return ""
	}
	return origin
}

func withoutDefaultPort(host, scheme string) string {
	if scheme == "https" {
		return strings.TrimSuffix(host, ":443")
	}
	return strings.TrimSuffix(host, ":80")
}

func hostName(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(hostPort, "[]"), "."))
}

// isLocal reports whether a host name resolves without DNS. An HTTP/1.0 request has an empty one.
func isLocal(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

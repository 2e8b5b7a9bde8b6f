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
	errReadOnly = fail(http.StatusForbidden, "HTTP is read-only beyond loopback; to write, start the session with --http-token-file or %s", tokenVariable)
	errToken    = fail(http.StatusUnauthorized, "writing needs the session's token, in the header Authorization: Bearer TOKEN")
	errForeign  = fail(http.StatusForbidden, "a web page from another origin cannot write")
)

// A guard decides what a request may do.
type guard struct {
	// loopback is that of the listener, not the client: a proxy on this machine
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
	// A page whose name was pointed at 127.0.0.1 passes as our own origin, but still
	// has to send that name. Beyond loopback it has no token, so any name will do.
	if name := hostName(r.Host); g.loopback && !isLocal(name) && !slices.Contains(g.hosts, name) {
		return fail(http.StatusForbidden, "the host %.80q is not known here; use localhost, or start the session with --http-allow-host", name)
	}
	if origin := foreignOrigin(r); origin != "" && !slices.Contains(g.origins, origin) {
		return fail(http.StatusForbidden, "the origin %.80q is not this server's; --http-allow-origin lets it read", origin)
	}
	return nil
}

// mayWrite is for a request that may read.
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

// isLocal reports whether no stranger's DNS has a say in a name. HTTP/1.0 sends none.
func isLocal(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || name == "" || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

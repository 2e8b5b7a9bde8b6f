package web

import (
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/feature"
)

// A mount serves the routes from a program's own HTTP server.
type mount struct {
	mu  sync.Mutex
	env *feature.Env // nil unless the session is running
	// servers are made at their first request.
	servers map[audience]*server
}

func (m *mount) open(env *feature.Env) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.env, m.servers = env, map[audience]*server{}
	env.Defer(m.close)
}

func (m *mount) close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.servers {
		close(s.ending)
	}
	m.env, m.servers = nil, nil
	return nil
}

// ServeHTTP answers a request to a program's own server.
func (f *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s, err := f.mounted(audienceOf(r))
	if err != nil {
		failure := failureOf(err)
		reply(w, failure.Status, failure)
		return
	}
	if !strings.HasPrefix(r.URL.Path, "/") { // http.StripPrefix was given the prefix with its last slash.
		r = r.Clone(r.Context())
		r.URL.Path = "/" + r.URL.Path
	}
	s.ServeHTTP(w, r)
}

func (f *Service) mounted(who audience) (*server, error) {
	m := &f.mount
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.env == nil {
		return nil, fail(http.StatusServiceUnavailable, "the session is not running")
	}
	if m.servers[who] == nil {
		token, err := readToken(f.tokenFile.Get(), m.env.Sources.Env)
		if err != nil && who != owner {
			m.env.Log.Error().Err(err).Msg("the HTTP token")
			return nil, fail(http.StatusInternalServerError, "the HTTP token cannot be read; the log says why")
		}
		g := &guard{loopback: who != anyone, token: token, hosts: f.hosts.Get(), origins: f.origins.Get()}
		if who == owner {
			g.token = nil
		}
		m.servers[who] = f.newServer(m.env, g, &outlet.Health{})
	}
	return m.servers[who], nil
}

// onLoopback reports whether a request came to a loopback address, of a server that names no wider one.
func onLoopback(r *http.Request) bool {
	local, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	if !known || !netio.IsLoopback(local) {
		return false
	}
	server, known := r.Context().Value(http.ServerContextKey).(*http.Server)
	if !known || server.Addr == "" {
		return true
	}
	host := hostName(server.Addr)
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

package web

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/serve/web/metrics"
	"github.com/fgtime/fgtime/props"
)

// A handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

// A route's post is reached only by those who may write.
type route struct{ get, post handler }

type server struct {
	env     *feature.Env
	guard   *guard
	monitor *health.Monitor
	health  *outlet.Health
	writer  *feature.Writer
	elapsed *props.Node
	routes  map[string]route
	// ending is closed after the last frame.
	ending                         chan struct{}
	connections, requests, refused atomic.Int64
}

func (f *Service) newServer(env *feature.Env, g *guard, health *outlet.Health) *server {
	s := &server{env: env, guard: g, monitor: f.monitor, health: health, writer: env.Writer, ending: make(chan struct{})}
	s.elapsed, _ = env.Tree.Find("/sim/time/elapsed-sec") // Every session has it.
	scrape := metrics.Handler(env)
	s.routes = map[string]route{
		"/json":             {get: s.inTurn(s.getNode), post: s.postNode},
		"/run.cgi":          {post: s.runCommand},
		"/PropertyListener": {get: s.propertyListener},
		"/frames":           {get: s.frames},
		"/health":           {get: s.checkHealth},
		"/metrics": {get: s.inTurn(
			func(w http.ResponseWriter, r *http.Request) error { scrape.ServeHTTP(w, r); return nil })},
	}
	s.addDashboard(f.trends)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.health.Received.Add(1)
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// A page that framed the dashboard could trick its user into pressing Pause.
	w.Header().Set("Content-Security-Policy",
		"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	if err := s.dispatch(w, r); err != nil {
		if errors.Is(err, errToken) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="fgtime"`)
		}
		f := failureOf(err)
		reply(w, f.Status, f)
	}
	s.health.Sent.Add(1)
}

// dispatch uses no ServeMux, which would redirect the /json//sim that scripts send.
func (s *server) dispatch(w http.ResponseWriter, r *http.Request) error {
	if err := s.guard.mayRead(r); err != nil {
		s.refused.Add(1)
		return err
	}
	if foreignOrigin(r) != "" {
		w.Header().Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
		w.Header().Set("Vary", "Origin")
	}
	name := r.URL.Path
	if strings.HasPrefix(name, "/json/") {
		name = "/json"
	}
	route, ok := s.routes[name]
	switch {
	case !ok:
		return fail(http.StatusNotFound,
			"%.80q is not one of /, /json/PATH, /PropertyListener, /run.cgi, /frames, /metrics and /health", name)
	case route.get != nil && (r.Method == http.MethodGet || r.Method == http.MethodHead):
		return route.get(w, r)
	case route.post != nil && r.Method == http.MethodPost:
		if err := s.guard.mayWrite(r); err != nil {
			s.refused.Add(1)
			return err
		}
		return route.post(w, r)
	}
	w.Header().Set("Allow", route.methods())
	if r.Method == http.MethodOptions {
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type, X-Requested-With")
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return fail(http.StatusMethodNotAllowed, "%s takes %s, not %.20s", name, route.methods(), r.Method)
}

func (r route) methods() string {
	methods := "OPTIONS"
	if r.post != nil {
		methods = "POST, " + methods
	}
	if r.get != nil {
		methods = "GET, HEAD, " + methods
	}
	return methods
}

// checkHealth fails only for a loop that has stopped, which a restart can cure.
// With strict it fails for anything short of on-grid.
func (s *server) checkHealth(w http.ResponseWriter, r *http.Request) error {
	v, status := s.monitor.Verdict(), http.StatusOK
	if !v.Level.Running() || r.URL.Query().Has("strict") && v.Level != health.OnGrid {
		status = http.StatusServiceUnavailable
	}
	reply(w, status, v)
	return nil
}

// wholeNumber reads a parameter of the query.
func wholeNumber(r *http.Request, name string, fallback, least int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < least {
		return 0, badRequest("%s=%.40q is not a whole number from %d up", name, text, least)
	}
	return n, nil
}

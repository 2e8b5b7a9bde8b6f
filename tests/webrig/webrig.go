// Package webrig talks to the HTTP server of a running fgtime or FlightGear.
package webrig

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

// A Server is a running fgtime or FlightGear.
type Server struct {
	*rig.Process
	URL string
	t   *testing.T
}

// At returns the server that a process runs on a loopback port.
func At(t *testing.T, p *rig.Process, port string) *Server {
	return &Server{p, "http://127.0.0.1:" + port, t}
}

// Start runs a session with --http address.
func Start(t *testing.T, address string, args ...string) *Server {
	p := rig.Start(t, append([]string{"run", "--http", address}, args...)...)
	at := p.Address("http")
	return At(t, p, at[strings.LastIndex(at, ":")+1:])
}

// Request sends one request, on a connection of its own.
func (s *Server) Request(method, path, body string) (status int, reply string) {
	s.t.Helper()
	r, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	r.Close = true
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

// Get returns a property's value as JSON.
func (s *Server) Get(path string) string {
	s.t.Helper()
	var node struct{ Value json.RawMessage }
	if _, reply := s.Request(http.MethodGet, "/json"+path, ""); json.Unmarshal([]byte(reply), &node) != nil {
		s.t.Fatal(reply)
	}
	return string(node.Value)
}

// Await waits until a property has that value, as JSON.
func (s *Server) Await(path, value string) {
	s.t.Helper()
	rig.Eventually(s.t, path+" = "+value, func() bool { return s.Get(path) == value })
}

package web

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A site is a session with a server, whose frames run only when a test says so.
type site struct {
	*featuretest.Session
	t       testing.TB
	host    *scripted.Host
	address string
	client  *http.Client
}

func startSite(t testing.TB, settings ...string) (*site, error) {
	s := &site{
		t: t, host: scripted.New(time.Date(2026, 12, 25, 6, 2, 12, 775e6, time.UTC)),
		client: &http.Client{Transport: &http.Transport{}},
	}
	t.Cleanup(s.client.CloseIdleConnections)
	if !strings.Contains(strings.Join(settings, " "), "/http/address=") {
		settings = append(settings, "/sim/time/http/address=0")
	}
	var err error
	s.Session, err = featuretest.Start(t, s.host, settings, declareWeb)
	if err != nil {
		return nil, err
	}
	_, port, _ := net.SplitHostPort(s.value("/sim/time/links/link/name"))
	s.address = "127.0.0.1:" + port
	return s, nil
}

func newSite(t testing.TB, settings ...string) *site {
	t.Helper()
	s, err := startSite(t, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *site) value(path string) string { return s.Tree.Get(path).String() }

func (s *site) put(path string, v props.Value) {
	s.t.Helper()
	if err := s.Tree.Set(path, v); err != nil {
		s.t.Fatal(err)
	}
}

func headersOf(lines []string) http.Header {
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Set(name, value)
	}
	return header
}

type answer struct {
	status int
	header http.Header
	body   string
	stream io.ReadCloser
}

// open sends a request, and leaves the reply's body unread.
func (s *site) open(method, url, body string, headers ...string) answer {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	s.t.Cleanup(cancel)
	r, err := http.NewRequestWithContext(ctx, method, "http://"+s.address+url, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	r.Header = headersOf(headers)
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { response.Body.Close() })
	return answer{status: response.StatusCode, header: response.Header, stream: response.Body}
}

func (s *site) do(method, url, body string, headers ...string) answer {
	s.t.Helper()
	a := s.open(method, url, body, headers...)
	text, err := io.ReadAll(a.stream)
	if err != nil {
		s.t.Fatal(err)
	}
	a.body = string(text)
	return a
}

// expect makes a request such as "GET /health", whose reply must hold some text.
func (s *site) expect(request, body string, status int, text string, headers ...string) answer {
	s.t.Helper()
	method, url, _ := strings.Cut(request, " ")
	a := s.do(method, url, body, headers...)
	if a.status != status || !strings.Contains(a.body, text) {
		s.t.Errorf("%.80s %.80s %.80q: got %d %.300s, want %d with %s",
			request, body, headers, a.status, a.body, status, text)
	}
	return a
}

type socket struct {
	*websocket.Conn
	t   testing.TB
	ctx context.Context
}

func (s *site) tryDial(url string, headers ...string) (*socket, error) {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	s.t.Cleanup(cancel)
	header := headersOf(headers)
	options := &websocket.DialOptions{HTTPClient: s.client, HTTPHeader: header, Host: header.Get("Host")}
	conn, _, err := websocket.Dial(ctx, "ws://"+s.address+url, options) //nolint:bodyclose // Dial closes it.
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	return &socket{conn, s.t, ctx}, nil
}

func (s *site) dial(url string) *socket {
	s.t.Helper()
	c, err := s.tryDial(url)
	if err != nil {
		s.t.Fatal(err)
	}
	return c
}

func (c *socket) send(message string) {
	c.t.Helper()
	if err := c.Write(c.ctx, websocket.MessageText, []byte(message)); err != nil {
		c.t.Fatal(err)
	}
}

func (c *socket) next() string {
	c.t.Helper()
	_, message, err := c.Read(c.ctx)
	if err != nil {
		c.t.Fatal(err)
	}
	return string(message)
}

// exchange returns all that a message brings about, which may be nothing.
func (c *socket) exchange(message string) (replies []string) {
	c.t.Helper()
	const marker = "/sim/time/config-version"
	c.send(message)
	c.send(`{"command":"get","node":"` + marker + `"}`)
	for reply := c.next(); !strings.Contains(reply, marker); reply = c.next() {
		replies = append(replies, reply)
	}
	return replies
}

func parse[T any](t testing.TB, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %.200s", err, text)
	}
	return v
}

// A message is anything that the server sends.
type message struct {
	failure
	Path   string
	Value  json.RawMessage
	Missed int
}

// declareWeb declares the server together with the monitor that it shows.
func declareWeb(tree *props.Tree) feature.Start {
	monitor := health.Declare(tree)
	start := Declare(tree, monitor).Start
	return func(ctx context.Context, env *feature.Env) error {
		return errors.Join(monitor.Start(ctx, env), start(ctx, env))
	}
}

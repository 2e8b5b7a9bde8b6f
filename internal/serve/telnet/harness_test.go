package telnet

import (
	"bufio"
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

const patience = 2 * time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.loop")) }

type fixture struct {
	*featuretest.Session
	t      testing.TB
	server *server
	addr   string
}

// start runs the feature as a session does.
func start(t testing.TB, settings ...string) *fixture {
	t.Helper()
	f := &fixture{t: t}
	f.run(append(settings, "/sim/time/telnet/address=0"), func(s *server) feature.Start { return s.start })
	f.Poll()
	f.addr = f.Tree.Get("/sim/time/links/link/name").String()
	return f
}

// startBeyondLoopback listens on loopback, but tells the server otherwise.
func startBeyondLoopback(t *testing.T, settings ...string) *fixture {
	t.Helper()
	f := &fixture{t: t}
	f.run(settings, func(s *server) feature.Start {
		return func(_ context.Context, env *feature.Env) error {
			listener, err := env.ListenTCP("telnet", "0")
			if err == nil {
				f.addr = listener.Addr().String()
				s.attach(env, &net.TCPAddr{IP: net.IPv4zero, Port: 5401})
				env.Go(func(ctx context.Context) { netio.Serve(ctx, listener, 8, s.serve, nil) })
			}
			return err
		}
	})
	return f
}

func (f *fixture) run(settings []string, start func(*server) feature.Start) {
	f.t.Helper()
	var err error
	f.Session, err = featuretest.Start(f.t, scripted.New(time.Unix(1_700_000_000, 0)), settings,
		func(tree *props.Tree) feature.Start {
			f.server = declare(tree)
			return start(f.server)
		})
	if err != nil {
		f.t.Fatal(err)
	}
}

type user struct {
	t    testing.TB
	conn net.Conn
	in   *bufio.Reader
}

func (f *fixture) dial() *user {
	f.t.Helper()
	conn, err := net.Dial("tcp", f.addr)
	if err != nil {
		f.t.Fatal(err)
	}
	return f.adopt(conn)
}

// pipe connects without any buffer, so the server blocks as soon as the user stops reading.
func (f *fixture) pipe() *user {
	ours, theirs := net.Pipe()
	f.Go(func(context.Context) { f.server.serve(theirs) })
	return f.adopt(ours)
}

func (f *fixture) adopt(conn net.Conn) *user {
	f.t.Cleanup(func() { conn.Close() })
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		f.t.Fatal(err)
	}
	return &user{f.t, conn, bufio.NewReader(conn)}
}

func (u *user) send(text string) {
	u.t.Helper()
	if _, err := io.WriteString(u.conn, text); err != nil {
		u.t.Fatal(err)
	}
}

// expect fails at the first byte that differs. Anything extra fails the next call.
func (u *user) expect(want string) {
	u.t.Helper()
	var got []byte
	for len(got) < len(want) {
		b, err := u.in.ReadByte()
		got = append(got, b)
		if err != nil || b != want[len(got)-1] {
			rest, _ := u.in.Peek(u.in.Buffered())
			u.t.Fatalf("got %q (%v), want %q", append(got, rest...), err, want)
		}
	}
}

func (u *user) until(end string) string {
	u.t.Helper()
	var got []byte
	for !strings.HasSuffix(string(got[max(0, len(got)-len(end)):]), end) {
		b, err := u.in.ReadByte()
		if err != nil {
			u.t.Fatalf("got %q and %v before %q", got, err, end)
		}
		got = append(got, b)
	}
	return string(got)
}

// ask returns the reply to a command at the root, without its line end and the prompt.
func (u *user) ask(command string) string {
	u.t.Helper()
	u.send(command + "\r\n")
	return strings.TrimSuffix(strings.TrimSuffix(u.until("/> "), "/> "), "\r\n")
}

func (u *user) want(command, want string) {
	u.t.Helper()
	if got := u.ask(command); got != want {
		u.t.Errorf("%.80s: got %q, want %q", command, got, want)
	}
}

func (u *user) wantError(command, cause string) {
	u.t.Helper()
	if got := u.ask(command); !strings.HasPrefix(got, `-ERR "`) || !strings.Contains(got, cause) ||
		strings.Contains(got, "\n") {
		u.t.Errorf("%.80s: got %q, want one line of error about %q", command, got, cause)
	}
}

// rest reads until the server closes the connection.
func (u *user) rest() string {
	u.t.Helper()
	text, err := io.ReadAll(u.in)
	if err != nil {
		u.t.Fatalf("after %q: %v", text, err)
	}
	return string(text)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

package telnet

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
)

func TestNothingListensUnlessAsked(t *testing.T) {
	s, err := featuretest.Start(t, nil, nil, Declare)
	if err != nil || strings.Contains(s.Logged(), "listening") {
		t.Error(err, s.Logged())
	}
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"5401": "127.0.0.1:5401", "0.0.0.0:5401": "0.0.0.0:5401", "socket,bi,60,,5401,tcp": "127.0.0.1:5401",
		"socket,bi,60,localhost,5401,tcp": "localhost:5401", "socket,bi,60,::1,5401,tcp": "[::1]:5401",
		"socket,bi,60,,5401,udp": "", "socket,bi": "", "65536": "", "telnet": "",
	} {
		if got, err := parseAddress(props.Of(text)); (err != nil) != (want == "") ||
			err == nil && got.String() != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAPortInUseFailsTheStart(t *testing.T) {
	addr := start(t).addr
	_, err := featuretest.Start(t, nil, []string{"/sim/time/telnet/address=" + addr}, Declare)
	if err == nil || !strings.Contains(err.Error(), "telnet cannot listen on "+addr) {
		t.Error(err)
	}
}

func TestBeyondLoopbackIsReadOnly(t *testing.T) {
	f := startBeyondLoopback(t, "/demo/x=1")
	u := f.dial()
	for _, command := range []string{
		"set /demo/x 2", "seti /demo/x 2", "setd /demo/x 2", "setf /demo/x 2", "setb /demo/x 0", "del /demo x",
		"run pause", "run property-assign property=/demo/x value=2", "set /sim/time/telnet/allow-writes true",
	} {
		u.wantError(command, "--telnet-allow-writes")
	}
	u.want("get /demo/x", "/demo/x = '1' (unspecified)")
	u.want("get /sim/freeze/clock", "/sim/freeze/clock = 'false' (bool)")
	u.want("subscribe /later", "subscribe /later")
	u.want("get /later", "/later = '' (unknown)")
	f.Set("/later", "now")
	u.expect("/later=now\r\n")
}

func TestWritesBeyondLoopbackCanBeAllowed(t *testing.T) {
	f := startBeyondLoopback(t, "/sim/time/telnet/allow-writes=true")
	f.dial().want("set /sim/speed-up 2", "/sim/speed-up = '2' (double)")
	if !strings.Contains(f.Logged(), "anyone who can reach") {
		t.Error("no warning in", f.Logged())
	}
}

func TestTheBodyOfAnHTTPRequestIsNeverRun(t *testing.T) {
	const body = "\r\nset /sim/speed-up 9\r\n"
	f := start(t)
	if response, err := http.Post("http://"+f.addr+"/", "text/plain", strings.NewReader(body)); err == nil {
		response.Body.Close()
		t.Error("an HTTP client got", response.Status)
	}
	for name, head := range map[string]string{
		"a request line": "POST / HTTP/1.1\r\n",
		"a long URL":     "POST /" + strings.Repeat("a", maxLine) + " HTTP/1.1\r\n",
		"a header":       "host: localhost\r\n",
		"TLS":            "\x16\x03\x01\x02\x00\n",
	} {
		u := f.dial()
		u.send(head + body)
		if got := u.rest(); !strings.HasPrefix(got, `-ERR "closing: `) || strings.Count(got, "\n") != 1 {
			t.Errorf("%s: got %q", name, got)
		}
	}
	u := f.dial()
	u.want("get /sim/speed-up", "/sim/speed-up = '1' (double)")
	u.want("set /protocol HTTP/1.1", "/protocol = 'HTTP/1.1' (string)")
}

func TestLinesAndValuesAreLimited(t *testing.T) {
	u := start(t).dial()
	u.ask("set /x " + strings.Repeat("a", props.MaxQuotaText))
	u.wantError("set /x "+strings.Repeat("b", props.MaxQuotaText+1), "over the limit of 4096 bytes")
	u.want("get /x", "/x = '"+strings.Repeat("a", props.MaxQuotaText)+"' (string)")
	u.want(fmt.Sprintf("%-*s", maxLine-2, "pwd"), "/")
	u.send(fmt.Sprintf("%-*s\r\n", maxLine-1, "pwd"))
	if got := u.rest(); !strings.Contains(got, "over the limit of 8192 bytes") {
		t.Errorf("got %q", got)
	}
}

func TestConnectionsAreLimited(t *testing.T) {
	f := start(t, "/sim/time/telnet/max-connections=2")
	first, second := f.dial(), f.dial()
	first.want("pwd", "/")
	second.want("pwd", "/")
	if got := f.dial().rest(); got != "-ERR \"over the limit of 2 connections\"\r\n" {
		t.Errorf("got %q", got)
	}
	f.Poll()
	second.want("get /sim/time/telnet/connections", "/sim/time/telnet/connections = '2' (int)")
	first.conn.Close()
	eventually(t, "a free seat", func() bool {
		u := f.dial()
		defer u.conn.Close()
		_, _ = u.conn.Write([]byte("pwd\n")) // A refused connection may be gone.
		line, _ := u.in.ReadString('\n')
		return line == "/\r\n"
	})
}

func TestNodesAreLimitedAcrossConnections(t *testing.T) {
	f := start(t)
	var commands strings.Builder
	for i := range feature.MaxClientNodes {
		fmt.Fprintf(&commands, "set /x[%d] 1\n", i)
	}
	u := f.dial()
	u.send("data\n" + commands.String() + "prompt\n")
	u.expect("/> ")
	u = f.dial()
	u.wantError("set /y 1", "10000 nodes")
	if got := u.ask("subscribe /y"); !strings.Contains(got, "Error:") {
		t.Errorf("got %q", got)
	}
	u.want("set /sim/speed-up 2", "/sim/speed-up = '2' (double)")
	u.ask("del / x")
	u.want("set /y 1", "/y = '1' (string)")
}

func TestClientsCannotFloodTheLog(t *testing.T) {
	f := start(t)
	u := f.dial()
	for range 200 {
		u.ask("run nothing")
	}
	if lines := strings.Count(f.Logged(), "command failed"); lines == 0 || lines > 130 {
		t.Errorf("%d lines", lines) // Ten in ten seconds, for as long as a test may take.
	}
}

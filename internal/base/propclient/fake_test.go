package propclient

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fgtime/fgtime/props"
)

const patience = 2 * time.Minute

// fakeTelnet answers each line from replies, and others not at all.
func fakeTelnet(t *testing.T, timeout time.Duration, replies map[string]string) Client {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				for lines := bufio.NewScanner(conn); lines.Scan(); {
					_, _ = io.WriteString(conn, replies[lines.Text()]) // The client may have left.
				}
			}()
		}
	}()
	c, err := dialTelnet(t.Context(), Target{Telnet: listener.Addr().String(), Timeout: patience})
	if err != nil {
		t.Fatal(err)
	}
	c.target.Timeout = timeout
	t.Cleanup(func() { c.Close() })
	return c
}

func fakeWeb(t *testing.T, handler http.HandlerFunc) Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return newWeb(Target{HTTP: server.URL, Token: "secret", Timeout: patience})
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want an error about %q", err, text)
	}
}

func firstChanges(t *testing.T, c Client, n int) (changes []Change) {
	t.Helper()
	enough := errors.New("enough")
	err := c.Watch(t.Context(), []string{"/x"}, func(change Change) error {
		if changes = append(changes, change); len(changes) == n {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) {
		t.Fatal(err)
	}
	return changes
}

func TestAServerOfAnotherKindIsNamed(t *testing.T) {
	for reply, want := range map[string]string{
		"HTTP/1.1 400 Bad Request\r\n\r\n": "speaks HTTP",
		"hello\r\n/> /> ":                  "is not a property's value",
		"/x = '' (none)\r\n/> ?\r\n/> ":    "is not a listing",
	} {
		_, err := fakeTelnet(t, patience, map[string]string{"get /x": reply}).Get(t.Context(), "/x", 0)
		wantError(t, err, want)
	}
	_, err := fakeTelnet(t, time.Millisecond, nil).Get(t.Context(), "/x", 0)
	wantError(t, err, "no answer in 1ms")
	_, err = fakeWeb(t, func(w http.ResponseWriter, _ *http.Request) {
		_,
			_ = io.WriteString(w, "<html>")
	}).Get(t.Context(), "/x", 0)
	wantError(t, err, "is not a property")
}

func TestAnEndlessReplyIsCutOff(t *testing.T) {
	_, err := readReply(strings.NewReader("42\r\n/> "), 6)
	wantError(t, err, "over the limit")
	endless := strings.Repeat(" ", maxReply+1)
	_, err = fakeWeb(t, func(w http.ResponseWriter, _ *http.Request) {
		_,
			_ = io.WriteString(w, endless)
	}).Get(t.Context(), "/x", 0)
	wantError(t, err, "over the limit")
}

func TestTheTokenIsSentButFollowsNoRedirect(t *testing.T) {
	_, err := fakeWeb(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/json/x" || r.Header.Get("Authorization") != "Bearer secret" {
			t.Error(r.URL, r.Header)
		}
		http.Redirect(w, r, "/elsewhere", http.StatusFound)
	}).Get(t.Context(), "/x", 0)
	wantError(t, err, "302")
}

func TestTextThatTelnetWouldChangeIsRefused(t *testing.T) {
	c := fakeTelnet(t, patience, nil)
	for _, text := range []string{"a\r\nrun pause", "a  b", " a", "a\tb"} {
		wantError(t, c.Set(t.Context(), props.Write{Path: "/x", Value: props.Of(text)}), "use HTTP")
	}
}

func TestFlightGear2024sEscapesAreUndone(t *testing.T) {
	c := fakeTelnet(t, patience, map[string]string{
		"get /x":      "/x = '' (none)\r\n/> ",
		"ls /x":       "note =\t'it\\'s\\nlate'\t(string)\r\ndir =\t'C:\\new'\t(string)\r\n/> ",
		"get /x/note": "/x/note = 'it's\nlate' (string)\r\n/> ",
		"get /x/dir":  "/x/dir = 'C:\\new' (string)\r\n/> ",
	})
	n, err := c.Get(t.Context(), "/x", 1)
	if err != nil || n.Find("note").Value != props.Of("it's\nlate") || n.Find("dir").Value != props.Of(`C:\new`) {
		t.Error(n, err)
	}
}

func TestWhatFlightGearCannotPushIsPolled(t *testing.T) {
	tied := fakeTelnet(t, patience, map[string]string{
		"get /x": "/x = 'two\r\nlines' (string)\r\n/> ", "ls /x": "/> ", "pwd": "/\r\n",
		"subscribe /x": "subscribe /x\r\nError:Tied properties cannot register listeners\r\n",
	})
	if got := firstChanges(t, tied, 1); got[0].Value != props.Of("two\r\nlines") {
		t.Error(got)
	}
	var reads atomic.Int32
	lossy := fakeWeb(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Server", "FlightGear/2020.3.16 Mongoose/5.5")
		// The test sees a failure.
		_ = json.NewEncoder(w).Encode(map[string]any{"path": "/x", "type": "int", "value": reads.Add(1)})
	})
	if got := firstChanges(t, lossy, 2); got[1].Value.Int() != got[0].Value.Int()+1 {
		t.Error(got)
	}
}

func TestAGapInThePushesIsReported(t *testing.T) {
	c := fakeTelnet(t, patience, map[string]string{
		"get /x": "/x = '1' (int)\r\n/> ", "ls /x": "/> ", "pwd": "/\r\n" + missedPath + "=7\r\n/x=9.5\r\n",
	})
	if got := firstChanges(t, c, 3); got[1].Missed != 7 || got[2].Value != props.Of(9.5) {
		t.Error(got)
	}
}

func FuzzReplies(f *testing.F) {
	f.Add("/x = '1' (int)\r\n/> a =\t'1'\t(int)\r\nb[1]/\r\n/> ")
	f.Add(`{"path":"/x","type":"double","value":null,"nChildren":1,"children":[{"path":"/x/a","type":"string","value":"b"}]}`)
	f.Add("/x=1e+21")
	f.Fuzz(func(t *testing.T, text string) {
		in := strings.NewReader(text)
		got, _ := readReply(in, maxReply)
		listed, _ := readReply(in, maxReply)
		n := Node{Path: "/x"}
		var j jsonNode
		if n.fill(got, listed) != nil && json.Unmarshal([]byte(text), &j) == nil {
			n = j.node()
		}
		for below := range n.All() {
			if _, err := json.Marshal(JSON(below.Value)); err != nil || !strings.HasPrefix(below.Path, "/") {
				t.Fatal(below, err)
			}
		}
		if c, ok := parsePush(text, map[string]props.Type{"/x": props.Int}); ok && c.Path != "" &&
			c.Path+"="+c.Value.Text() != text {
			t.Fatalf("%q became %+v", text, c)
		}
	})
}

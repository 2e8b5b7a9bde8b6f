package web

import (
	"errors"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/tests/rig"
)

const secret = "correct-horse-battery"

// access returns "write", "read" or "none", after trying every way in.
func (s *site) access(headers ...string) string {
	s.t.Helper()
	var reads, writes []bool
	wrote := func() {
		writes = append(writes, s.value("/sim/speed-up") != "1")
		s.Set("/sim/speed-up", "1")
	}
	for _, url := range []string{"/", "/json/sim", "/metrics", "/frames?count=1", "/dashboard/state"} {
		reads = append(reads, s.do("HEAD", url, "", headers...).status == 200)
	}
	const args = `"children":[{"name":"property","value":"/sim/speed-up"},{"name":"value","value":2}]`
	for url, body := range map[string]string{
		"/json/sim/speed-up": `{"value":2}`, "/run.cgi?value=property-assign": "{" + args + "}",
	} {
		s.do("POST", url, body, headers...)
		wrote()
	}
	c, err := s.tryDial("/PropertyListener", headers...)
	reads = append(reads, err == nil)
	if err == nil {
		defer func() { _ = c.CloseNow() }()
		for _, message := range []string{
			`{"command":"set","node":"/sim/speed-up","value":2}`,
			`{"command":"exec","fgcommand":"property-assign",` + args + "}",
		} {
			c.exchange(message)
			wrote()
		}
	}
	for _, ways := range [][]bool{reads, writes} {
		for _, way := range ways {
			if way != ways[0] {
				s.t.Errorf("%q: the ways in disagree: reads %v, writes %v", headers, reads, writes)
			}
		}
	}
	switch {
	case writes[0]:
		return "write"
	case reads[0]:
		return "read"
	}
	return "none"
}

func TestWhoMayDoWhat(t *testing.T) {
	const at, bearer = "/sim/time/http/", "Authorization: Bearer " + secret
	wide, token := at+"address=0.0.0.0:0", at+"token-file="+rig.File(t, "token", secret+"\n")
	for name, c := range map[string]struct {
		settings []string
		want     map[string]string // by headers
	}{
		"loopback": {nil, map[string]string{
			"": "write", "Origin: http://SELF": "write", "Host: localhost:9|Origin: http://localhost:9": "write",
			"Host: [::1]:9": "write", "Host: LOCALHOST.": "write",
			"Host: localhost:80|Origin: http://localhost": "write",
			"Origin: http://other.test":                   "none",
			"Origin: http://127.0.0.1:1":                  "none", "Origin: null": "none",
			"Host: other.test": "none", "Host: other.test|Origin: http://other.test": "none",
			"Host: localhost.other.test": "none",
			"Sec-Fetch-Site: cross-site": "read", "Sec-Fetch-Site: same-site": "read",
			"Sec-Fetch-Site: same-origin": "write",
		}},
		"allowed names": {[]string{
			at + "allow-host=Rig.test", at + "allow-origin=HTTP://Panel.test:80/",
		}, map[string]string{
			"Host: rig.test|Origin: https://rig.test": "write",
			"Origin: http://panel.test":               "read", "Origin: https://panel.test": "none",
		}},
		"loopback with a token": {[]string{token}, map[string]string{"": "read", bearer: "write"}},
		"beyond loopback": {[]string{wide},
			map[string]string{"": "read", bearer: "read", "Host: rig.test": "read"}},
		"beyond loopback with a token": {[]string{
			wide, token, at + "allow-origin=http://panel.test",
		}, map[string]string{
			"": "read", bearer: "write", "Authorization: bearer " + secret: "write",
			bearer + "|Host: rig.test": "write",
			bearer + "x":               "read", "Authorization: Bearer": "read",
			"Authorization: Basic " + secret:      "read",
			bearer + "|Origin: http://other.test": "none", bearer + "|Origin: http://panel.test": "read",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.settings...)
			for headers, want := range c.want {
				lines := strings.FieldsFunc(strings.ReplaceAll(headers, "SELF", s.address),
					func(c rune) bool { return c == '|' })
				if got := s.access(lines...); got != want {
					t.Errorf("%q may %s, want %s", headers, got, want)
				}
			}
		})
	}
}

func TestRefusalsSayWhatToDoAndAreCounted(t *testing.T) {
	s := newSite(t, "/sim/time/http/token-file="+rig.File(t, "token", secret))
	s.expect("GET /", "", 403, "--http-allow-host", "Host: rig.test")
	s.expect("GET /", "", 403, "--http-allow-origin", "Origin: http://panel.test")
	if a := s.expect("POST /json/sim", "{}", 401, "Bearer TOKEN"); a.header.Get("WWW-Authenticate") == "" {
		t.Error("no challenge")
	}
	s.Poll()
	if s.value("/sim/time/http/refused") != "3" {
		t.Errorf("%s were counted", s.value("/sim/time/http/refused"))
	}
	if policy := s.do("GET", "/", "").header.Get("Content-Security-Policy"); !strings.Contains(policy,
		"frame-ancestors 'none'") {
		t.Errorf("another page can frame the dashboard: %s", policy)
	}
}

func TestTokenFiles(t *testing.T) {
	utf16 := "\xff\xfe" + strings.Join(strings.Split(secret+"\r\n", ""), "\x00") + "\x00"
	t.Setenv(tokenVariable, "the-file-beats-this-one")
	for _, text := range []string{secret, "\ufeff" + secret + "\r\n", "\n  " + secret + " \n\n", utf16} {
		if token, err := readToken(rig.File(t, "token", text), true); err != nil || !token.admits("Bearer "+secret) {
			t.Errorf("%q: %v", text, err)
		}
	}
	for text, want := range map[string]string{
		"": "holds 0 characters", secret[:minToken-1]: "holds 15", strings.Repeat("x", maxToken+1): "holds 513",
		secret + "\n" + secret: "one word", strings.Repeat("\n", maxTokenFile+1): "4096 bytes",
	} {
		_, err := startSite(t, "/sim/time/http/token-file="+rig.File(t, "token", text))
		if !errors.Is(err, feature.ErrInput) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), secret[:10]) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, setting := range []string{
		"allow-origin=*", "allow-origin=null", "allow-origin=panel.test",
		"allow-origin=http://panel.test/page", "allow-host=*", "allow-host=http://rig.test",
	} {
		if _, err := startSite(t, "/sim/time/http/"+setting); err == nil || !strings.Contains(err.Error(), "such as") {
			t.Errorf("%s: %v", setting, err)
		}
	}
}

func TestLimitsOfConnections(t *testing.T) {
	short.Skip(t)
	s := newSite(t)
	s.expect("GET /", "", 431, "", "X-Filler: "+strings.Repeat("x", maxHeader+4097)) // net/http allows 4 KiB more.
	open := func(n int) {
		rig.Eventually(t, "connections",
			func() bool { s.Poll(); return s.value("/sim/time/http/connections") == strconv.Itoa(n) })
	}
	open(0)
	var last *socket
	for range maxConnections {
		last = s.dial("/PropertyListener")
	}
	open(maxConnections)
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	reply := make([]byte, 512)
	if n, err := conn.Read(reply); err != nil || !strings.HasPrefix(string(reply), "HTTP/1.1 503") ||
		!strings.Contains(string(reply[:n]), "512 connections") {
		t.Errorf("got %s, %v", reply[:n], err)
	}
	_ = last.CloseNow()
	open(maxConnections - 1)
	s.expect("GET /json/sim", "", 200, "model-hz")
}

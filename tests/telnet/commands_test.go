package telnet_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestCommands(t *testing.T) {
	for _, service := range []string{"telnet", "http"} {
		t.Run(service, func(t *testing.T) {
			config := rig.File(t, "c.xml", `<PropertyList><my><n type="int">1</n><id type="long">1</id><sub><s>a&#10;b</s></sub></my></PropertyList>`)
			addr := rig.Start(t, "run", "--wait", "eco", "--config", config, "--"+service, "0").Address(service)
			for _, c := range []struct {
				line   string
				status int
				want   string // all of stdout, or part of stderr
			}{
				{"get /sim/model-hz", 0, "120\n"},
				{"get /sim/model-hz sim/speed-up", 0, "/sim/model-hz=120\n/sim/speed-up=1\n"},
				{"get --json /my/n /sim/freeze/clock", 0, "{\n  \"/my/n\": 1,\n  \"/sim/freeze/clock\": false\n}\n"},
				{"ls /my", 0, "n    int     1\nid   long    1\nsub/\n"},
				{"set /sim/time/frame-time-offset-ms -2.5", 0, "/sim/time/frame-time-offset-ms=-2.5\n"},
				{"set /sim/model-hz=201/2 /sim/freeze/clock yes", 0, "/sim/model-hz=100.5\n/sim/freeze/clock=true\n"},
				{"set /sim/time/single-step 3", 0, "/sim/time/single-step=0\n"},
				{"set /my/id 9007199254740993", 0, "/my/id=9007199254740993\n"},
				{"set --create /new/on=true /new/x[1]=2 /new/s=a=b", 0, "/new/on=true\n/new/x[1]=2\n/new/s=a=b\n"},
				{"ls /new", 0, "on    bool    true\nx[1]  double  2\ns     string  a=b\n"},
				{"watch --count 2 /new", 0, "/new/on=true\n/new/x[1]=2\n"},
				{"watch --count 1 --every 1s /my/n", 0, "/my/n=1\n"},

				{"get /sim/model-hs", 2, "did you mean /sim/model-hz?"},
				{"get /sim/9", 2, "not a property path"},
				{"ls /nowhere", 2, "no such property"},
				{"watch /nowhere", 2, "no such property"},
				{"set /sim/speedup 2", 2, "did you mean /sim/speed-up?"},
				{"set /sim/speed-up -1", 2, "out of the range"},
				{"set /sim/time/elapsed-sec 0", 2, "output"},
				{"set /sim/freeze true", 2, "holds other properties"},
				{"set /my/id=5 /my/n=abc", 2, "not a finite number"},
				{"set /my/n 2.5", 2, "not a whole number"},
				{"set /my/n", 2, "has no value"},
				{"get /my/n /my/id", 0, "/my/n=1\n/my/id=9007199254740993\n"},
			} {
				p := rig.Run(t, "", append(strings.Fields(c.line), "--"+service, addr)...)
				if status := p.Wait(); status != c.status || status == 0 && p.Stdout() != c.want || status != 0 && !strings.Contains(p.Stderr(), c.want) {
					t.Errorf("%s: status %d, %q, %q; want %d, %q", c.line, status, p.Stdout(), p.Stderr(), c.status, c.want)
				}
			}
			t.Setenv("FGTIME_REMOTE_"+strings.ToUpper(service), addr)
			if got := rig.Run(t, "", "get", "/my/sub").Stdout(); !strings.HasPrefix(got, "/my/sub/s=a") || strings.Count(got, "\n") != 1 {
				t.Errorf("a value of two lines gave %q", got)
			}
		})
	}
}

func TestWatchSeesEveryFrameAndFailsWhenTheSessionGoes(t *testing.T) {
	session := rig.Start(t, "run", "--wait", "eco", "--http", "0")
	watch := rig.Start(t, "watch", "--json", "--http", session.Address("http"), "/sim/time/grid/frame")
	rig.Eventually(t, "20 frames", func() bool { return strings.Count(watch.Stdout(), "\n") >= 20 })
	session.Signal(os.Kill)
	if status := watch.Wait(); status != 1 || !strings.Contains(watch.Stderr(), "closed the connection") {
		t.Errorf("status %d", status)
	}
	last := -1
	for line := range strings.Lines(watch.Stdout()) {
		var change struct{ Value int }
		if err := json.Unmarshal([]byte(line), &change); err != nil || last >= 0 && change.Value != last+1 {
			t.Fatalf("after frame %d came %s (%v)", last, line, err)
		}
		last = change.Value
	}
}

func TestAWriteOverHTTPCarriesTheToken(t *testing.T) {
	const token = "a-token-for-this-test-only"
	t.Setenv("FGTIME_HTTP_TOKEN", token)
	url := "http://" + rig.Start(t, "run", "--wait", "eco", "--http", "0").Address("http") + "/"
	if p := rig.Run(t, "", "set", "--http", url, "/sim/speed-up", "2"); p.Wait() != 0 {
		t.Error("refused with the token")
	}
	t.Setenv("FGTIME_HTTP_TOKEN", "another-token-than-that")
	if p := rig.Run(t, "", "set", "--http", url, "/sim/speed-up", "3"); p.Wait() != 2 || !strings.Contains(p.Stderr(), "token") {
		t.Error("not refused with another")
	}
}

func TestBadUsageContactsNobody(t *testing.T) {
	for line, want := range map[string]string{
		"get /x":                           "--telnet ADDR or --http ADDR",
		"get /x --telnet 0 --http 0":       "not both",
		"get /x --telnet 99999":            "port up to 65535",
		"get /x --http ftp://127.0.0.1:0":  "a URL must be",
		"get /x --http http://a:b@[::1]:0": "FGTIME_HTTP_TOKEN",
		"get /x --telnet 0 --timeout 0s":   "above 0",
		"set /x 1 --nonsense":              "unknown flag",
		"set":                              "needs PATH VALUE",
		"watch /x --count 0":               "at least 1",
		"watch /x --every 0s":              "at least 1ms",
	} {
		if p := rig.Run(t, "", strings.Fields(line)...); p.Wait() != 2 || !strings.Contains(p.Stderr(), want) {
			t.Errorf("%s: status %d, %q", line, p.Wait(), p.Stderr())
		}
	}
}

func TestTheWrongProtocolIsNamed(t *testing.T) {
	session := rig.Start(t, "run", "--wait", "eco", "--telnet", "0", "--http", "0")
	for flag, other := range map[string]string{"--telnet": "http", "--http": "telnet"} {
		p := rig.Run(t, "", "get", flag, session.Address(other), "/sim")
		if p.Wait() != 1 || !strings.Contains(p.Stderr(), "speaks HTTP") && !strings.Contains(p.Stderr(), "the telnet port?") {
			t.Errorf("%s: status %d, %q", flag, p.Wait(), p.Stderr())
		}
	}
}

// Package web tests the HTTP server of the binary.
package web

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/session"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func baseURL(p *rig.Process) string {
	at := p.Address("http")
	return "http://127.0.0.1" + at[strings.LastIndex(at, ":"):]
}

func request(t testing.TB, method, url, body, token string) (status int, reply string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func get(t testing.TB, url string) string {
	t.Helper()
	status, reply := request(t, http.MethodGet, url, "", "")
	if status != http.StatusOK {
		t.Fatalf("%s: %d %s", url, status, reply)
	}
	return reply
}

func TestABarePortIsLoopbackAndCannotBeTakenTwice(t *testing.T) {
	address := rig.Start(t, "run", "--http", "0").Address("http")
	if !strings.HasPrefix(address, "127.0.0.1:") {
		t.Errorf("it listens on %s", address)
	}
	second := rig.Run(t, "", "run", "--http", address)
	if second.Wait() != 1 || !strings.Contains(second.Stderr(), "http cannot listen on "+address) {
		t.Errorf("status %d: %s", second.Wait(), second.Stderr())
	}
}

func TestTheTokenComesFromTheEnvironmentAndShowsNowhere(t *testing.T) {
	const token = "correct-horse-battery"
	t.Setenv("FGTIME_HTTP_TOKEN", token)
	p := rig.Start(t, "run", "--http", "0.0.0.0:0")
	url := baseURL(p)
	var seen string
	for given, want := range map[string]int{"": 401, token + "x": 401, token: 200} {
		status, reply := request(t, http.MethodPost, url+"/json/sim/speed-up", `{"value":2}`, given)
		if seen += reply; status != want {
			t.Errorf("with %q: %d %s", given, status, reply)
		}
	}
	for _, path := range []string{"/json/?d=32", "/metrics", "/dashboard/state"} {
		seen += get(t, url+path)
	}
	if seen += p.Stderr(); strings.Contains(seen, token) || !strings.Contains(seen, "\nfgtime_speed_up 2\n") {
		t.Error("the token shows, or the write does not")
	}
}

func TestFramesStreamUntilTheSessionEnds(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no signals")
	}
	p := rig.Start(t, "run", "--http", "0", "--out", "-")
	response, err := http.Get(baseURL(p) + "/frames")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	head := make([]byte, 2000)
	if _, err := io.ReadFull(response.Body, head); err != nil {
		t.Fatal(err)
	}
	p.Signal(os.Interrupt)
	rest, err := io.ReadAll(response.Body)
	if p.Wait(); err != nil || !strings.HasSuffix(p.Stdout(), string(head)+string(rest)) {
		t.Errorf("the stream is not the end of the trace: %v", err)
	}
}

func TestEveryDeclaredNumberIsASoundMetric(t *testing.T) {
	radio := rig.Start(t, "run", "--http", "0", "--group", "0", "--multiplay", "in,20,127.0.0.1,0")
	at := radio.AwaitLog(`listening address=127.0.0.1:(\d+) service=multiplay`)
	rig.Start(t, "run", "--callsign", "LEAD", "--multiplay", "out,20,127.0.0.1,"+at)
	var page string
	rig.Eventually(t, "a member and a peer", func() bool {
		page = get(t, baseURL(radio)+"/metrics")
		return strings.Contains(page, `fgtime_multiplayer_valid{callsign="LEAD",index="0"} 1`) && strings.Contains(page, "\nfgtime_group_member_offset_seconds{")
	})
	problems, err := promlint.New(strings.NewReader(page)).Lint()
	if err != nil || len(problems) > 0 {
		t.Errorf("%v %v", problems, err)
	}
	for _, spec := range session.New().Tree().Specs() {
		table, _, indexed := strings.Cut(spec.Path, "[N]")
		if spec.Type < props.String && (!indexed || strings.Contains(page, table+"[N]")) && !strings.Contains(page, " "+spec.Path+": ") {
			t.Errorf("%s has no metric; does another property have the same name?", spec.Path)
		}
	}
}

func TestTheDashboardNamesOnlyDeclaredProperties(t *testing.T) {
	declared := map[string]bool{}
	for _, spec := range session.New().Tree().Specs() {
		declared[spec.Path] = true
	}
	files, err := filepath.Glob(filepath.Join(rig.Root(t), "internal/serve/web/dashboard/*"))
	if err != nil || len(files) == 0 {
		t.Fatal("no dashboard: ", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		table := ""
		for _, match := range regexp.MustCompile(`data-rows="(.*?)"|data-field="(.*?)"|"(/sim/.*?)"`).FindAllStringSubmatch(string(text), -1) {
			path := match[3]
			if match[1] != "" {
				table = match[1]
			} else if match[2] != "" {
				path = table + "[N]/" + match[2]
			}
			if path != "" && path != "/sim/time/links" && !declared[path] {
				t.Errorf("%s names %s", filepath.Base(file), path)
			}
		}
	}
}

package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func scrape(t *testing.T, h http.Handler, want ...string) string {
	t.Helper()
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if w.Code != http.StatusOK {
		t.Fatalf("status %d: %s", w.Code, w.Body)
	}
	for _, line := range want {
		if !strings.Contains(w.Body.String(), "\n"+line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
	return w.Body.String()
}

func TestClocksAppearInBaseUnits(t *testing.T) {
	host := scripted.New(time.Unix(1_800_000_000, 0))
	s, err := featuretest.Start(t, host, []string{
		"/sim/model-hz=100", "/sim/frame-rate-throttle-hz=100", "/sim/time/frame-time-offset-ms=2",
	})
	if err != nil {
		t.Fatal(err)
	}
	h := Handler(s.Env)
	s.Frame()
	host.Sleep(13 * time.Millisecond)
	s.Frame()
	scrape(t, h,
		"fgtime_model_hertz 100", "fgtime_frame_time_offset_seconds 0.002", "fgtime_elapsed_seconds 0.01",
		"fgtime_grid_late_seconds 0.003", "fgtime_freeze_clock 0",
		"# TYPE fgtime_grid_late_frames_total counter", "fgtime_grid_late_frames_total 1",
		`fgtime_policy_name{name="grid"} 1`, `fgtime_policy_name{name="capped"} 0`,
		`fgtime_frame_lateness_seconds_bucket{le="0.0025"} 1`, `fgtime_frame_lateness_seconds_bucket{le="0.005"} 2`,
	)
}

func TestRowsComeAndGo(t *testing.T) {
	s, err := featuretest.Start(t, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	h := Handler(s.Env)
	first, twin := s.Link("generic", "a \"b\"\n\xff"), s.Link("generic", "a \"b\"\n\xff")
	first.Sent.Add(3)
	twin.Set(outlet.Down, "free text")
	s.Poll()
	const name = `kind="generic",name="a \"b\"\n` + "\ufffd\""
	page := scrape(t, h, `fgtime_link_sent_total{index="0",`+name+`} 3`,
		`fgtime_link_state{index="1",`+name+`,state="down"} 1`)
	if strings.Contains(page, "free text") {
		t.Error("free text became a label")
	}
	s.Unlink(first)
	if page := scrape(t, h, `fgtime_link_sent_total{index="1",`+name+`} 0`); strings.Contains(page, `index="0"`) {
		t.Error("a removed row is still shown")
	}
}

func TestAProgramsOwnDeclarationsAppearButPlainNodesDoNot(t *testing.T) {
	s, err := featuretest.Start(t, nil, []string{"/plain/number=7"}, func(tree *props.Tree) feature.Start {
		props.Declare[float64](tree, props.Spec{Path: "/Engine/spool.up-ms", Unit: "ms", Default: "250"})
		props.Declare[float64](tree, props.Spec{Path: "/engine/spool-up-sec", Unit: "s", Default: "9"})
		props.Declare[string](tree, props.Spec{Path: "/engine/file", Access: props.Startup, Default: "private.txt"})
		return func(context.Context, *feature.Env) error { return nil }
	})
	if err != nil {
		t.Fatal(err)
	}
	page := scrape(t, Handler(s.Env), "fgtime_engine_spool_up_seconds 0.25")
	if strings.Contains(page, "plain_number") || strings.Contains(page, "private.txt") {
		t.Error("a plain node or a text setting is shown")
	}
}

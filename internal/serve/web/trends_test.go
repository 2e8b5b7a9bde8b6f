package web

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

// idleTrends takes a sample only when the test says so.
func idleTrends(s *site, samplers ...signals.Sampler) *trends {
	return &trends{env: s.Env, samplers: samplers, byPath: map[string]*trend{}}
}

func pointsOf(t *testing.T, all *trends, after int64, paths ...string) string {
	t.Helper()
	news, err := all.since(after, paths, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(news.Points)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestATrendDatesASignalByItsStepAndAnyOtherPropertyByTheFrame(t *testing.T) {
	s := newSite(t, "/plain=2.5", "/signal=0", "/text=high")
	all := idleTrends(s, func(n *props.Node) (signals.Sample, bool) {
		return signals.Sample{Run: 3, Step: 60, Value: props.Of(true)}, n.Path() == "/signal"
	})
	paths := []string{"/plain", "/signal", "/text", "/missing"}
	pointsOf(t, all, 0, paths...)
	s.Frame()
	all.sample(time.Time{})
	if got := pointsOf(t, all, 0, paths...); got != `{"/missing":[],"/plain":[[0,0,2.5]],"/signal":[[3,0.5,1]],"/text":[]}` {
		t.Errorf("the points are %s", got)
	}

	seen := all.count
	s.Set("/plain", "4")
	all.sample(time.Time{})
	all.sample(time.Time{})
	if got := pointsOf(t, all, seen, paths[:2]...); got != `{"/plain":[[0,0,4]],"/signal":[]}` {
		t.Errorf("while sim time stood still came %s", got)
	}
}

func TestTrendsAreBounded(t *testing.T) {
	all := idleTrends(newSite(t))
	for i := range 2 * maxTrends {
		if _, err := all.since(0, []string{fmt.Sprint("/p", i)}, time.Unix(int64(i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	if len(all.byPath) != maxTrends || all.byPath[fmt.Sprint("/p", maxTrends)] == nil {
		t.Errorf("the trends are %v", all.byPath)
	}
	if all.sample(time.Unix(2*maxTrends, 0).Add(forgetAfter)) {
		t.Error("trends that nobody asks for are kept")
	}
	var long trend
	for i := range 3 * maxPoints {
		long.add(point{sim: float64(i)})
	}
	if n := len(long.points); n > maxPoints || long.points[n-1].sim != 3*maxPoints-1 {
		t.Errorf("a long trend has %d points", n)
	}
}

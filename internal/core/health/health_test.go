package health

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
)

func TestEachThresholdFromBothSides(t *testing.T) {
	const ms = time.Millisecond
	for _, c := range []struct {
		name   string
		change func(*evidence)
		level  Level
		reason string
	}{
		{"all is well", func(*evidence) {}, OnGrid, ""},
		{"no frame yet", func(e *evidence) { e.started = false }, Starting, "no frame"},
		{"a second overdue", func(e *evidence) { e.overdue = time.Second }, OnGrid, ""},
		{"more overdue", func(e *evidence) { e.overdue = time.Second + 1 }, Stalled, "1.0 s overdue"},
		{"a tenth late", func(e *evidence) { e.recent.late = 10 }, OnGrid, ""},
		{"more late", func(e *evidence) { e.recent.late = 11 }, Degraded, "11 of the last 100 frames began over 1 ms"},
		{"two oversteps", func(e *evidence) { e.recent.oversteps = 2 }, OnGrid, ""},
		{"three oversteps", func(e *evidence) { e.recent.oversteps = 3 }, Degraded, "a step or more"},
		{"a quarter overstep", func(e *evidence) { e.recent.oversteps = 25 }, Degraded, "a step or more"},
		{"more overstep", func(e *evidence) { e.recent.oversteps = 26 }, OffGrid, "a step or more"},
		{"slow policy", func(e *evidence) { e.slow = true }, Degraded, "cannot keep up"},
		{"drift of a step", func(e *evidence) { e.drift = -10 * ms }, OnGrid, ""},
		{"more drift", func(e *evidence) { e.drift = -11 * ms }, Degraded, "11.00 ms from the wall clock"},
		{"a locked clock need not match the wall", func(e *evidence) { e.Steered, e.drift = true, time.Hour }, OnGrid, ""},
		{"the gravest comes first", func(e *evidence) { e.drift, e.recent.oversteps = time.Second, 50 }, OffGrid, "50 of"},
	} {
		e := evidence{started: true, Findings: feature.Findings{Step: 10 * ms}, recent: counts{frames: 100}}
		c.change(&e)
		v := e.judge()
		if first := append(v.Reasons, "")[0]; v.Level != c.level || !strings.Contains(first, c.reason) || (first == "") != (c.reason == "") {
			t.Errorf("%s: got %v, want %s because of %q", c.name, v, c.level, c.reason)
		}
	}
}

type watched struct {
	*featuretest.Session
	*testing.T
	host    *scripted.Host
	monitor *Monitor
}

func watch(t *testing.T, settings ...string) *watched {
	w := &watched{T: t, host: scripted.New(time.Unix(1_800_000_000, 0))}
	var err error
	w.Session, err = featuretest.Start(t, w.host, settings, func(tree *props.Tree) feature.Start {
		w.monitor = Declare(tree)
		return w.monitor.Start
	})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// run does that much work before each frame, and polls after it.
func (w *watched) run(frames int, work time.Duration) {
	for range frames {
		w.host.Sleep(work)
		w.Frame()
		w.Poll()
	}
}

func (w *watched) expect(level Level, reason string) {
	w.Helper()
	w.Poll()
	got, why := w.Tree.Get("/sim/time/grid/verdict").String(), w.Tree.Get("/sim/time/grid/verdict-reason").String()
	if got != string(level) || !strings.Contains(why, reason) || w.monitor.Verdict().Level != level {
		w.Fatalf("got %s because of %q, want %s because of %q", got, why, level, reason)
	}
}

func TestVerdictFollowsASession(t *testing.T) {
	w := watch(t)
	w.expect(Starting, "no frame")
	w.run(60, 0)
	w.expect(OnGrid, "")
	w.Set("/sim/freeze/clock", "true")
	w.run(1, 0)
	w.expect(OnGrid, "")

	w.host.Sleep(2 * time.Second)
	w.expect(Stalled, "2.0 s overdue")
	w.run(1, 0)
	w.expect(Degraded, "120 steps were lost")
	if !strings.Contains(w.Logged(), `"lost_steps":120`) {
		t.Errorf("the stall was not logged: %s", w.Logged())
	}
	w.run(301, 0)
	w.expect(OnGrid, "")

	w.run(200, 30*time.Millisecond)
	w.expect(OffGrid, "a step or more late")
	w.run(310, 0)
	w.expect(OnGrid, "")

	health := w.Link("generic", "sink")
	health.Set(outlet.Down, "broken")
	w.Poll()
	w.expect(Degraded, "the link generic sink is down")
	w.Unlink(health)
	w.host.StepWall(time.Second)
	w.expect(Degraded, "1000.00 ms from the wall clock")
}

func TestSlowFramesAreNoStall(t *testing.T) {
	w := watch(t, "/sim/model-hz=1.5", "/sim/frame-rate-throttle-hz=0.25")
	w.run(1, 0)
	w.host.Sleep(4900 * time.Millisecond)
	w.expect(OnGrid, "")
	w.host.Sleep(200 * time.Millisecond)
	w.expect(Stalled, "overdue")
}

func TestTheWaitForALaterOffsetIsNoStall(t *testing.T) {
	w := watch(t, "/sim/time/frame-time-offset-ms=-500")
	w.run(1, 0)
	w.Set("/sim/time/frame-time-offset-ms", "1000")
	w.host.Sleep(2500 * time.Millisecond)
	w.expect(OnGrid, "")
	w.host.Sleep(100 * time.Millisecond)
	w.expect(Stalled, "overdue")
}

func TestHistorySumsUpEachPollAndIsBounded(t *testing.T) {
	w := watch(t, "/sim/model-hz=100", "/sim/frame-rate-throttle-hz=100")
	w.run(1, 0)
	before := w.monitor.Uptime()
	for _, work := range []time.Duration{13, 8, 11} { // Late by 3, 1 and 2 ms.
		w.host.Sleep(work * time.Millisecond)
		w.Frame()
	}
	w.Poll()
	got := w.monitor.History(before)
	if len(got) != 1 || got[0].Frames != 3 || !near(got[0].LateMedian, 2000) || !near(got[0].LateMax, 3000) {
		t.Fatalf("got %+v", got)
	}
	w.run(historyLength, 0)
	if all := w.monitor.History(-1); len(all) != historyLength || all[0].At <= got[0].At {
		t.Fatalf("%d samples, from %v", len(all), all[0].At)
	}
}

func TestLatenessPercentilesForgetOldFrames(t *testing.T) {
	s := watch(t, "/sim/frame-rate-throttle-hz=10")
	s.Frame()
	s.host.Sleep(105 * time.Millisecond)
	s.Frame()
	s.Frame()
	s.Poll()
	at := func(name string) float64 { return s.Tree.Get("/sim/time/grid/late-" + name + "-us").Float() }
	if at("p50") != 0 || math.Abs(at("max")-5000) > 50 {
		t.Errorf("p50 %v, max %v", at("p50"), at("max"))
	}
	for range 100 {
		s.Frame()
	}
	if s.Poll(); at("max") != 0 {
		t.Errorf("10 s later the max is %v", at("max"))
	}
}

// near allows for the histogram's resolution of 1 %.
func near(d time.Duration, micros float64) bool {
	return math.Abs(units.Micros(d)-micros) <= micros/100
}

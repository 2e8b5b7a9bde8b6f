package clockprops_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
)

// start returns a session that has run frame 0 at noon.
func start(t *testing.T, settings ...string) (*featuretest.Session, *scripted.Host) {
	t.Helper()
	host := scripted.New(time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC))
	s, err := featuretest.Start(t, host, settings)
	if err != nil {
		t.Fatal(err)
	}
	s.Frame()
	return s, host
}

func expect(t *testing.T, s *featuretest.Session, values map[string]string) {
	t.Helper()
	for path, want := range values {
		if got := s.Tree.Get(path); got.Type().String()+" "+got.Text() != want {
			t.Errorf("%s is %s %s, want %s", path, got.Type(), got.Text(), want)
		}
	}
}

func TestFlightGearsNamesAndTypes(t *testing.T) {
	s, host := start(t, "/sim/time/mp-clock-offset_sec=-0.5", "/sim/speed-up=2")
	host.Sleep(1504 * time.Millisecond)
	s.Frame()
	s.Poll()
	expect(t, s, map[string]string{
		"/sim/model-hz": "int 120", "/sim/frame-rate-throttle-hz": "double 60",
		"/sim/max-simtime-per-frame": "double 1",
		"/sim/freeze/clock":          "bool false", "/sim/time/mp-clock-offset-sec": "double -0.5",
		"/sim/time/steady-clock-sec": "double 43201.5", "/sim/time/mp-clock-sec": "double 43201",
		"/sim/time/dt-remainder-sec": "double 0.004", "/sim/time/dt-remainder": "double 0.004",
		"/sim/time/delta-realtime-sec": "double 1", "/sim/time/delta-sec": "double 2",
		"/sim/time/elapsed-sec":   "double 2",
		"/sim/time/frame-wait-ms": "double 0", "/sim/frame-rate": "int 1", "/sim/frame-rate-worst": "int 1",
		"/sim/frame-latency-max-ms": "double 1504",
		"/sim/time/grid/lost-steps": "long 60", "/sim/time/grid/late-frames": "long 1",
		"/sim/time/game/async-tic": "long 180",
	})
}

func TestBadWritesKeepTheOldValue(t *testing.T) {
	s, _ := start(t)
	for _, write := range [][3]string{
		{clockprops.ModelHz, "0", "range 1 to 10000"}, {clockprops.ModelHz, "10001", "range"},
		{clockprops.ModelHz, "12abc", "not a rate"},
		{clockprops.SpeedUp, "NaN", "finite"}, {clockprops.SpeedUp, "-1", "range"},
		{clockprops.ThrottleHz, "inf", "not a rate"},
		{clockprops.FrameOffset, "1000.1", "range"}, {clockprops.Freeze, "maybe", "true or false"},
		{clockprops.Policy, "fast", "not one of"},
		{"/sim/time/game/time-modifier", "2", "grid policy"}, {"/sim/time/steady-clock-sec", "5", "output"},
		{"/sim/time/rehearsal/clock-error-ms", "5", "at start"},
	} {
		before := s.Tree.Get(write[0])
		if err := s.Tree.Set(write[0], props.Untyped(write[1])); err == nil ||
			!strings.Contains(err.Error(), write[2]) || s.Tree.Get(write[0]) != before {
			t.Errorf("%v: %v, leaving %v", write, err, s.Tree.Get(write[0]))
		}
	}
}

// The tree's ranges must not let through what the TimeManager refuses.
func TestEverySettingWorksAtBothEndsOfItsRange(t *testing.T) {
	s, _ := start(t, clockprops.Policy+"=fixed")
	for _, spec := range s.Tree.Specs() {
		if spec.Access == props.Live && spec.Min != spec.Max && !conductor.IsCommand(spec.Path) {
			before := s.Tree.Get(spec.Path).String()
			for _, value := range []string{props.Of(spec.Min).String(), props.Of(spec.Max).String(), before} {
				s.Set(spec.Path, value)
				s.Frame()
			}
		}
	}
}

func TestFractionalModelRateIsExact(t *testing.T) {
	s, _ := start(t, clockprops.ModelHz+"=60000/1001")
	s.Set(clockprops.ModelHz, s.Tree.Get(clockprops.ModelHz).Text())
	if got := s.Frame().ModelRate.String(); got != "60000/1001" {
		t.Errorf("the rate is %s", got)
	}
	expect(t, s, map[string]string{clockprops.ModelHz: "double 59.94005994"})
}

func TestARateForgivesTheRoundingOfAProduct(t *testing.T) {
	s, _ := start(t, clockprops.ModelHz+"=110.00000000000001") // 100 * 1.1
	if got := s.Frame().ModelRate.String(); got != "110" {
		t.Errorf("the rate is %s", got)
	}
}

func TestSnapIsToldOnce(t *testing.T) {
	s, _ := start(t, clockprops.ThrottleHz+"=50")
	s.Set(clockprops.SpeedUp, "2")
	s.Set(clockprops.ThrottleHz, "50")
	s.Set(clockprops.ThrottleHz, "40")
	if n := strings.Count(s.Logged(), "snapped"); n != 1 || !strings.Contains(s.Logged(), `"effective_hz":60`) {
		t.Errorf("told %d times: %s", n, s.Logged())
	}
	expect(t, s, map[string]string{"/sim/time/grid/effective-rate-hz": "double 60"})
}

func TestSpeedUpZeroHoldsAndSingleStepResets(t *testing.T) {
	s, _ := start(t, clockprops.SpeedUp+"=0")
	held := s.Frame()
	s.Set(clockprops.SingleStep, "3")
	if stepped := s.Frame(); held.SimSteps != 0 || stepped.SimSteps != 3 {
		t.Errorf("%d steps, and then %d", held.SimSteps, stepped.SimSteps)
	}
	expect(t, s, map[string]string{clockprops.SingleStep: "int 0"})
}

func TestWallClockStepShowsAsDrift(t *testing.T) {
	s, host := start(t)
	host.StepWall(-2 * time.Second)
	s.Poll()
	expect(t, s, map[string]string{
		"/sim/time/grid/drift-ms": "double 2000", "/sim/time/grid/drift-ppm": "double 0",
		"/sim/time/grid/wall-steps":       "long 1",
		"/sim/time/steady-clock-drift-ms": "double 0",
	})
	s.Set("/sim/time/compute-clock-drift", "true")
	expect(t, s, map[string]string{"/sim/time/steady-clock-drift-ms": "double 2000",
		"/sim/time/compute-clock-drift": "bool false"})
	if !strings.Contains(s.Logged(), `"step_ms":-2000`) {
		t.Errorf("the step was not logged: %s", s.Logged())
	}
}

func TestAsyncTicPropertyMovesWithoutFrames(t *testing.T) {
	s, err := featuretest.Start(t, nil, []string{clockprops.Policy + "=capped"})
	if err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "three tics", func() bool { return s.Tree.Get("/sim/time/game/async-tic").Int() >= 3 })
}

func TestLinksArePublishedAndLogged(t *testing.T) {
	s, _ := start(t)
	gone, health := s.Link("test", "gone"), s.Link("test", "peer")
	s.Unlink(gone)
	health.Dropped.Add(3)
	health.Set(outlet.Down, "no space")
	s.Poll()
	s.Poll()
	expect(t, s, map[string]string{
		"/sim/time/links/link/name": "none ", "/sim/time/links/link[1]/state": "string down",
		"/sim/time/links/link[1]/dropped": "long 3",
	})
	if strings.Count(s.Logged(), "no space") != 1 || strings.Count(s.Logged(), `"dropped":3`) != 1 {
		t.Errorf("logged %s", s.Logged())
	}
}

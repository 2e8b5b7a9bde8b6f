package view

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

// A session has a view, and stands in for the members that share with it.
type session struct {
	*featuretest.Session
	view *View
	take func(*signals.Row)
}

func (s *session) Follow(_ []string, fn func(*signals.Row)) { s.take = fn }
func (s *session) Owner(string) string                      { return "" }

func tryStart(t *testing.T, settings ...string) (s *session, err error) {
	s = &session{}
	declare := func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
		stepped := stepper.Declare(tree, sim)
		f := Declare(tree, sim, stepped, s)
		return func(ctx context.Context, env *feature.Env) error {
			err := errors.Join(f.Rule(), f.Start(ctx, env), stepped.Start(ctx, env))
			s.view = f.View()
			return err
		}
	}
	s.Session, err = featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)), settings, featuretest.Conducted(declare))
	return s, err
}

func start(t *testing.T, settings ...string) *session {
	t.Helper()
	s, err := tryStart(t, append(settings, root+"path=/position")...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// outgoing returns what an output would send for a path on a frame's tick.
func (s *session) outgoing(path string, f timemanager.Frame) float64 {
	n, _ := s.Tree.Make(path)
	return s.Outgoing(n, f.Instant).Float()
}

// fly runs frames. With an owner, that shares an altitude of 10 ft for each step.
func (s *session) fly(owner string, frames int) (f timemanager.Frame) {
	for i := range frames {
		f = s.Frame()
		for step := int64(f.GameTick) - int64(f.SimSteps); owner != "" && step <= int64(f.GameTick); step++ {
			s.take(&signals.Row{
				Owner: owner, Run: f.Run, Step: step, Paths: []string{"/positions", "/position/altitude-ft"},
				Values: []props.Value{props.Of(1.0), props.Of(10 * float64(step))},
			})
		}
		if i%15 == 0 {
			s.Poll()
		}
	}
	s.Poll()
	return f
}

func (s *session) expectLink(t *testing.T, want, verdict string) {
	t.Helper()
	link := func(name string) props.Value { return s.Tree.Get(feature.LinksPath + "/" + name) }
	if got := fmt.Sprint(link("state"), " ", link("extrapolated"), " ", link("starved")); got != want {
		t.Errorf("the link's state, extrapolated and starved are %q, not %q", got, want)
	}
	var findings feature.Findings
	s.Judge(&findings)
	if got := strings.Join(findings.Minor, "; "); !strings.Contains(got, verdict) || verdict == "" && got != "" {
		t.Errorf("the verdict has %q, not %q", got, verdict)
	}
}

func TestSharedRowsAreShownAndGapsAreCounted(t *testing.T) {
	s := start(t)
	s.fly("", 300)
	s.expectLink(t, "waiting 0 0", "no value for /position")
	s.fly("model", 1)
	f := s.fly("model", 300)
	if got, want := s.outgoing("/position/altitude-ft", f), 10*float64(f.GameTick-6); got != want {
		t.Errorf("an output sends the altitude %v, not %v", got, want)
	}
	if got, want := s.outgoing(SimPath, f), float64(f.GameTick-6)/120; got != want || s.Tree.Get(SimPath).Float() != want {
		t.Errorf("the view shows sim time %v, not %v", got, want)
	}
	if got := s.outgoing("/positions", f); got != 0 {
		t.Errorf("a path beside the folder is shown as %v", got)
	}
	s.expectLink(t, "up 0 0", "")
	s.fly("", 8)
	s.expectLink(t, "up 5 0", "5 were extrapolated and 0 starved; it needed --view-delay-ms 133")
	s.fly("", 40)
	s.expectLink(t, "down 15 30", "15 were extrapolated and 30 starved")

	f = s.fly("spare", 300)
	if got, want := s.outgoing("/position/altitude-ft", f), 10*float64(f.GameTick-6); got != want {
		t.Errorf("with a new owner the altitude is %v, not %v", got, want)
	}
	s.expectLink(t, "up 15 31", "")
	if allocations := testing.AllocsPerRun(50, func() { s.Frame() }); allocations > 0 {
		t.Errorf("a frame allocates %v times", allocations)
	}
}

func TestTheSessionsOwnValuesAreShown(t *testing.T) {
	s := start(t, "/stick=0", stepper.Root+"connect=/stick=/position/stepped")
	s.fly("", 5)
	s.Set("/position/plain", "0") // It appears after the start.
	s.Poll()
	for i := range 20 {
		s.Set("/stick", fmt.Sprint(i))
		s.Set("/position/plain", fmt.Sprint(i))
		f := s.Frame()
		for _, path := range []string{"/position/stepped", "/position/plain"} {
			if got := s.outgoing(path, f); got != float64(max(0, i-3)) {
				t.Fatalf("three frames after %d, %s is shown as %v", i-3, path, got)
			}
		}
	}
	s.Poll()
	s.expectLink(t, "up 0 0", "")
}

func TestBadSettingsAreRefused(t *testing.T) {
	for _, c := range [][]string{
		{"own clocks", root + "path=/"},
		{"own clocks", root + "path=/sim"},
		{"own clocks", root + "path=sim/time/elapsed-sec"},
		{"/a b", root + "path=/a b"},
		{"1000", root + "delay-ms=1001"},
		{"grid policy", root + "path=/a", "/sim/time/policy/name=variable"},
	} {
		if _, err := tryStart(t, c[1:]...); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%v gave the error %v", c[1:], err)
		}
	}
}

package jsbsim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/tests/rig"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	linkRow = "/sim/time/links/link/"
	goOn    = stepper.Root + "late=go"
)

type session struct {
	*featuretest.Session
	t     *testing.T
	steps int64
}

func open(t *testing.T, address string, settings ...string) (*session, error) {
	t.Helper()
	settings = append([]string{root + "address=" + address, stepper.Root + "end-wait-sec=60"}, settings...)
	s, err := featuretest.Start(t, scripted.New(time.Unix(1_800_000_000, 0)), settings,
		featuretest.Conducted(func(tree *props.Tree, sim *conductor.Conductor) feature.Start {
			shared := stepper.Declare(tree, sim)
			_, connect := Declare(tree, shared)
			return func(ctx context.Context, env *feature.Env) error {
				if err := connect(ctx, env); err != nil {
					return err
				}
				return shared.Start(ctx, env)
			}
		}))
	return &session{Session: s, t: t}, err
}

func start(t *testing.T, f *fake, settings ...string) *session {
	t.Helper()
	s, err := open(t, f.address, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *session) frames(n int) {
	for range n {
		s.steps += int64(s.Frame().SimSteps)
	}
}

// start runs frame 0 once JSBSim has its seat.
func (s *session) start() {
	s.t.Helper()
	s.await(stepper.Root+"participant/state", "in-step")
	s.frames(1)
}

func (s *session) await(path string, want any) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprint(path, " = ", want), func() bool {
		s.Poll()
		return s.Tree.Get(path).String() == fmt.Sprint(want)
	})
}

func (s *session) close() {
	s.t.Helper()
	if err := s.Close(); err != nil {
		s.t.Fatal(err)
	}
}

func TestItsCountEqualsOursWheneverTheRunEnds(t *testing.T) {
	for _, frames := range []int{0, 1, 2, 50} {
		for _, mode := range []string{"late=go", "late=hold", "fast=true"} {
			f := newFake(t).launch(setup{hz: 120, frame: 1, newline: "\r\n"})
			s := start(t, f, stepper.Root+mode, clockprops.SpeedUp+"=1.3")
			s.await(stepper.Root+"participant/state", "in-step")
			s.frames(frames)
			s.close()
			if got, shown := f.end(t)-1, s.Tree.Get(root+"steps").Int(); got != s.steps || shown != s.steps {
				t.Errorf("%d frames, %s: JSBSim made %d steps, the tree shows %d, and we made %d", frames, mode, got,
					shown, s.steps)
			}
		}
	}
}

func TestPropertiesGoBothWays(t *testing.T) {
	f := newFake(t).launch(usual)
	s := start(t, f, root+"set=x/rate = /rate", root+"get=/sum=x/sum", root+"get[1]=x/rate")
	s.start()
	s.await(mirror+"/x/rate", 1)
	// Each frame has two steps, and the tree has the state that the second began from.
	for _, phase := range []struct {
		rate string
		sum  float64
	}{{"", 1}, {"10", 12}, {"junk", 32}, {"true", 43}, {"nan", 45}} {
		if phase.rate != "" {
			s.Set("/rate", phase.rate)
		}
		s.frames(1)
		s.await("/sum", phase.sum)
	}
	s.await(linkRow+"dropped", 4)
	if err := s.Close(); err == nil || !strings.Contains(err.Error(), `--jsbsim-set x/rate=/rate: refused "junk"`) {
		t.Errorf("the end gives %v", err)
	}
	if got := s.Tree.Get("/sum").Float(); got != 46 {
		t.Errorf("the last state is %v", got)
	}
}

func TestAWrongSetUpIsBadInput(t *testing.T) {
	for setting, reason := range map[string]string{
		clockprops.ModelHz + "=120.01": "JSBSim's dt is 0.00833333 s (120 Hz), " +
			"but ours is 0.00833264 s (120.01 Hz): " +
			"start it with --simulation-rate=120.01",
		root + "get=x/typo":                                 "JSBSim has no property x/typo",
		root + "set=x/typo=/a":                              "JSBSim has no property x/typo",
		root + "get=x/sum=/a":                               "not /PATH=NAME",
		root + "set=/a=x/rate":                              "not NAME=/PATH",
		root + "set=x/rate 1\nquit=/a":                      "not NAME=/PATH",
		root + "set=simulation/pause":                       "would break the count",
		root + "set=simulation/reset=/again":                "use 'fgtime reset'",
		root + "set=/fdm/jsbsim/simulation[0]/reset=/again": "use 'fgtime reset'",
		root + "command=JSBSim \"a b":                       "quote is not closed",
		root + "command=no-such-program":                    "--jsbsim-command: cannot start",
		root + "get=/sim/frame-rate=x":                      "/sim/frame-rate is read-only",
		root + "address=localhost:0":                        "port 0",
	} {
		f := newFake(t).launch(usual)
		s, err := open(t, f.address, setting)
		if s.Session != nil {
			if err == nil { // A loaded machine may not meet JSBSim before the start goes on.
				s.await(linkRow+"state", "down")
				err = feature.BadInput(s.Close())
			}
			s.close()
			if !errors.Is(err, feature.ErrInput) {
				t.Errorf("%q: %v is not bad input", setting, err)
			}
		}
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v, want %q", setting, err, reason)
		}
	}
	if _, err := open(t, "", root+"get=x/sum"); !errors.Is(err, feature.ErrInput) {
		t.Errorf("a mapping without an address gave %v", err)
	}
}

func TestInputThatDoesNotBlockIsNamedAndHeld(t *testing.T) {
	f := newFake(t).launch(setup{hz: 120, frame: 1, unblocking: true})
	s := start(t, f, stepper.Root+"late=hold")
	s.start()
	s.frames(1)
	s.await(linkRow+"state", "down")
	s.await(stepper.Root+"participant/state", "lost")
	if s.frames(10); s.steps > 4 {
		t.Errorf("sim time made %d steps, and should have waited", s.steps)
	}
	if err := s.Close(); err == nil || !strings.Contains(err.Error(), `needs action="BLOCKING_INPUT"`) {
		t.Errorf("got %v", err)
	}
	f.end(t)
}

func TestAFirstJSBSimCatchesUpAndASecondStartsAfresh(t *testing.T) {
	short.Skip(t)
	f := newFake(t)
	s := start(t, f, goOn)
	s.frames(11)
	f.launch(usual)
	s.await(root+"steps", 20)

	f.kill()
	s.await(stepper.Root+"participant/state", "lost") // No step was needed to notice.
	s.frames(5)
	f.launch(usual)
	s.await(stepper.Root+"participant/state", "in-step")
	s.frames(3)
	s.close()
	if frame, first := f.end(t), s.Tree.Get(root+"first-step").Int(); frame != 7 || first != 30 {
		t.Errorf("the second JSBSim began at step %d and ended at frame %d", first, frame)
	}
}

func TestAWrongJSBSimCanBeReplaced(t *testing.T) {
	short.Skip(t)
	f := newFake(t)
	s := start(t, f, goOn)
	f.launch(setup{hz: 60, frame: 1})
	s.await(linkRow+"state", "down")
	s.frames(3)
	f.kill()
	f.launch(usual)
	s.await(stepper.Root+"participant/state", "in-step")
	s.frames(3)
	s.close()
	if frame := f.end(t); frame != 11 { // As the first to take part, it has made up for every step.
		t.Errorf("it ended at frame %d", frame)
	}
}

func TestAnAbsentOrSilentJSBSimStopsNothing(t *testing.T) {
	short.Skip(t)
	for _, f := range []*fake{newFake(t), newFake(t).launch(setup{hz: 120, mute: true})} {
		s := start(t, f, goOn, stepper.Root+"end-after-steps=10")
		for s.Stopped().Err() == nil {
			s.frames(1)
		}
		if err := s.Close(); s.steps != 10 || err == nil || !strings.Contains(err.Error(), "not there at the end") {
			t.Errorf("%d steps, and then %v", s.steps, err)
		}
	}
}

func TestLosingItFailsAFastRunOfSetLength(t *testing.T) {
	short.Skip(t)
	f := newFake(t).launch(usual)
	s := start(t, f, stepper.Root+"fast=true", stepper.Root+"end-after-steps=1000")
	for s.start(); s.steps == 0; time.Sleep(time.Millisecond) {
		s.frames(1)
	}
	s.await(root+"steps", 128)
	f.kill()
	<-s.Stopped().Done()
	if err := s.Close(); err == nil || !strings.Contains(err.Error(), "was lost after 128 steps") {
		t.Errorf("got %v", err)
	}
}

func TestAStuckJSBSimFindsAHoldWhenItWakes(t *testing.T) {
	short.Skip(t)
	if runtime.GOOS != "linux" {
		t.Skip("other systems discard unread input on a reset")
	}
	f := newFake(t).launch(usual)
	s := start(t, f, stepper.Root+"end-wait-sec=0.05")
	s.start()
	s.frames(1)
	s.await(root+"steps", 2)
	f.busy.Lock()
	s.frames(1)
	s.await(linkRow+"sent", 3)
	err := s.Close()
	f.busy.Unlock()
	if err == nil || !strings.Contains(err.Error(),
		"jsbsim did not finish: the session ended at step 4, and it stands at step 2") {
		t.Errorf("got %v", err)
	}
	f.end(t)
}

// refusal returns the error with which a JSBSim is refused.
func refusal(t *testing.T, f *fake, settings ...string) error {
	t.Helper()
	s, err := open(t, f.address, settings...)
	if err != nil {
		return err
	}
	s.await(linkRow+"state", "down") // A loaded machine may not meet JSBSim before the start goes on.
	return feature.BadInput(s.Close())
}

func TestAJSBSimThatHasFlownIsRefusedAndLeftHeld(t *testing.T) {
	for _, flown := range []setup{{hz: 120, frame: 2}, {hz: 120, frame: 1_234_567, unheld: true}} {
		f := newFake(t).launch(flown)
		if err := refusal(t, f); err == nil || !strings.Contains(err.Error(), "would go on with an earlier flight") {
			t.Errorf("%+v: got %v", flown, err)
		}
		f.end(t)
	}
}

func TestASlipOfOneFrameShowsDespiteRounding(t *testing.T) {
	for _, slip := range []int{-1, 0, 1} {
		seen := false
		for n := 1_234_560; n < 1_234_580; n++ {
			seen = seen || !printsAs(float64(n), printed(float64(n+slip)))
		}
		if seen != (slip != 0) {
			t.Errorf("a slip of %d: seen is %v", slip, seen)
		}
	}
}

func TestAPeerWithoutPromptsIsGivenUp(t *testing.T) {
	f := newFake(t)
	s := start(t, f)
	f.launch(setup{hz: 120, newline: strings.Repeat("x", maxReply)})
	s.await(linkRow+"detail", "it sent 1048576 bytes without JSBSim's prompt")
}

func FuzzReply(f *testing.F) {
	f.Add([]byte("a/b =  1.23457e+06"))
	f.Add([]byte("a/b = -nan"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		x, err := parseValue(reply, "a/b")
		if err == nil && (!strings.HasPrefix(string(reply), "a/b = ") || math.IsNaN(x) &&
			!strings.Contains(strings.ToLower(string(reply)), "nan")) {
			t.Fatalf("%q gave %v", reply, x)
		}
	})
}

func FuzzMapping(f *testing.F) {
	f.Add("fcs/throttle-cmd-norm[1]=/controls/throttle", true)
	f.Fuzz(func(t *testing.T, text string, set bool) {
		name, path, err := direction(set).split(text)
		if err == nil && (len(strings.Fields(name)) != 1 || strings.TrimSpace(name) != name || len(path) < 2) {
			t.Fatalf("%q gave %q and %q", text, name, path)
		}
	})
}

const command = "/sim/time/control/command"

func TestAtAResetItsLinkGoesDownUntilItIsRestarted(t *testing.T) {
	short.Skip(t)
	f := newFake(t).launch(usual)
	s := start(t, f, stepper.Root+"late=hold", root+"get=/sum=x/sum")
	s.await(linkRow+"state", "up")
	s.Set(command, "reset") // A JSBSim that has had no step is still in its initial state.
	s.frames(3)
	rig.Eventually(t, "a step", func() bool {
		s.frames(1)
		return s.Tree.Get("/sum").Float() > 0
	})
	s.Set(command, "reset --to 1")
	s.frames(2)
	s.await(linkRow+"state", "down")
	s.await(linkRow+"detail", errReset)
	f.kill()
	f.end(t)

	f.launch(usual)
	s.await(stepper.Root+"participant/state", "in-step")
	s.frames(3)
	s.close()
	if first := s.Tree.Get(root + "first-step").Int(); first != 120 {
		t.Errorf("the new JSBSim began at step %d", first)
	}
}

func TestAJSBSimThatHangsInAStepIsShownAsDown(t *testing.T) {
	f := newFake(t).launch(usual)
	s := start(t, f)
	s.start()
	f.busy.Lock()
	s.frames(1)
	s.await(linkRow+"detail", silent)
	f.busy.Unlock()
	s.await(linkRow+"state", "up")
}

func TestACommandIsSplitWithoutAShell(t *testing.T) {
	got := splitCommand(` "C:\Program Files\JSBSim.exe"  --root="my rig" $HOME;x `)
	if want := []string{`C:\Program Files\JSBSim.exe`, "--root=my rig", "$HOME;x"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAConnectionConvertsTheUnitsOfJSBSimsNames(t *testing.T) {
	f := newFake(t).launch(usual)
	f.put("x/height-ft", 1000)
	f.put("x/target-meters", 0)
	f.put("x/ft", 0)
	s := start(t, f, root+"get=/height=x/height-ft", root+"set=x/target-meters=/target", root+"set[1]=x/ft=/plain",
		stepper.Root+"connect=/height=/target", stepper.Root+"connect[1]=/height=/plain")
	s.start()
	s.await("/target", 304.8)
	s.await("/plain", 1000)
	s.close()
}

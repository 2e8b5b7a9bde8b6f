package conductor_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/featuretest"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

var noon = time.Date(2030, 3, 1, 12, 0, 0, 0, time.UTC)

// A podium is a lone session on a scripted clock, at two steps a frame.
type podium struct {
	*featuretest.Session
	t   *testing.T
	sim *conductor.Conductor
}

func start(t *testing.T, settings ...string) *podium {
	t.Helper()
	p := &podium{t: t}
	declare := func(_ *props.Tree, sim *conductor.Conductor) feature.Start {
		p.sim = sim
		return func(context.Context, *feature.Env) error { return nil }
	}
	var err error
	if p.Session, err = featuretest.Start(t, scripted.New(noon), settings, featuretest.Conducted(declare)); err != nil {
		t.Fatal(err)
	}
	p.Frame()
	return p
}

func (p *podium) do(commands ...string) {
	p.t.Helper()
	for _, command := range commands {
		p.Set(conductor.CommandPath, command)
	}
}

func (p *podium) frames(n int) (last timemanager.Frame) {
	for range n {
		last = p.Frame()
	}
	return last
}

func (p *podium) shown(path string) string {
	p.Poll()
	return p.Tree.Get(path).String()
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestUntilPausesExactlyAtAnySpeed(t *testing.T) {
	for _, speed := range []string{"0.37", "1", "7.3", "1000"} {
		p := start(t, clockprops.Freeze+"=true")
		p.do("speed "+speed, "resume --until 4.001")
		f := p.frames(700)
		want(t, "the steps at speed "+speed, f.GameTick, 481)
		want(t, "paused", f.Paused, true)
		want(t, "the freeze", p.shown(clockprops.Freeze), "true")
		p.do("resume")
		want(t, "paused after a resume", p.frames(3).Paused, false)
	}
}

func TestAtResumesOnItsTickAndGivesItsReceiptThen(t *testing.T) {
	for _, at := range []string{"+1s", "2030-03-01T13:00:01+01:00"} {
		p := start(t, clockprops.Freeze+"=true")
		p.do("#x resume --at " + at + " --until 0.5")
		want(t, "sim time before", p.frames(59).Sim, 0)
		want(t, "the plan", p.shown(conductor.Root+"resume-at"), "2030-03-01T12:00:01.000Z")
		want(t, "the receipts before", p.shown(conductor.ReceiptsPath), "")
		f := p.Frame()
		receipt, _ := conductor.FindReceipt(p.shown(conductor.ReceiptsPath), "x")
		want(t, "the receipt", receipt, conductor.Receipt{Label: "x", Tick: f.Tick})
		want(t, "sim time a frame later", p.Frame().GameTick, 2)
		want(t, "sim time at the end", p.frames(60).Sim, 0.5)
	}
}

func TestAPauseCancelsThePlans(t *testing.T) {
	for path, value := range map[string]string{conductor.CommandPath: "pause", clockprops.Freeze: "true"} {
		p := start(t, clockprops.Freeze+"=true")
		p.do("#x resume --at +1s --until 5")
		p.frames(10)
		p.Set(path, value)
		want(t, "sim time", p.frames(100).Sim, 0)
		receipt, _ := conductor.FindReceipt(p.shown(conductor.ReceiptsPath), "x")
		want(t, "cancelled", receipt.Cancelled, true)
		want(t, "the planned pause", p.shown(conductor.Root+"pause-at-sec"), "0")
	}
}

func TestCommandsBetweenTwoFramesKeepTheirOrder(t *testing.T) {
	p := start(t)
	p.do("pause", "step 5", "STEP", "speed 2", "resume")
	want(t, "the steps", p.Frame().SimSteps, 10)

	p.do("pause")
	p.Frame()
	p.do("step 120", "resume")
	want(t, "the steps after a paused frame", p.Frame().SimSteps, 124)

	p.Set(clockprops.Freeze, "true")
	p.Set(clockprops.SingleStep, "12")
	p.do("reset")
	p.Set(clockprops.SingleStep, "3")
	want(t, "the steps of the new run", p.Frame().GameTick, 3)
}

func TestACommandActsOnThePresentTickWhoeverReadsThePlan(t *testing.T) {
	for _, read := range []bool{false, true} {
		p := start(t)
		p.frames(10)
		p.Clock.Host().(*scripted.Host).Sleep(10 * time.Millisecond)
		if read {
			p.sim.Plan(make([]simtime.Segment, 0, 4))
		}
		receipts, err := p.sim.Do(conductor.Command{Verb: conductor.Pause})
		want(t, "the refusal", err, nil)
		want(t, "the plan", p.sim.Plan(make([]simtime.Segment, 0, 4))[0].At.Steps, 21)
		f := p.Frame()
		want(t, "the frame", fmt.Sprint(f.SimSteps, f.GameTick, f.Paused), "1 21 true")
		want(t, "the receipt", <-receipts, conductor.Receipt{Tick: f.Tick, Sim: f.Sim})
	}
}

func TestTheCapDropsStepsWhetherOrNotACommandFallsInTheStall(t *testing.T) {
	for _, commands := range [][]string{nil, {"speed 1"}, {"pause"}} {
		p := start(t)
		p.Clock.Host().(*scripted.Host).Sleep(3 * time.Second)
		p.do(commands...)
		p.Clock.Host().(*scripted.Host).Sleep(time.Second)
		want(t, fmt.Sprint("the steps after ", commands), p.Frame().SimSteps, 120)
	}
}

func TestAGamesControlsActThroughTheTimeline(t *testing.T) {
	p := start(t, clockprops.SpeedUp+"=2")
	p.Set(clockprops.Timescale, "3")
	want(t, "the steps", p.Frame().SimSteps, 12)
	p.Set(clockprops.Menu, "true")
	p.do("speed 0.5")
	f := p.Frame()
	want(t, "the menu's frame", fmt.Sprint(f.SimSteps, f.Paused), "0 true")
	p.Set(clockprops.Menu, "false")
	want(t, "the steps after the menu", p.Frame().SimSteps, 3)
	want(t, "the speed-up", p.shown(clockprops.SpeedUp), "0.5")
}

// lose has sim time hold for the models, until each is given up.
func (p *podium) lose(lost ...string) {
	p.sim.Limit(func(*conductor.Outlook) simtime.Limit {
		if len(lost) == 0 {
			return simtime.Limit{}
		}
		return simtime.Limit{Ceiling: simtime.Hold, Waiting: lost[0], Lost: lost}
	})
	p.sim.OnWithout(func(name string) {
		lost = slices.DeleteFunc(slices.Clone(lost), func(l string) bool { return l == name })
	})
}

func TestWithoutGivesUpOnlyTheModelsThatAreLost(t *testing.T) {
	p := start(t)
	p.lose("left engine", "gear")
	want(t, "the steps", p.frames(10).GameTick, 2)
	want(t, "the name", p.shown(conductor.Root+"lost"), "left engine")
	err := p.Tree.Set(conductor.CommandPath, props.Of("resume --without right"))
	want(t, "the refusal names them", strings.Contains(fmt.Sprint(err), `holds for "left engine, gear"`), true)
	p.do("resume --without gear")
	want(t, "the steps while one is still lost", p.frames(10).GameTick, 2)
	p.do("resume --until 1 --without left engine")
	want(t, "sim time", p.frames(100).Sim, 1)
}

func TestSingleStepsDoNotPassALostModel(t *testing.T) {
	p := start(t, clockprops.Freeze+"=true")
	p.lose("engine")
	p.Frame()
	for path, value := range map[string]string{conductor.CommandPath: "step 5", clockprops.SingleStep: "5"} {
		err := p.Tree.Set(path, props.Untyped(value))
		want(t, "the refusal names it", strings.Contains(fmt.Sprint(err), "holds for engine"), true)
	}
	want(t, "the steps", p.frames(3).GameTick, 0)
	p.do("reset", "step 3")
	want(t, "the steps of the new run", p.Frame().GameTick, 3)
}

func TestASavedRunReplacesTheStartAndTheDateOfTheSettings(t *testing.T) {
	declare := func(_ *props.Tree, sim *conductor.Conductor) feature.Start {
		saved := statefile.Run{State: timemanager.State{Sim: time.Hour}, Number: 3, Epoch: 0, Dated: true}
		return func(context.Context, *feature.Env) error { return sim.Restore(saved) }
	}
	settings := []string{conductor.DatePath + "=2026-06-21", conductor.Root + "reset-to-sec=5"}
	s, err := featuretest.Start(t, scripted.New(noon), settings, featuretest.Conducted(declare))
	if err != nil {
		t.Fatal(err)
	}
	f := s.Frame()
	want(t, "frame 0", fmt.Sprint(f.Run, f.Sim, f.Date().Unix()), "3 3600 3600")
}

func TestResetStartsARunAndKeepsPauseAndSpeed(t *testing.T) {
	p := start(t, clockprops.SpeedUp+"=3")
	p.frames(10)
	p.do("reset --to 60")
	f := p.Frame()
	want(t, "the first frame", fmt.Sprint(f.Run, f.Sim, f.SimSteps, f.GameTick, f.Paused), "1 60 0 7200 false")
	want(t, "the next frame's steps", p.Frame().SimSteps, 6)
	p.do("pause")
	p.Set(conductor.Root+"reset-to-sec", "0")
	f = p.frames(2)
	want(t, "the third run", fmt.Sprint(f.Run, f.Sim, f.Paused), "2 0 true")
}

func TestTheDateMovesWithSimTime(t *testing.T) {
	p := start(t)
	want(t, "the date at first", new(p.frames(60)).Date().UTC(), noon.Add(time.Second))
	p.do("date 1969-07-20T22:17:00+02:00", "speed 60")
	p.frames(60)
	want(t, "gmt", p.shown(conductor.DatePath), "1969-07-20T20:18:00")
	var parts []string
	for _, name := range strings.Fields("gmt-string utc/year utc/month utc/day utc/weekday utc/hour utc/minute utc/day-seconds") {
		parts = append(parts, p.shown("/sim/time/"+name))
	}
	want(t, "the parts", strings.Join(parts, " "), "20:18:00 1969 7 20 0 20 18 73080")
	p.do("reset")
	want(t, "the date after a reset", new(p.Frame()).Date().UTC().Format(time.TimeOnly), "20:16:59")
	p.do("speed 1")
	p.Set("/sim/time/warp", "-3600")
	p.frames(5)
	want(t, "warp", p.shown("/sim/time/warp"), "-3600")
	p.Set(conductor.DatePath, "2026-06-21T12:00:00")
	p.Frame()
	want(t, "gmt after a write", p.shown(conductor.DatePath), "2026-06-21T12:00:00")
}

func TestASingleStepBeforeTheFirstFrameIsTaken(t *testing.T) {
	s, err := featuretest.Start(t, scripted.New(noon), []string{clockprops.Freeze + "=true"},
		featuretest.Conducted(func(*props.Tree, *conductor.Conductor) feature.Start {
			return func(context.Context, *feature.Env) error { return nil }
		}))
	if err != nil {
		t.Fatal(err)
	}
	s.Set(clockprops.SingleStep, "3")
	first, second := s.Frame(), s.Frame()
	want(t, "the first two frames' steps", fmt.Sprint(first.Sim, first.SimSteps, second.SimSteps), "0 0 3")
}

func TestATimeNeedsNoSeconds(t *testing.T) {
	p := start(t)
	p.do("pause", "date 2026-06-21 05:30")
	p.Frame()
	want(t, "gmt", p.shown(conductor.DatePath), "2026-06-21T05:30:00")
}

func TestNowIsAStart(t *testing.T) {
	p := start(t)
	p.do("pause")
	p.Frame()
	p.do("resume --at now")
	want(t, "paused after the command", p.frames(2).Paused, false)
	p.do("pause")
	p.Frame()
	p.Set(conductor.Root+"resume-at", "now")
	want(t, "paused after the write", p.frames(2).Paused, false)
}

func TestSettingsGiveCommandsAtTheStart(t *testing.T) {
	p := start(t, conductor.DatePath+"=2026-06-21", conductor.Root+"pause-at-sec=2")
	f := p.frames(200)
	want(t, "the date", f.Date().UTC(), time.Date(2026, 6, 21, 0, 0, 2, 0, time.UTC))
}

func TestOtherPoliciesTakeWhatNeedsNoTicks(t *testing.T) {
	p := start(t, clockprops.Policy+"=fixed")
	p.frames(30)
	p.do("pause", "#x reset --to 2")
	p.Frame()
	p.do("step 6", "date 2026-06-21")
	f := p.frames(3)
	receipt, _ := conductor.FindReceipt(p.shown(conductor.ReceiptsPath), "x")
	want(t, "the frame", fmt.Sprintf("%d %.3f %s %d", f.Run, f.Sim, f.Date().UTC().Format("Jan 2"), receipt.Run), "1 2.100 Jun 21 1")
	err := p.Tree.Set(conductor.CommandPath, props.Of("resume --until 9"))
	want(t, "the refusal names the policy", strings.Contains(fmt.Sprint(err), "grid policy"), true)
}

func TestARefusedCommandChangesNothingAndSaysWhy(t *testing.T) {
	p := start(t)
	before := p.frames(120)
	for command, reason := range map[string]string{
		"fly":                         "starts with one of pause",
		"#A! pause":                   "a label is",
		"pause now":                   `takes no "now"`,
		"step":                        "pause it first",
		"step 1.5":                    "step:",
		"speed":                       "needs a number",
		"speed 1e-10":                 "would round to 0",
		"speed NaN":                   "speed:",
		"resume --until 1":            "is at 2.000 s",
		"resume --until":              "needs a value",
		"resume --at 10s":             "a delay such as +10s",
		"resume --at +10s --until 50": "not paused",
		"resume --without fdm":        "no member or model is lost",
		"reset --to -1":               "--to:",
		"date tomorrow":               "not a time",
		"date 1800-01-01T00:00:00Z":   "the year 1800",
	} {
		if err := p.Tree.Set(conductor.CommandPath, props.Of(command)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", command, err, reason)
		}
	}
	f := p.frames(6000)
	want(t, "the frame", fmt.Sprint(f.Run, f.Sim, f.Epoch), fmt.Sprint(0, 102, before.Epoch))

	p.do("pause")
	err := p.Tree.Set(conductor.CommandPath, props.Of("resume --at 2030-03-01T12:00:00Z"))
	want(t, "a past time is refused", strings.Contains(fmt.Sprint(err), "the rig's clock reads 2030-03-01T12:01:42"), true)
	p.do("resume --until 500")
	err = p.Tree.Set(clockprops.ModelHz, props.Of(240))
	want(t, "another rate is refused", strings.Contains(fmt.Sprint(err), "is planned"), true)
}

func TestFramesAndThePlanAllocateNothing(t *testing.T) {
	p := start(t)
	p.do("resume --until 1000")
	p.Frame()
	room := make([]simtime.Segment, 0, 4)
	want(t, "allocations", testing.AllocsPerRun(100, func() {
		p.Frame()
		room = p.sim.Plan(room[:0])
	}), 0)
	want(t, "the plan's bound", room[0].Bound, 120_000)
}

func FuzzCommand(f *testing.F) {
	for _, seed := range []string{"#a resume --at +1s --until=3", "step 4", "date 2026-06-21 12:00:00", "reset --to 1e9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		p := start(t, clockprops.Freeze+"=true")
		err := p.Tree.Set(conductor.CommandPath, props.Of(command))
		if f := p.frames(2); f.Sim < 0 || err != nil && (f.Sim != 0 || f.Run != 0 || !f.Paused) {
			t.Errorf("%v, and then %+v", err, f)
		}
	})
}

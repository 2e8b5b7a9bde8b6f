package stepper

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/internal/testkit/short"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func wantAll[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s are %v, want %v", what, got, want)
	}
}

func TestGrantsFollowPauseSpeedUpAndSingleSteps(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a"})
	total := 0
	for _, phase := range []struct {
		path, value string
		steps       int
	}{
		{clockprops.SpeedUp, "1", 6}, {clockprops.Freeze, "true", 0}, {clockprops.SingleStep, "5", 5},
		{clockprops.Freeze, "false", 8}, {clockprops.SpeedUp, "2.5", 20}, {clockprops.SpeedUp, "0.25", 2},
	} {
		b.Set(phase.path, phase.value)
		for range 4 {
			b.Frame()
			settle(a)
		}
		total += phase.steps
		want(t, "steps after "+phase.path+"="+phase.value, len(a.steps), total)
	}
	want(t, "overruns", b.shown("overruns"), "0")
}

func TestGrantsCarryTheirStamps(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a", Period: 3})
	var f timemanager.Frame
	for range 3 {
		f = b.Frame()
		settle(a)
	}
	want(t, "the grant", fmt.Sprint(a.last),
		fmt.Sprint(Grant{Step: 3, Sim: 0.025, Dt: 0.025, Tick: f.Tick, Instant: f.Instant, Polls: true}))
}

func TestOutputsAppearAtTheEndOfTheirPeriod(t *testing.T) {
	b := newBench(t)
	slow, quick := b.join(Role{Name: "slow", Period: 3}), b.join(Role{Name: "quick"}, "slow")
	for range 5 {
		b.Frame()
		settle(slow, quick)
	}
	wantAll(t, "the slow steps", slow.steps, 0, 3, 6)
	wantAll(t, "the quick inputs", quick.inputs, 0, 0, 0, 1, 1, 1, 2, 2)
}

func TestASlowParticipantHasItsWholePeriod(t *testing.T) {
	b := newBench(t)
	slow, quick := b.join(Role{Name: "slow", Period: 12}), b.join(Role{Name: "quick"})
	for range 20 {
		b.Frame()
		settle(quick)
	}
	want(t, "steps made without the slow answer", len(quick.steps), 12)
	settle(slow, quick)
	b.Frame()
	want(t, "the next frame's steps", b.frames(1), 2)
}

func TestALateJoinerStartsOnAMultipleOfItsPeriod(t *testing.T) {
	b := newBench(t)
	b.frames(4)
	a := b.join(Role{Name: "a", Period: 4})
	for range 4 {
		b.Frame()
		settle(a)
	}
	wantAll(t, "its steps", a.steps, 8, 12)
}

func TestGoingOnCountsOverrunsAndSkipsNothing(t *testing.T) {
	b := newBench(t, Root+"late=go")
	late, prompt := b.join(Role{Name: "late"}), b.join(Role{Name: "prompt", Late: Hold})
	steps := 0
	for range 5 {
		steps += b.frames(1)
		settle(prompt)
	}
	want(t, "sim steps", steps, 8)
	want(t, "the other's steps", len(prompt.steps), 8)
	want(t, "overruns", b.shown("overruns"), "6") // The last frame's two are not late yet.
	want(t, "the backlog", b.shown("behind-steps"), "8")
	want(t, "the state", b.shown("state"), "behind")
	want(t, "the others' overruns", b.Tree.Get(Root+"participant[1]/overruns").Int(), 0)
	settle(late)
	wantAll(t, "its steps", late.steps, 0, 1, 2, 3, 4, 5, 6, 7)
	want(t, "the state", b.shown("state"), "in-step")
	want(t, "a warning", strings.Count(b.Logged(), "a participant is late"), 1)
}

// untilHeld runs frames until one makes no step, and returns the steps of the others.
func (b *bench) untilHeld() (steps int) {
	b.t.Helper()
	for range 100 {
		f := b.Frame()
		if f.Number > 0 && f.SimSteps == 0 {
			return steps
		}
		steps += f.SimSteps
	}
	b.t.Fatal("sim time was not held")
	return steps
}

func TestAShortDelayIsCaughtUpInOrderWithoutAHold(t *testing.T) {
	b := newBench(t)
	slow, reader := b.join(Role{Name: "slow"}), b.join(Role{Name: "reader"}, "slow")
	b.Frame()
	for range 5 {
		f := b.Frame()
		settle(reader)
		want(t, "a frame's steps", f.SimSteps, 2)
		want(t, "paused", f.Paused, false)
	}
	settle(slow, reader)
	want(t, "the next frame's steps", b.frames(1), 2)
	wantAll(t, "the inputs", reader.inputs, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	want(t, "held-sec", b.shown("held-sec"), "0")
}

func TestHoldingStopsSimTimeButNotTheSteadyClock(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a"})
	want(t, "the lead is about 0.1 s", b.untilHeld() <= 14, true)
	before := b.Frame()
	want(t, "steps while held", b.frames(59), 0)
	f := b.Frame()
	want(t, "steady time passed", f.Instant.Sub(before.Instant), time.Second)
	want(t, "sim time", f.Sim, before.Sim)
	want(t, "paused", f.Paused, true)
	want(t, "the state", b.shown("state"), "holding")
	want(t, "held-sec", b.Tree.Get(Root+"participant/held-sec").Int(), 1)
	want(t, "overruns", b.shown("overruns"), "1")
	want(t, "waiting-for", b.Tree.Get(Root+"waiting-for").String(), "a")
	wantAll(t, "the findings", b.findings(), "a has not answered for 1 s, and sim time waits")
	settle(a)
	b.Frame()
	want(t, "steps of a later frame, with no burst", b.frames(1), 2)
	wantAll(t, "the findings", b.findings())
	want(t, "the log", strings.Count(b.Logged(), "sim time is waiting")+strings.Count(b.Logged(), "sim time goes on"),
		2)
}

func TestAPauseDoesNotHideAHungModel(t *testing.T) {
	for _, pace := range []string{"late=hold", "fast=true"} {
		// After 20 frames it holds sim time already, and after 3 it may only be a little late.
		for _, frames := range []int{3, 20} {
			b := newBench(t, Root+pace, Root+"hold-timeout-sec=0.5")
			a := b.join(Role{Name: "a"})
			b.frames(frames)
			b.Set(clockprops.Freeze, "true")
			b.frames(65)
			want(t, "the state", b.shown("state"), "holding")
			want(t, "waiting-for", b.Tree.Get(Root+"waiting-for").String(), "a")
			wantAll(t, "the findings", b.findings(), "a has not answered for 1 s, and sim time waits")
			want(t, "timeouts", b.shown("timeouts"), "0")
			settle(a)
			b.Frame()
			wantAll(t, "the findings after its answer", b.findings())
			want(t, "waiting-for after its answer", b.Tree.Get(Root+"waiting-for").String(), "")
		}
	}
}

func (b *bench) findings() []string {
	b.Poll()
	var f feature.Findings
	b.Judge(&f)
	return f.Minor
}

func TestAHoldTimesOutAndComesBack(t *testing.T) {
	b := newBench(t, Root+"hold-timeout-sec=0.5")
	a := b.join(Role{Name: "a"})
	steps := b.untilHeld()
	want(t, "steps in the half second", b.frames(28), 0)
	steps += b.frames(2)
	want(t, "steps after it", b.frames(10), 20)
	want(t, "timeouts", b.shown("timeouts"), "1")
	settle(a)
	want(t, "steps caught up", len(a.steps), steps+20)
	b.untilHeld()
}

func TestLeavingReleasesAHold(t *testing.T) {
	b := newBench(t, Root+"late=go")
	a := b.join(Role{Name: "a", Late: Hold})
	b.untilHeld()
	a.Leave()
	b.Frame()
	want(t, "steps", b.frames(5), 10)
	want(t, "its row", b.shown("name"), "")
}

func TestTheLastAnswerOfOneThatLeavesAppearsAtTheEndOfItsPeriod(t *testing.T) {
	b := newBench(t)
	slow, quick := b.join(Role{Name: "slow", Period: 3}), b.join(Role{Name: "quick"}, "slow")
	b.frames(2)
	slow.act()
	slow.depart(ErrLeft)
	b.frames(2)
	settle(quick)
	wantAll(t, "the inputs", quick.inputs, 0, 0, 0, 1, 1, 1)
}

func TestTheStartWaitsForJoiners(t *testing.T) {
	b := newBench(t, Root+"wait-for=2")
	reserved := b.reserve(Role{Name: "reserved"})
	reserved.come()
	b.join(Role{Name: "b"}).crash()
	a := b.join(Role{Name: "a"})
	want(t, "steps with one, after another came and went", b.frames(5), 0)
	c := b.join(Role{Name: "c"})
	b.frames(3)
	settle(a, c, reserved)
	wantAll(t, "their steps", slices.Concat(a.steps[:2], c.steps[:2]), 0, 1, 0, 1)
}

func TestAModelThatIsNotThereYet(t *testing.T) {
	b := newBench(t, Root+"late=go")
	a := b.reserve(Role{Name: "a"})
	want(t, "steps while absent", b.frames(4), 6)
	want(t, "the state", b.shown("state"), "absent")
	a.come()
	settle(a)
	b.Frame()
	settle(a)
	wantAll(t, "its steps", a.steps, 0, 1, 2, 3, 4, 5, 6, 7)
	want(t, "overruns", b.shown("overruns"), "0")

	b = newBench(t)
	a = b.reserve(Role{Name: "a"})
	want(t, "steps while a holder is absent", b.frames(4), 0)
	a.come()
	b.frames(2)
	want(t, "steps once it is there", b.frames(1), 2)
}

func TestARunEndsAfterExactlyItsSteps(t *testing.T) {
	for setting, steps := range map[string]int{"steps=7": 7, "sec=0.1": 12, "sec=0.101": 13, "sec=1.1": 132,
		"sec=1e-9": 1} {
		for _, mode := range []string{Root + "fast=true", clockprops.SpeedUp + "=1.7"} {
			b := newBench(t, Root+"end-after-"+setting, mode)
			a := b.join(Role{Name: "a"})
			var f timemanager.Frame
			for b.Stopped().Err() == nil {
				f = b.Frame()
				settle(a)
			}
			want(t, setting+": its steps", len(a.steps), steps)
			want(t, setting+": sim time", float64(f.Sim), float64(steps)/120)
			finished, _ := b.Ending()
			want(t, setting+": the end was planned", finished, true)
		}
	}
}

func TestTheLastStepMayBeHeldToo(t *testing.T) {
	b := newBench(t, Root+"end-after-steps=2", Root+"late=hold")
	a := b.join(Role{Name: "a", Period: 5})
	b.frames(10)
	want(t, "stopped", b.Stopped().Err() != nil, false)
	a.act()
	b.Frame()
	want(t, "stopped", b.Stopped().Err() != nil, true)
}

func TestFastFollowsTheAnswers(t *testing.T) {
	b := newBench(t, Root+"fast=true")
	want(t, "steps with nobody there", b.frames(3), 0)
	a := b.join(Role{Name: "a"})
	var f timemanager.Frame
	for range 20 {
		f = b.Frame()
		for range 500 {
			a.act()
		}
	}
	want(t, "steps a frame", f.SimSteps, 500)
	want(t, "the speed", f.Speed.Float(), 250)
	b.Set(clockprops.Freeze, "true")
	want(t, "steps while paused", b.frames(3), 0)
	settle(a)
	want(t, "its count", int64(len(a.steps)), int64(f.GameTick))
	b.Set(clockprops.Freeze, "false")
	b.Set(Root+"fast", "false")
	want(t, "steps of the frame that lifts the ceiling", b.frames(1), 500)
	want(t, "steps in real time again", b.frames(1), 2)
}

func TestATimeoutEndsAFastRun(t *testing.T) {
	b := newBench(t, Root+"fast=true", Root+"hold-timeout-sec=0.5")
	b.join(Role{Name: "a"})
	b.frames(31)
	want(t, "stopped", b.Stopped().Err() != nil, false)
	b.frames(2)
	b.leave()
	want(t, "the error", fmt.Sprint(b.Close()), "a did not answer step 0 within 0.5 s")
}

func TestAnAnswerMayWriteASetting(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a", Outputs: plainPorts(b.node("/x"), b.node(clockprops.SpeedUp))})
	b.frames(2)
	job, _ := a.take(&a.last)
	want(t, "a bad value is refused", a.admit([]props.Value{props.Of(1.0), props.Of(-1.0)}, false) != nil, true)
	answer := []props.Value{{}, props.Of(3.0)}
	want(t, "the error", a.admit(answer, false), nil)
	a.answer(job, &a.last, answer, false)
	want(t, "the other output", b.Tree.Get("/x"), props.Value{})
	b.Frame()
	want(t, "steps", b.frames(1), 6)
}

// A serving actor can wait, as Serve needs.
type serving struct{ *actor }

func (serving) Idle(_ context.Context, wake <-chan struct{}) error {
	<-wake
	return nil
}

func TestTheEndFinishesEveryStepOrSaysWhoDidNot(t *testing.T) {
	short.Skip(t)
	b := newBench(t, Root+"end-wait-sec=1")
	stuck, prompt := b.join(Role{Name: "a", Late: Hold}), b.join(Role{Name: "b"})
	b.frames(2)
	closed := make(chan error)
	go func() { closed <- b.Close() }()
	want(t, "the prompt one's error", prompt.Serve(t.Context(), serving{prompt}), nil)
	wantAll(t, "its steps", prompt.steps, 0, 1)
	want(t, "the last step", prompt.last.Step, 2)
	<-stuck.Removed()
	want(t, "the error", fmt.Sprint(<-closed), "a did not finish: the session ended at step 2, and it stands at step 0")
}

func TestSteppingAllocatesNothing(t *testing.T) {
	b := newBench(t, Root+"connect=/a=/in")
	a := b.join(Role{Name: "a"}, "a", "in", "sim/time/elapsed-sec")
	model := &fixed{outputs: make([]props.Value, 1)}
	a.worker.model = model
	b.frames(2)
	want(t, "allocations", testing.AllocsPerRun(100, func() {
		model.outputs[0] = props.Of(float64(b.Frame().Tick))
		settle(a)
	}), 0)
	want(t, "its steps", b.shown("steps"), "204")
}

// play runs coupled actors to the end, letting pick choose who moves next. It
// returns everything that they read.
func play(t *testing.T, periods []int64, pick func(n int) int, settings ...string) string {
	b := newBench(t, append(settings, Root+"end-after-steps=40")...)
	names := []string{"a", "b", "c", "d"}[:len(periods)]
	for i, period := range periods {
		b.join(Role{Name: names[i], Period: period}, names...)
	}
	for b.Stopped().Err() == nil {
		if i := pick(len(periods) + 1); i < len(periods) {
			b.actors[i].act()
		} else {
			b.Frame()
		}
	}
	settle(b.actors...)
	var trace string
	for _, a := range b.actors {
		trace += fmt.Sprintln(a.steps, a.inputs)
	}
	b.leave()
	want(t, "the error", b.Close(), nil)
	return trace
}

func shuffled(seed uint64) func(int) int {
	return func(n int) int {
		seed = seed*6364136223846793005 + 1442695040888963407
		return int(seed>>33) % n
	}
}

func TestLateParticipantsStillGetEveryStepOnce(t *testing.T) {
	proptest.Check(t, func(r *rapid.T) {
		periods := rapid.SliceOfN(rapid.Int64Range(1, 7), 1, 4).Draw(r, "periods")
		trace := play(t, periods, shuffled(rapid.Uint64().Draw(r, "seed")), Root+"late=go",
			fmt.Sprint(clockprops.SpeedUp, "=", rapid.Float64Range(0.1, 5).Draw(r, "speed")))
		for i, line := range strings.Split(strings.TrimSpace(trace), "\n") {
			var steps []int64
			for step := int64(0); step < 40; step += periods[i] {
				steps = append(steps, step)
			}
			if !strings.HasPrefix(line, fmt.Sprint(steps)) {
				r.Fatalf("period %d got %s", periods[i], line)
			}
		}
	})
}

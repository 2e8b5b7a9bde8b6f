package stepper

import (
	"testing"
	"time"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

func TestARunAfterAResetRepeatsTheFirst(t *testing.T) {
	b := newBench(t, Root+"late=hold")
	b.Set("/a", "7")
	one, other := b.join(Role{Name: "a"}, "b"), b.join(Role{Name: "b", Period: 3}, "a")
	run := func() []float64 {
		for range 10 {
			b.Frame()
			settle(one, other)
		}
		return append(one.inputs[:16:16], other.inputs[:5]...)
	}
	first := run()
	b.Set(conductor.CommandPath, "reset")
	wantAll(t, "the inputs of run 1", run(), first...)
	want(t, "the run of a grant", one.last.Run, 1)
	want(t, "its first step", one.steps[0], 0)
}

func TestAResetWaitsForTheOldRunsSteps(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a"})
	b.frames(2)
	b.Set(conductor.CommandPath, "reset --to 10")
	b.frames(3)
	for a.next < 1200 {
		a.act()
	}
	wantAll(t, "the old run's steps", a.steps[:2], 0, 1)
	settle(a)
	want(t, "the start", a.last.Origin, 10)
	wantAll(t, "the new run's steps", a.steps[:2], 1200, 1201)
}

func TestAnAnswerFromBeforeAResetIsTakenAndDropped(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a", Period: 100})
	b.frames(2)
	a.during = func() {
		b.Set(conductor.CommandPath, "reset")
		b.Session.Frame()
		b.Session.Frame()
	}
	a.act()
	b.Frame()
	want(t, "the run", a.last.Run, 1)
	want(t, "the output", b.Tree.Get("/a"), props.Value{})
}

func TestNoStepOpensUntilAModelHasBeenReplaced(t *testing.T) {
	b := newBench(t)
	model, pilot := b.reserve(Role{Name: "model"}), b.join(Role{Name: "pilot"})
	model.come()
	b.Frame()
	b.Set(conductor.CommandPath, "reset")
	b.Session.Frame()
	model.depart(ErrReplace)
	b.untilHeld()
	settle(pilot)
	want(t, "the other's steps", len(pilot.steps), 0)
	want(t, "the state", b.shown("state"), "absent")
	model.come()
	b.frames(3)
	settle(model, pilot)
	wantAll(t, "its steps", model.steps[:2], 0, 1)
}

func TestAWriteAfterAResetIsForTheNewRun(t *testing.T) {
	b := newBench(t, "/in=1", "/failure=0")
	a := b.join(Role{Name: "a"}, "in", "failure")
	b.frames(2)
	b.Set("/failure", "1")
	b.Set(conductor.CommandPath, "reset")
	b.frames(2)
	b.Set("/in", "5") // The old run still has steps to do.
	settle(a)
	b.Frame()
	settle(a)
	wantAll(t, "the first inputs", a.inputs[:2], 5, 0)
	want(t, "the failure", b.Tree.Get("/failure").String(), "0")
}

func TestARestoreIsAReset(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a"})
	b.frames(2)
	settle(a)
	want(t, "the error", b.TM.Restore(timemanager.State{Sim: 10 * time.Second}), nil)
	b.frames(2)
	settle(a)
	wantAll(t, "the steps", a.steps, 1200, 1201)
}

func TestTheLengthOfARunCountsOverResets(t *testing.T) {
	for _, fast := range []string{"false", "true"} {
		b := newBench(t, Root+"end-after-steps=11", Root+"fast="+fast)
		a := b.join(Role{Name: "a"})
		steps := b.frames(2)
		b.Set(conductor.CommandPath, "reset")
		for b.Stopped().Err() == nil {
			settle(a)
			steps += b.frames(1)
		}
		want(t, "the steps of both runs", steps, 11)
	}
}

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
	b := newBench(t, Root+"late=hold")
	a := b.join(Role{Name: "a"})
	b.frames(2)
	b.Set(conductor.CommandPath, "reset --to 10")
	want(t, "steps while the old run is unfinished", b.frames(5), 0)
	a.act()
	a.act()
	wantAll(t, "the old run's steps", a.steps, 0, 1)
	want(t, "the news", a.Take(&a.last), Reset)
	want(t, "the start", a.last.Sim, 10)
	b.Frame()
	settle(a)
	wantAll(t, "all steps", a.steps, 0, 1, 1200, 1201)
}

func TestAnAnswerFromBeforeAResetIsTakenAndDropped(t *testing.T) {
	b := newBench(t)
	a := b.join(Role{Name: "a", Period: 100})
	b.frames(2)
	want(t, "the news", a.Take(&a.last), Granted)
	b.Set(conductor.CommandPath, "reset")
	b.frames(2)
	want(t, "the news before the answer", a.Take(&a.last), Nothing)
	want(t, "the error", a.Answer(0, []props.Value{props.Of(5.0)}), nil)
	want(t, "the news after it", a.Take(&a.last), Reset)
	want(t, "the output", b.Tree.Get("/a").Float(), 0)
}

func TestNoStepOpensUntilAReservedParticipantHasReset(t *testing.T) {
	b := newBench(t, Root+"late=hold")
	model, pilot := b.join(Role{Name: "model", Reserved: true}), b.join(Role{Name: "pilot"})
	model.Arrive(false)
	b.Frame()
	b.Set(conductor.CommandPath, "reset")
	b.Frame()
	settle(model, pilot)
	want(t, "steps while it resets", b.frames(3), 0)
	model.Arrive(false)
	want(t, "steps afterwards", b.frames(1), 2)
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

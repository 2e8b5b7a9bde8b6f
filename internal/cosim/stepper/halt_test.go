package stepper

import (
	"testing"

	"github.com/fgtime/fgtime/internal/core/conductor"
)

// haltingBench has a model, and a tap that pauses at a step.
func haltingBench(t *testing.T, step int64, settings ...string) (*bench, func(frames int) (simSteps, modelSteps int)) {
	b := newBench(t, settings...)
	b.stepper.Tap(Tap{Row: func(m Moment) bool {
		if m.Step == step {
			b.stepper.Halt(conductor.Pause)
		}
		return true
	}})
	a := b.join(Role{Name: "a"})
	return b, func(frames int) (simSteps, modelSteps int) {
		for range frames {
			simSteps = int(float64(b.Frame().Sim)*120 + 0.5)
			settle(a)
		}
		return simSteps, len(a.steps)
	}
}

func TestAPlannedHaltStopsSimTimeOnItsStepInEachRun(t *testing.T) {
	for _, step := range []int64{0, 7} {
		b, run := haltingBench(t, step, "/sim/speed-up=10")
		b.stepper.PlanHalts([]int64{step})
		for range 2 {
			if sim, model := run(10); sim != int(step) || model != int(step) {
				t.Fatalf("sim time is at step %d and the model at %d, not at %d", sim, model, step)
			}
			b.Set(conductor.CommandPath, "resume")
			if sim, model := run(3); sim != int(step)+60 || model != sim {
				t.Fatalf("after a resume, sim time is at step %d and the model at %d", sim, model)
			}
			b.Set(conductor.CommandPath, "reset")
		}
	}
}

func TestAHaltWithholdsTheStepsThatSimTimeHasPassed(t *testing.T) {
	b, run := haltingBench(t, 7, "/sim/speed-up=10", Root+"end-after-steps=100")
	if sim, model := run(10); sim != 40 || model != 7 {
		t.Fatalf("sim time is at step %d and the model at %d", sim, model)
	}
	b.Set(conductor.CommandPath, "step 2")
	if sim, model := run(3); sim != 42 || model != 9 {
		t.Fatalf("after two single steps, sim time is at step %d and the model at %d", sim, model)
	}
	// The steps that were withheld do not count towards the session's length.
	b.Set(conductor.CommandPath, "reset")
	b.Set(conductor.CommandPath, "resume")
	if _, model := run(10); model != 7 {
		t.Fatalf("in the second run the model is at step %d", model)
	}
	b.Set(conductor.CommandPath, "resume")
	if sim, model := run(4); sim != 91 || model != 91 {
		t.Fatalf("at the end, sim time is at step %d and the model at %d", sim, model)
	}
	if run(1); b.Stopped().Err() == nil {
		t.Error("the session has not ended")
	}
}

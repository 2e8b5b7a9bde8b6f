package session

import (
	"context"

	"github.com/fgtime/fgtime/internal/core/scenario"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
)

// joinScenario joins tables and scenarios to the stepper. load comes after the FMUs are loaded, and
// bind before any model starts.
func joinScenario(script *scenario.Feature, stepped *stepper.Feature, variables scenario.Variables) (load, bind feature.Start) {
	load = func(_ context.Context, env *feature.Env) error { return script.Load(env, variables) }
	bind = func(_ context.Context, env *feature.Env) error {
		stepped.OnSetUp(func(st *stepper.Stepper) error {
			if st == nil {
				return script.Play(nil)
			}
			return script.Play(st)
		})
		if !script.Given() {
			return nil
		}
		st, err := stepped.Open(env, false)
		if err != nil {
			return err
		}
		return script.Bind(st)
	}
	return load, bind
}

package conductor_test

import (
	"strings"
	"testing"

	"github.com/fgtime/fgtime/internal/core/conductor"
)

func TestAStopHoldsItsStepAndFinishesTheSession(t *testing.T) {
	p := start(t)
	p.frames(10)
	p.do("stop")
	first := p.Frame()
	if _, err := p.sim.Do(conductor.Command{Verb: conductor.Resume}); err == nil || !strings.Contains(err.Error(), "stopping") {
		t.Errorf("a resume after a stop gave %v", err)
	}
	p.do("stop")
	last, frames := first, 0
	for ; p.Env.Stopped().Err() == nil && frames < 100; frames++ {
		last = p.Frame()
	}
	if finished, err := p.Ending(); !finished || err != nil || frames != 15 || last.Sim != first.Sim {
		t.Errorf("finished is %v (%v) after %d frames, at %v and not %v", finished, err, frames, last.Sim, first.Sim)
	}
}

package timemanager_test

import (
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/steadyclock/scripted"
	"github.com/fgtime/fgtime/timemanager"
)

func TestAStallIsLateWhateverChangesDuringIt(t *testing.T) {
	const stall = 6500 * ms
	for name, c := range map[string]struct {
		change func(*config)
		jump   time.Duration
		// The frame was first due 20 ms after the last, and starts a stall later.
		late time.Duration
	}{
		"nothing":          {func(*config) {}, 0, stall},
		"the speed":        {func(c *config) { c.SpeedUp = 2 }, 0, stall},
		"a higher rate":    {func(c *config) { c.FrameRate = hz(100) }, 0, stall},
		"a lower rate":     {func(c *config) { c.FrameRate = hz(10) }, 0, stall - 80*ms},
		"no throttle":      {func(c *config) { c.FrameRate = steadyclock.Rate{} }, 0, stall},
		"the model rate":   {func(c *config) { c.ModelRate = hz(200) }, 0, stall},
		"the offset":       {func(c *config) { c.Offset = 4 * ms }, 0, stall - 4*ms},
		"the policy":       {func(c *config) { c.Policy.Kind = timemanager.Variable }, 0, stall},
		"a jump forwards":  {func(*config) {}, time.Hour, stall},
		"a jump backwards": {func(*config) {}, -time.Hour, stall},
	} {
		host := &meddlingHost{Host: scripted.New(noon)}
		clock := steadyclock.New(steadyclock.Config{Host: host})
		tm, _ := timemanager.New(config{Clock: clock, ModelRate: hz(100), FrameRate: hz(50)})
		_, _ = tm.Next(t.Context())
		host.meddle = func() {
			host.Host.Sleep(stall)
			clock.Jump(c.jump)
			if err := tm.Update(c.change); err != nil {
				t.Fatal(err)
			}
		}
		if f, _ := tm.Next(t.Context()); f.Late != c.late || f.Totals.Late != 1 {
			t.Errorf("%s: the frame was %v late, want %v; %+v", name, f.Late, c.late, f.Totals)
		}
	}
}

package conductor

import (
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/timemanager"
	"github.com/fgtime/fgtime/timemanager/statefile"
)

// BeginAt has a lone session's runs begin at that step where they would begin at 0: the first, unless
// it was restored or given a time, and each after a plain reset. Call it from a later feature's Start.
func (c *Conductor) BeginAt(step int64) error {
	c.mu.Lock()
	c.begin = step
	state, sim := c.expected(), units.FromSeconds(c.grid().Rate.Seconds(step))
	c.mu.Unlock()
	if state.At != (timemanager.Position{}) {
		return nil
	}
	// The date at which the run begins stays the same.
	return c.Restore(statefile.Run{
		State: timemanager.State{Sim: sim}, Number: state.Run, Epoch: state.Epoch.Add(-sim), Dated: true,
	})
}

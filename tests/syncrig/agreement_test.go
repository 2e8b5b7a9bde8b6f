package syncrig

import (
	"testing"
	"time"
)

func TestOnlyAStallExcusesADifference(t *testing.T) {
	const period = int64(100 * time.Millisecond)
	for name, c := range map[string]struct {
		differs, stalled, since int64 // In ticks; 0 is never.
		run                     int
		fails                   bool
	}{
		"no difference":           {run: 99},
		"one tick":                {differs: 60, run: 39, fails: true},
		"before the call":         {differs: 60, since: 70, run: 29},
		"just after a stall":      {differs: 60, stalled: 55, run: 39},
		"long after a stall":      {differs: 60, stalled: 20, run: 39, fails: true},
		"before a stall":          {differs: 60, stalled: 65, run: 39, fails: true},
		"on the last shared tick": {differs: 99, run: 0, fails: true},
	} {
		sessions := make([][]Frame, 3)
		for i := range sessions {
			for tick := range int64(100) {
				sessions[i] = append(sessions[i], Frame{Tick: tick, Host: tick * period, Sim: float64(tick)})
			}
		}
		sessions[2][c.differs].Sim += 1e-9
		if c.stalled > 0 {
			sessions[1][c.stalled].Late = period
		}
		if run, err := compare(sessions, c.since*period); run != c.run || (err != nil) != c.fails {
			t.Errorf("%s: a run of %d, %v", name, run, err)
		}
	}
}

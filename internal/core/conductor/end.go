package conductor

import (
	"time"

	"github.com/fgtime/fgtime/timemanager"
)

// linger is how long a stopped session keeps running, so that the command's sender can read its receipt.
const linger = 250 * time.Millisecond

// An ender finishes the session after a stop.
type ender struct {
	*Conductor
	// since is the real time of the first frame that showed the stop's step, or nil.
	since *time.Duration
}

func (e *ender) afterFrame(f *timemanager.Frame) {
	e.mu.Lock()
	state, frame := &e.state, &e.outlook.Advance
	// A member that has fallen behind makes up its steps first.
	arrived := state.Ended && frame.Run == state.Run && frame.To.Compare(state.At) >= 0
	if !e.onGrid() {
		// The other policies' frames are not governed, so they leave the state as it was.
		arrived = e.group.View().Timeline.Last().Ended
	}
	e.mu.Unlock()
	switch now := time.Duration(f.GUI); {
	case !arrived:
	case e.since == nil:
		e.since = new(now)
	case now-*e.since >= linger:
		e.env.Finish()
	}
}

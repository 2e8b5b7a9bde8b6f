package timemanager

import (
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/mpclock"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

// LateAfter is how far past its deadline a frame must start to count as late.
const LateAfter = time.Millisecond

type (
	// SimTime is game time, in seconds: the time that the model has been given.
	// Pause, the menu and stop time hold it, and all speed controls scale it.
	SimTime float64
	// GameTick counts the model steps so far.
	GameTick int64
	// AsyncTic counts the tics of [Policy.Rate]. Speed-up and timescale scale it,
	// and nothing holds it, not even a stuck frame.
	AsyncTic int64
	// GUITime is real time since frame 0. It never stops or changes speed.
	GUITime time.Duration
	// PlayTime is real time spent outside the menu.
	PlayTime time.Duration
)

// A Frame is all that the [TimeManager] knows at the start of one pass of the loop.
type Frame struct {
	// Number counts frames from 0.
	Number int64
	// ModelRate and Stride are those in force.
	ModelRate steadyclock.Rate
	Stride    throttle.Stride
	// Tick is the latest tick passed, and Instant is when that was.
	Tick    steadyclock.Tick
	Instant steadyclock.Instant
	// Remainder is the time since Instant: at least 0, and less than a step.
	Remainder time.Duration
	// Late is the time since the deadline, or 0 if there was none.
	Late time.Duration
	// Waited is how long the throttle waited.
	Waited time.Duration
	// Host is astronomical time: the machine's wall clock, never corrected.
	Host steadyclock.Wall
	// Drift is steady time minus wall time.
	Drift time.Duration
	// Steady is Instant in seconds since UTC midnight of the starting day.
	Steady float64
	// MP is Steady plus the MP offset.
	MP mpclock.Time

	// Steps is the ticks since the last frame, after the cap; Dt is that in seconds.
	Steps int64
	Dt    float64

	// SimSteps is how many times to step the model, and Step is by how many
	// seconds. Where a policy's steps differ, Step is their mean: see [Frame.StepAt].
	SimSteps int
	Step     float64
	// StoppedSteps is the steps that stop time held back.
	StoppedSteps int
	// SimDt is the sim time that this frame adds, in seconds; Sim is the total.
	SimDt float64
	Sim   SimTime
	// Run counts from 0 the resets and restores of sim time, which never goes back
	// within a run.
	Run int64
	// Epoch is the simulated date at sim time 0. At first it makes [Frame.Date] the real date.
	Epoch steadyclock.Instant
	// Speed is the speed-up in force, timescale included.
	Speed Speed
	// Alpha is how far real time is between the last step and the next, from 0 to 1.
	Alpha float64

	// Paused is set while anything holds sim time.
	Paused bool
	// Resync marks the first frame after the steady clock was told to jump.
	Resync bool
	// Between marks a call of a [TimeManager.Every] hook that falls between frames.
	Between bool
	// Slow is set while the policy cannot keep up.
	Slow bool
	// Render is false if a slow frame should leave out its drawing.
	Render bool
	// Overloaded marks a slow frame that draws because too many in a row did not.
	Overloaded bool

	GameTick GameTick
	AsyncTic AsyncTic
	GUI      GUITime
	Play     PlayTime

	Totals Totals
	// PerSecond is the number of frames in the last whole second, and Longest is
	// the longest of them.
	PerSecond int
	Longest   time.Duration

	split split
}

// Totals count from frame 0.
type Totals struct {
	// Late frames started more than [LateAfter] past their deadline.
	Late int64
	// Skipped frames were outside the late window.
	Skipped int64
	// Missed frames fell due while an earlier one was still waiting to run.
	Missed int64
	// LostSteps were cut from dt by the cap.
	LostSteps int64
	// Rendered and DroppedRenders count frames with and without [Frame.Render].
	Rendered, DroppedRenders int64
	// Dropped is the time that a policy other than Grid gave no steps for.
	Dropped time.Duration
}

// Start returns the steady time at which the frame began.
func (f *Frame) Start() steadyclock.Instant { return f.Instant.Add(f.Remainder) }

// Date returns the simulated date, which moves with sim time.
func (f *Frame) Date() time.Time { return f.Epoch.Time().Add(f.State().Sim) }

// StepAt returns the length of step i of this frame in seconds, counting from 0.
func (f *Frame) StepAt(i int) float64 {
	if f.split.steps == 0 {
		return f.Step
	}
	return units.Seconds(f.split.end(int64(i)+1) - f.split.end(int64(i)))
}

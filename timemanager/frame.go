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
// Most loops need only its first few fields:
//
//	for i := range f.SimSteps {
//		model.Step(f.StepAt(i))
//	}
//	model.Draw(f.Alpha)
type Frame struct {
	// Sim time, which follows pause and speed-up.

	// SimSteps is how many times to step the model, and Step is by how many
	// seconds. Where a policy's steps differ, Step is their mean: see [Frame.StepAt].
	SimSteps int
	Step     float64
	// Alpha is the sim time that has passed since the last step, in steps. Draw
	// previous + Alpha*(current-previous). It is from 0 to 1, except under [Grid] at a
	// speed other than 1: steps come only on ticks there, so between ticks Alpha can reach
	// 1 plus the speed, and the same formula extrapolates.
	Alpha float64
	// SimDt is the sim time that this frame adds, in seconds; Sim is the total.
	SimDt float64
	Sim   SimTime
	// GameTick is the model steps so far, this frame's included.
	GameTick GameTick
	// Paused is set while anything holds sim time.
	Paused bool
	// Speed is the speed-up in force, timescale included.
	Speed Speed
	// StoppedSteps is the steps that stop time held back.
	StoppedSteps int
	// Run counts from 0 the resets and restores of sim time, which never goes back
	// within a run.
	Run int64
	// Epoch is the simulated date at sim time 0. At first it makes [Frame.Date] the real date.
	Epoch steadyclock.Instant

	// Real time, which goes on during a pause.

	// Number counts frames from 0.
	Number int64
	// Steps is the ticks of real time since the last frame, after the cap; Dt is that
	// in seconds. Both ignore pause and speed-up, so step a model by SimSteps.
	Steps int64
	Dt    float64
	// ModelRate and Stride are those in force.
	ModelRate steadyclock.Rate
	Stride    throttle.Stride
	// Tick is the latest tick passed, and Instant is when that was.
	Tick    steadyclock.Tick
	Instant steadyclock.Instant
	// Remainder is the time since Instant: at least 0, and less than a step.
	Remainder time.Duration
	// Steady is Instant in seconds since UTC midnight of the starting day.
	Steady float64
	// MP is Steady plus the MP offset.
	MP mpclock.Time
	// Host is astronomical time: the machine's wall clock, never corrected.
	Host steadyclock.Wall
	// Drift is steady time minus wall time.
	Drift time.Duration
	// Resync marks the first frame after the steady clock was told to jump, or sim time jumped to a rig's.
	Resync bool
	// Between marks a call of a [TimeManager.Every] hook that falls between frames.
	Between bool

	// A game's other clocks. Each type says what holds it.

	AsyncTic AsyncTic
	GUI      GUITime
	Play     PlayTime

	// How well the loop keeps up.

	// Late is the time since the deadline, or 0 if there was none.
	Late time.Duration
	// Waited is how long the throttle waited.
	Waited time.Duration
	// Slow is set while the policy cannot keep up.
	Slow bool
	// Render is false if a slow frame should leave out its drawing.
	Render bool
	// Overloaded marks a slow frame that draws because too many in a row did not.
	Overloaded bool
	// PerSecond is the number of frames in the last whole second, and Longest is
	// the longest of them.
	PerSecond int
	Longest   time.Duration
	Totals    Totals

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

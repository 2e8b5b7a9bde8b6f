package timemanager

import "iter"

// A Loop is a game's callbacks. Any of them may be nil.
type Loop struct {
	// Update advances the model by one step of that many seconds.
	Update func(step float64)
	// Stopped runs in place of Update under stop time, so that the player can move.
	Stopped func(step float64)
	// Render draws, with the fraction by which to interpolate from the last step
	// but one to the last. PostRender follows it.
	Render     func(alpha float64)
	PostRender func()
	// Overloaded runs before a render that was forced by [Policy.MaxDrops].
	Overloaded func()
}

// Run calls the callbacks for each of frames, under whichever policy made them.
func (l Loop) Run(frames iter.Seq[Frame]) {
	for f := range frames {
		for i := 0; l.Update != nil && i < f.SimSteps; i++ {
			l.Update(f.StepAt(i))
		}
		for i := 0; l.Stopped != nil && i < f.StoppedSteps; i++ {
			l.Stopped(f.Step)
		}
		if f.Overloaded && l.Overloaded != nil {
			l.Overloaded()
		}
		if f.Render && l.Render != nil {
			l.Render(f.Alpha)
		}
		if f.Render && l.PostRender != nil {
			l.PostRender()
		}
	}
}

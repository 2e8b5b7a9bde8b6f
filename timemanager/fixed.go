package timemanager

import "time"

const (
	// biasMemory is about how many frames decide whether they are paced by vsync.
	biasMemory = 16
	// lockedBias is how far from a whole number of steps their mean may then be.
	lockedBias = billion / 12
	// longestOwed keeps a sum in billionths of a step within an int64.
	longestOwed = 1 << 61
)

// A fixedStepper is the Fixed policy's accumulator, in billionths of a step.
//
// A plain accumulator gives 0 and 2 steps in turn when frames come at the step
// rate with a little jitter. While they do, this one gives each frame its usual
// count, and lets the leftover stray half a step past either end to pay for it.
type fixedStepper struct {
	left   int64
	bias   int64 // mean distance of a frame from a whole number of steps
	toStep carry
	toTime carry
}

func (s *fixedStepper) plan(p *Policy, elapsed time.Duration) plan {
	num, den := p.Rate.Fraction()
	gained := min(s.toStep.scale(int64(elapsed), num, den), longestOwed)
	usual := max(1, (gained+billion/2)/billion)
	s.bias += (gained - usual*billion - s.bias) / biasMemory
	s.left += gained

	due := max(0, s.left/billion)
	if after := s.left - usual*billion; max(s.bias, -s.bias) < lockedBias && after >= -billion/2 && after < 3*billion/2 {
		due = usual
	}
	s.left -= due * billion
	steps := min(due, int64(p.MaxSteps))
	return plan{
		steps:   steps,
		total:   time.Duration(s.toTime.scale(steps, den*billion, num)),
		dropped: time.Duration(new(carry).scale(due-steps, den*billion, num)),
		alpha:   s.alpha(),
	}
}

func (s *fixedStepper) alpha() float64 { return float64(max(0, min(s.left, billion))) / billion }

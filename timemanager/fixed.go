package timemanager

import "time"

const (
	// biasMemory is about how many frames decide whether they are paced by vsync.
	biasMemory = 16
	// Frames count as paced by vsync while their mean length is within lockedBias of a whole number of steps.
	lockedBias = billion / 12
	// longestOwed keeps a sum in billionths of a step within an int64.
	longestOwed = 1 << 61
)

// A fixedStepper is the Fixed policy's accumulator, in billionths of a step.
//
// A plain accumulator gives 0 and 2 steps in turn when frames come at the step
// rate with a little jitter. While frames come like that, this one gives each the nearest whole
// number of steps. To allow that, the leftover may range from -0.5 to 1.5 steps, not just from 0 to 1.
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
	after := s.left - usual*billion
	if max(s.bias, -s.bias) < lockedBias && after >= -billion/2 && after < 3*billion/2 {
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

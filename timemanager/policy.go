package timemanager

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// A PolicyKind is a way of turning elapsed time into model steps.
type PolicyKind uint8

const (
	// Grid runs one step of 1/ModelRate for each tick. Only it can keep sim time
	// identical across sessions.
	Grid PolicyKind = iota
	// Capped waits for an async tic and runs one Step for each that has passed.
	Capped
	// Uncapped runs the elapsed time, in whole milliseconds, as near-equal steps
	// of at most MaxStep.
	Uncapped
	// Fixed runs steps of 1/Rate, and drops the drawing of a slow frame.
	Fixed
	// Variable runs the elapsed time as one step, and drops the drawing of a slow frame.
	Variable
)

// ParsePolicyKind reads the name of a policy, in any letter case.
func ParsePolicyKind(name string) (PolicyKind, error) {
	for k := range Variable + 1 {
		if strings.EqualFold(name, k.String()) {
			return k, nil
		}
	}
	return 0, fmt.Errorf("%q is not a step policy: use grid, capped, uncapped, fixed or variable", name)
}

// String returns the policy's name in lower case.
func (k PolicyKind) String() string {
	if k > Variable {
		return fmt.Sprintf("PolicyKind(%d)", uint8(k))
	}
	return [...]string{"grid", "capped", "uncapped", "fixed", "variable"}[k]
}

// A Policy is a kind and its settings. The zero Policy is [Grid].
type Policy struct {
	Kind PolicyKind
	// Rate is the rate of async tics, and the target rate of Fixed and Variable; 0 means 60.
	Rate steadyclock.Rate
	// Step is the length of a Capped step, in whole milliseconds; 0 means 16.
	Step time.Duration
	// MaxStep is the longest Uncapped step, in whole milliseconds; 0 means 17.
	MaxStep time.Duration
	// MaxSteps limits a frame of Capped, Uncapped or Fixed; 0 means 10.
	MaxSteps int
	// MaxFrameRate limits Uncapped; 0 means 300.
	MaxFrameRate steadyclock.Rate
	// SlowMargin is how much longer than 1/Rate a Fixed or Variable frame must
	// take to be slow. 0 means 3 ms, which is more than vsync jitters.
	SlowMargin time.Duration
	// MaxDrops is how many renders in a row Fixed and Variable may drop; 0 means 5.
	MaxDrops int
}

func (p Policy) withDefaults() Policy {
	p.Rate = cmp.Or(p.Rate, steadyclock.Hz(60))
	p.Step = cmp.Or(p.Step, 16*time.Millisecond)
	p.MaxStep = cmp.Or(p.MaxStep, 17*time.Millisecond)
	p.MaxSteps = cmp.Or(p.MaxSteps, 10)
	p.MaxFrameRate = cmp.Or(p.MaxFrameRate, steadyclock.Hz(300))
	p.SlowMargin = cmp.Or(p.SlowMargin, 3*time.Millisecond)
	p.MaxDrops = cmp.Or(p.MaxDrops, 5)
	return p
}

func (p Policy) validate() error {
	var whole error
	if p.Step%time.Millisecond != 0 || p.MaxStep%time.Millisecond != 0 {
		whole = errors.New("Policy.Step and Policy.MaxStep must be whole milliseconds")
	}
	return errors.Join(
		within("Policy.Kind", p.Kind, Grid, Variable),
		within("Policy.Rate", p.Rate.Float(), 1, 10_000),
		within("Policy.Step", p.Step, time.Millisecond, time.Second),
		within("Policy.MaxStep", p.MaxStep, time.Millisecond, time.Second),
		within("Policy.MaxSteps", p.MaxSteps, 1, 1000),
		within("Policy.MaxFrameRate", p.MaxFrameRate.Float(), 1, 10_000),
		within("Policy.SlowMargin", p.SlowMargin, 1, time.Second),
		within("Policy.MaxDrops", p.MaxDrops, 1, 1000),
		whole,
	)
}

// A plan is a policy's answer for one frame, before the time modifier.
type plan struct {
	steps   int64
	total   time.Duration
	dropped time.Duration
	alpha   float64
}

// planCapped gives each async tic a step.
func planCapped(p *Policy, tics int64) plan {
	steps := min(tics, int64(p.MaxSteps))
	return plan{steps: steps, total: time.Duration(steps) * p.Step, dropped: time.Duration(tics-steps) * p.Step}
}

// planUncapped uses the whole milliseconds of *owed and leaves the rest there.
func planUncapped(p *Policy, owed *time.Duration) plan {
	due := owed.Truncate(time.Millisecond)
	*owed -= due
	total := min(due, time.Duration(p.MaxSteps)*p.MaxStep)
	return plan{steps: int64((total + p.MaxStep - 1) / p.MaxStep), total: total, dropped: due - total}
}

// planVariable uses all of owed up to limit. Above real time it takes more
// steps, so that timescale does not lengthen them.
func planVariable(owed, limit time.Duration, speed Speed) plan {
	total := min(owed, limit)
	if total == 0 {
		return plan{}
	}
	return plan{steps: int64((speed + RealTime - 1) / RealTime), total: total, dropped: owed - total}
}

// A split cuts a frame's time into near-equal steps of whole units, and then
// stretches them by the time modifier.
type split struct {
	steps    int64
	parts    int64 // before the modifier
	unit     time.Duration
	modifier Speed
	carry    carry // of the modifier, at the start of the frame
}

// end returns the sim time from the start of the frame to the end of its first n steps.
func (s split) end(n int64) time.Duration {
	var cut carry
	return time.Duration(s.carry.scale(cut.scale(s.parts, n, s.steps), int64(s.modifier), billion)) * s.unit
}

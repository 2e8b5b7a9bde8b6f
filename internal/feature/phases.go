package feature

import (
	"context"
	"slices"
)

// A Start begins a feature before frame 0, if the settings ask for it. It may
// wait, until ctx ends. What it starts lives until the [Env] is closed.
type Start func(ctx context.Context, env *Env) error

// A Rule refuses settings that do not go together. It opens nothing, so a config can be checked without a run.
type Rule func() error

// Phases sorts features by what they do. The phases start in the order of these
// fields, and on each frame their hooks run in that order too.
type Phases struct {
	// Check features look for mistakes in the settings, so that a session that must fail does not join a group first.
	Check []Start
	// Clock features set the steady clock. It may jump, so nothing reads it earlier.
	Clock []Start
	// Input features write to the tree, and name the files that they read.
	Input []Start
	// Output features send what the tree holds, so they carry the inputs of the same tick.
	Output []Start
	// Govern features step other programs, and may hold sim time for them. They start
	// last, because a failed start would use up the one connection that JSBSim accepts.
	Govern []Start

	// Rules run before any Start on a real clock.
	Rules []Rule
	// Scripted is all that starts on a scripted clock, in order.
	Scripted []Start
}

// Verify returns the refusal of the first rule that has one.
func (p Phases) Verify() error {
	for _, rule := range p.Rules {
		if err := rule(); err != nil {
			return BadInput(err)
		}
	}
	return nil
}

// InOrder returns every Start, phase by phase.
func (p Phases) InOrder() []Start {
	return slices.Concat(p.Check, p.Clock, p.Input, p.Output, p.Govern)
}

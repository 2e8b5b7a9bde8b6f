package conductor

import (
	"errors"
	"fmt"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// RewindPath is the folder that shows the rewind which began the present run.
const RewindPath = Root + "rewind"

// A rewinding is how the rig's rewind stands. In a run that began otherwise it has only an obstacle.
type rewinding struct {
	run, from, to, left int64
	obstacle, fault     simtime.Trouble
	rate                steadyclock.Rate
	// witnessed is false in a session that came to the run after it had begun.
	witnessed bool
}

func (r *rewinding) progress() float64 {
	if r.left == 0 {
		return 1
	}
	return max(0, 1-float64(r.left)/float64(max(1, r.to-r.from)))
}

// declareRewind has active last, so that whoever sees it turn false finds the fault.
func declareRewind(tree *props.Tree) *feature.Panel[rewinding] {
	return feature.DeclarePanel(tree, RewindPath,
		props.Show("run", "", "The present run, if a rewind began it; else 0", func(r *rewinding) int64 { return r.run }),
		props.Show("to-sec", "s", "The sim time that the rewind goes to", func(r *rewinding) float64 {
			if r.run == 0 {
				return 0
			}
			return r.rate.Seconds(r.to)
		}),
		props.Show("progress", "", "How far the slowest member has replayed, from 0 to 1", (*rewinding).progress),
		props.Show("fault", "", "Where the replayed results first differ, and in which model; empty if they do not",
			func(r *rewinding) string { return r.fault.Describe(r.rate) }),
		props.Show("obstacle", "", "Why a rewind to the present would be refused; empty if it would not",
			func(r *rewinding) string { return r.obstacle.Describe(r.rate) }),
		props.Show("active", "", "Whether any member is still replaying", func(r *rewinding) bool { return r.left > 0 }),
	)
}

// rewindOrder refuses a rewind that is known to fail, so that the flight is not thrown away.
func (c *Conductor) rewindOrder(cmd Command, state simtime.State) (*order, error) {
	rate := c.grid().Rate
	to, flown := StepsIn(cmd.Number, rate), state.Flown()
	if !cmd.To {
		to = max(state.Start.Steps, flown-to)
	}
	switch obstacle, _ := state.Troubles(); {
	case !c.onGrid():
		return nil, errors.New("a rewind needs the grid policy, whose steps are on ticks")
	case to < state.Start.Steps || to > flown:
		return nil, fmt.Errorf("this run reaches from %.3f s to %.3f s", state.Start.Seconds(rate), rate.Seconds(flown))
	case obstacle.Kind != 0 && to >= obstacle.Step:
		return nil, errors.New(obstacle.Describe(rate))
	}
	return orderOf(simtime.Change{Kind: simtime.Rewind, Steps: to, Paused: true}), nil
}

// Repeat makes a reset or a rewind that an input log holds.
func (c *Conductor) Repeat(change simtime.Change) error {
	o, err := c.accept(func() (*order, error) { return orderOf(change), nil })
	if err == nil {
		c.submit(o)
	}
	return err
}

// Rewinding reports whether, at the last frame, any member was replaying the steps of a rewind. It takes no lock.
func (c *Conductor) Rewinding() bool { return c.isRewinding.Load() }

// showRewind follows each frame's limiters. This member's own lease is not on the timeline yet.
func (c *Conductor) showRewind() {
	state, own := &c.state, &c.ceiling.Recall
	obstacle, fault := state.Troubles()
	now := rewinding{obstacle: obstacle, fault: fault.First(own.Fault), rate: c.outlook.Grid.Rate}
	if state.Rewinds > 0 {
		now.run, now.from, now.to = state.Run, state.Start.Steps, state.RewoundTo
		now.left, now.witnessed = max(state.Unreplayed(), own.Left), c.entered == state.Run
	}
	if now != c.rewinding {
		c.rewinding = now
		c.isRewinding.Store(now.left > 0)
		c.rewindPanel.Publish(&c.rewinding)
	}
}

// reportRewinds logs how each rewind ends, and counts one that went wrong against the verdict.
func (c *Conductor) reportRewinds(env *feature.Env) {
	const failed = "the rewind did not repeat the run: "
	look := func() rewinding {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.rewinding
	}
	var toldRun int64
	var toldFull bool
	env.OnPoll(func() {
		r := look()
		full := r.obstacle.Kind == simtime.LogFull
		if full && !toldFull {
			env.Log.Warn().Msg(r.obstacle.Describe(r.rate) + ": a rewind can go to no later time")
		}
		toldFull = full
		switch {
		case !r.witnessed, r.run == toldRun, r.left > 0:
			return
		case r.fault.Kind != 0:
			env.Log.Error().Msg(failed + r.fault.Describe(r.rate))
		default:
			env.Log.Info().Int64("run", r.run).Float64("sim_sec", r.rate.Seconds(r.to)).Msg("rewound")
		}
		toldRun = r.run
	})
	env.OnVerdict(func(f *feature.Findings) {
		r := look()
		if r.fault.Kind != 0 {
			f.Degraded(failed+"%s", r.fault.Describe(r.rate))
		}
		if r.left > 0 {
			f.NotReady("the rewind")
		}
	})
}

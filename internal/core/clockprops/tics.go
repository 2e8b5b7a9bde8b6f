package clockprops

import (
	"context"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// tics publishes the async tic number, which must move while a frame is stuck.
type tics struct{ number props.Handle[int64] }

func declareTics(tree *props.Tree) *tics {
	return &tics{props.Declare[int64](tree, props.Spec{
		Path:    "/sim/time/game/async-tic",
		Meaning: "Async tic number; renewed at each tic under the capped policy, else four times a second",
	})}
}

func (t *tics) start(env *feature.Env) {
	// Waiting on a scripted host would move its clock.
	_, scripted := env.Clock.Host().(steadyclock.Sleeper)
	eachTic := func() bool { return !scripted && env.TM.Config().Policy.Kind == timemanager.Capped }
	// Whoever holds the turn publishes, so that the number never goes back.
	turn := make(chan struct{}, 1)
	poll := func() {
		select {
		case turn <- struct{}{}:
		default:
			return
		}
		t.number.Publish(int64(env.TM.AsyncTic()))
		if !eachTic() {
			<-turn
			return
		}
		env.Go(func(ctx context.Context) {
			defer func() { <-turn }()
			for n := range env.TM.AsyncTics(ctx) {
				if t.number.Publish(int64(n)); !eachTic() {
					return
				}
			}
		})
	}
	env.OnPoll(poll)
	poll()
}

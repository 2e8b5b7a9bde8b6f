package stepper

import (
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// complainEvery spaces the log lines about a seat that keeps being late.
const complainEvery = 10 * time.Second

// A report is a seat at one moment.
type report struct {
	seat                               *Seat
	state                              string
	late                               Late
	steps, backlog, overruns, timeouts int64
	held                               float64
}

// status shows a stage in the tree and the log.
type status struct {
	step    props.Handle[int64]
	waiting props.Handle[string]
	rows    *feature.Rows[report]

	before, said string // what the last poll waited for, and what the log last said
	told         map[*Seat]complaint
}

type complaint struct {
	overruns, timeouts int64
	at                 steadyclock.Instant
}

func declareStatus(tree *props.Tree) *status {
	return &status{
		step: props.Declare[int64](tree, props.Spec{Path: Root + "step", Meaning: "The first step that JSBSim or a participant has yet to finish, leaving out those that are behind"}),
		waiting: props.Declare[string](tree, props.Spec{
			Path: Root + "waiting-for", Meaning: "Who holds sim time; empty if nobody does",
		}),
		rows: feature.DeclareRows(tree, Root+"participant",
			props.Show("name", "", "The name that it joined with, or jsbsim", func(r *report) string { return r.seat.role.Name }),
			props.Show("period-steps", "", "Model steps in each of its steps", func(r *report) int64 { return r.seat.role.Period }),
			props.Show("late", "", "Its policy: go or hold", func(r *report) string { return string(r.late) }),
			props.Show("state", "", "in-step, holding, behind or absent", func(r *report) string { return r.state }),
			props.Show("steps", "", "Steps that it has answered", func(r *report) int64 { return r.steps }),
			props.Show("behind-steps", "", "Model steps that are due and not answered", func(r *report) int64 { return r.backlog }),
			props.Show("overruns", "", "Its steps that were not answered in time", func(r *report) int64 { return r.overruns }),
			props.Show("timeouts", "", "Holds that the timeout cut short", func(r *report) int64 { return r.timeouts }),
			props.Show("held-sec", "s", "Real time for which it has held sim time", func(r *report) float64 { return r.held }),
		),
	}
}

// survey returns the seats, and who sim time is waiting for.
func (st *Stage) survey() (reports []report, step int64, waiting string) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, s := range st.seats {
		r := report{
			seat: s, state: "in-step", late: s.late(), held: st.rate.Seconds(s.held),
			steps: s.steps, backlog: s.backlog(), overruns: s.overruns, timeouts: s.timeouts,
		}
		switch {
		case s.absent:
			r.state = "absent"
		case s.behind:
			r.state = "behind"
		case st.holder != nil && s.stuck > 0:
			r.state = "holding"
		}
		reports = append(reports, r)
	}
	switch missing := st.waitFor - st.joined(); {
	case !st.gathered && missing > 0:
		waiting = fmt.Sprintf("%d more to join", missing)
	case st.holder != nil:
		waiting = st.holder.role.Name
	case st.rules.fast && len(st.seats) == 0:
		waiting = "a participant to join"
	}
	return reports, st.cursor, waiting
}

func (s *status) poll(env *feature.Env, st *Stage) {
	reports, step, waiting := st.survey()
	// A hold is news once it has lasted from one poll to the next.
	lasting := waiting == s.before && step == s.step.Get()
	if waiting != s.said && waiting == "" {
		env.Log.Info().Int64("step", step).Msg("sim time goes on")
		s.said = ""
	} else if waiting != s.said && lasting {
		env.Log.Info().Str("for", waiting).Int64("step", step).Msg("sim time is waiting")
		s.said = waiting
	}
	s.before = waiting
	s.step.Publish(step)
	s.waiting.Publish(waiting)

	s.rows.Publish(reports)
	told := map[*Seat]complaint{}
	for i := range reports {
		r := &reports[i]
		told[r.seat] = complain(env, r, s.told[r.seat])
	}
	s.told = told
}

func complain(env *feature.Env, r *report, last complaint) complaint {
	now := env.Clock.Now()
	message := "a participant is late"
	switch {
	case r.timeouts > last.timeouts:
		message = "a participant timed out"
	case r.overruns == last.overruns || now.Sub(last.at).Abs() < complainEvery:
		return last
	}
	env.Log.Warn().Str("name", r.seat.role.Name).Int64("overruns", r.overruns).Int64("behind_steps", r.backlog).Msg(message)
	return complaint{r.overruns, r.timeouts, now}
}

// sayEnding explains an end that will take a while.
func (*status) sayEnding(env *feature.Env, st *Stage) {
	reports, _, _ := st.survey()
	for _, r := range reports {
		if r.state == "behind" || r.state == "holding" {
			env.Log.Info().Str("name", r.seat.role.Name).Int64("behind_steps", r.backlog).Msg("waiting for a participant to finish")
		}
	}
}

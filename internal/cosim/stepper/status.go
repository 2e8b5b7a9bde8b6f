package stepper

import (
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// complainEvery spaces the log lines about a participant that keeps being late.
const complainEvery = 10 * time.Second

// A report is a participant at one moment.
type report struct {
	participant                        *Participant
	state                              string
	late                               Late
	steps, backlog, overruns, timeouts int64
	held                               float64
}

// status shows a stepper in the tree and the log.
type status struct {
	step props.Handle[int64]
	rows *feature.Rows[report]

	told map[*Participant]complaint
}

type complaint struct {
	overruns, timeouts int64
	at                 steadyclock.Instant
}

func declareStatus(tree *props.Tree) *status {
	return &status{
		step: props.Declare[int64](tree, props.Spec{
			Path:    Root + "step",
			Meaning: "The first step that JSBSim or a participant has yet to finish, leaving out those that are behind",
		}),
		rows: feature.DeclareRows(tree, Root+"participant",
			props.Show("name", "", "The name that it joined with, an FMU's, or jsbsim",
				func(r *report) string { return r.participant.role.Name }),
			props.Show("period-steps", "", "Model steps in each of its steps",
				func(r *report) int64 { return r.participant.role.Period }),
			props.Show("late", "", "Its policy: go or hold", func(r *report) string { return string(r.late) }),
			props.Show("state", "", "in-step, holding, behind or absent", func(r *report) string { return r.state }),
			props.Show("steps", "", "Steps that it has answered", func(r *report) int64 { return r.steps }),
			props.Show("behind-steps", "", "Model steps that are due and not answered",
				func(r *report) int64 { return r.backlog }),
			props.Show("overruns", "", "Its steps that were not answered in time",
				func(r *report) int64 { return r.overruns }),
			props.Show("timeouts", "", "Holds that the timeout cut short", func(r *report) int64 { return r.timeouts }),
			props.Show("held-sec", "s", "Real time for which it has held sim time",
				func(r *report) float64 { return r.held }),
		),
	}
}

// survey returns the participants, and the first step that has not closed.
func (st *Stepper) survey() (reports []report, step int64) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, p := range st.participants {
		r := report{
			participant: p, state: "in-step", late: p.late(), held: st.rate.Seconds(p.held),
			steps: p.steps, backlog: p.backlog(), overruns: p.overruns, timeouts: p.timeouts,
		}
		switch {
		case p.absent:
			r.state = "absent"
		case p.behind:
			r.state = "behind"
		case st.holder == p || st.holder != nil && p.stuck > 0:
			r.state = "holding"
		}
		reports = append(reports, r)
	}
	return reports, st.cursor
}

// assess counts a program that is missing, or over a second behind, against the verdict.
func (st *Stepper) assess(f *feature.Findings) {
	reports, _ := st.survey()
	for _, r := range reports {
		name, behind := r.participant.role.Name, st.rate.Seconds(r.backlog)
		if r.state == "absent" {
			f.Degraded("%s is not there to be stepped", name)
		} else if r.state == "behind" && behind > 1 {
			f.Degraded("%s is %.1f s behind sim time", name, behind)
		}
	}
}

func (s *status) poll(env *feature.Env, st *Stepper) {
	reports, step := st.survey()
	s.step.Publish(step)
	s.rows.Publish(reports)
	told := map[*Participant]complaint{}
	for i := range reports {
		r := &reports[i]
		told[r.participant] = complain(env, r, s.told[r.participant])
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
	env.Log.Warn().Str("name", r.participant.role.Name).Int64("overruns", r.overruns).Int64("behind_steps", r.backlog).
		Msg(message)
	return complaint{r.overruns, r.timeouts, now}
}

// sayEnding explains an end that will take a while.
func (*status) sayEnding(env *feature.Env, st *Stepper) {
	reports, _ := st.survey()
	for _, r := range reports {
		if r.state == "behind" || r.state == "holding" {
			env.Log.Info().Str("name", r.participant.role.Name).Int64("behind_steps", r.backlog).
				Msg("waiting for a participant to finish")
		}
	}
}

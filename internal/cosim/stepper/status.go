package stepper

import (
	"fmt"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// complainEvery spaces the log lines about a participant that keeps being late.
const complainEvery = 10 * time.Second

// hungAfterSec is how long a model may hold sim time on one step before that counts against the verdict.
const hungAfterSec = 1

// A report is a seat at one moment.
type report struct {
	seat  *Seat
	state string
	// lost is why its model went, and holds says that sim time waits for it.
	lost                               error
	holds                              bool
	late                               Late
	steps, backlog, overruns, timeouts int64
	held, stuck                        float64
	// used and usedP99 are in percent of the model's step.
	used, usedP99 float64
}

// status shows a stepper in the tree and the log.
type status struct {
	step props.Handle[int64]
	rows *feature.Rows[report]

	inexact props.Handle[int64]

	told       map[*Seat]complaint
	toldMisfit bool
}

type complaint struct {
	overruns, timeouts int64
	held               float64
	at                 steadyclock.Instant
	toldLoss           bool
}

func declareStatus(tree *props.Tree) *status {
	return &status{
		step: props.Declare[int64](tree, props.Spec{
			Path:    Root + "step",
			Meaning: "The first step that JSBSim or a participant has yet to finish, leaving out those that are behind",
		}),
		inexact: props.Declare[int64](tree, props.Spec{
			Path: InexactPath, Meaning: "Rows of --out-steps that are marked as not exact",
		}),
		rows: feature.DeclareRows(tree, Root+"participant",
			props.Show("name", "", "The name that it joined with, an FMU's, or jsbsim",
				func(r *report) string { return r.seat.role.Name }),
			props.Show("period-steps", "", "Model steps in each of its steps",
				func(r *report) int64 { return r.seat.role.Period }),
			props.Show("late", "", "Its policy: go or hold", func(r *report) string { return string(r.late) }),
			props.Show("state", "", "in-step, holding, behind, absent or lost", func(r *report) string { return r.state }),
			props.Show("steps", "", "Steps that it has answered", func(r *report) int64 { return r.steps }),
			props.Show("behind-steps", "", "Model steps that are due and not answered",
				func(r *report) int64 { return r.backlog }),
			props.Show("overruns", "", "Its steps that were not answered in time",
				func(r *report) int64 { return r.overruns }),
			props.Show("timeouts", "", "Holds that the timeout cut short", func(r *report) int64 { return r.timeouts }),
			props.Show("held-sec", "s", "Real time for which it has held sim time",
				func(r *report) float64 { return r.held }),
			props.Show("used-p50-percent", "%", "How much of its step it takes to answer, as the median of its last 512",
				func(r *report) float64 { return r.used }),
			props.Show("used-p99-percent", "%", "The same at the 99th percentile; over 100, it makes the rig late",
				func(r *report) float64 { return r.usedP99 }),
		),
	}
}

// survey returns the seats, and the first step that has not closed.
func (st *Stepper) survey() (reports []report, step int64) {
	st.mu.Lock()
	defer st.mu.Unlock()
	for _, s := range st.seats {
		r := report{
			seat: s, state: "in-step", late: s.late(), lost: s.lost, holds: !s.behind,
			held: st.rate.Seconds(s.held), stuck: st.rate.Seconds(s.stuck + s.stuckInPause),
			steps: s.steps, backlog: s.backlog(), overruns: s.overruns, timeouts: s.timeouts,
		}
		switch {
		case s.left:
			continue
		case s.lost != nil:
			r.state = "lost"
		case !s.served:
			r.state = "absent"
		case s.behind:
			r.state = "behind"
		case st.holder == s || st.holder != nil && s.stuck > 0:
			r.state = "holding"
		}
		reports = append(reports, r)
	}
	return reports, st.cursor
}

// assess counts against the verdict a model that is missing, hung or over a second behind, and a wrong value.
func (st *Stepper) assess(f *feature.Findings) {
	reports, _ := st.survey()
	for _, r := range reports {
		name, behind := r.seat.role.Name, st.rate.Seconds(r.backlog)
		switch {
		case r.state == "lost" && r.holds:
			f.Degraded("%s is lost, and sim time waits: reset, or resume --without %s", name, name)
		case r.state == "lost":
			f.Degraded("%s is lost", name)
		case r.state == "absent":
			f.Degraded("%s is not there to be stepped", name)
		case r.state == "behind" && behind > 1:
			f.Degraded("%s is %.1f s behind sim time", name, behind)
		case r.stuck > hungAfterSec:
			f.Degraded("%s has not answered for %.0f s, and sim time waits", name, r.stuck)
		}
	}
	st.mu.Lock()
	defer st.mu.Unlock()
	st.nameAwaited(f)
	st.assessPartner(f)
	if st.runsMisfit != nil {
		f.Degraded("%v", st.runsMisfit)
	}
	if unwritten := st.table.Unwritten(); len(unwritten) > 0 && st.begun {
		f.Degraded("nothing writes %s, which --connect reads", unwritten[0].Path())
	}
}

// nameAwaited names the models that are missing, or have yet to be initialized.
func (st *Stepper) nameAwaited(f *feature.Findings) {
	if missing := st.waitFor - st.joined(); !st.gathered && missing > 0 {
		f.NotReady("%s", moreToJoin[missing])
	}
	for _, s := range st.seats {
		if s.expected() || !st.begun || st.starting && s.awaited() {
			f.NotReady("the model %s", s.role.Name)
		}
	}
}

func (s *status) poll(env *feature.Env, st *Stepper) {
	reports, step := st.survey()
	var models []string
	for i := range reports {
		r := &reports[i]
		r.used, r.usedP99 = r.seat.used()
		models = append(models, fmt.Sprintf("%s %.1f %.1f", r.seat.role.Name, r.used, r.usedP99))
	}
	env.Usage.Store(new(strings.Join(models, ", ")))
	s.step.Publish(step)
	s.rows.Publish(reports)
	told := map[*Seat]complaint{}
	for i := range reports {
		r := &reports[i]
		told[r.seat] = complain(env, r, s.told[r.seat])
	}
	s.told = told
	s.tellValues(env, st)
}

// tellValues reports what has gone wrong with the signals.
func (s *status) tellValues(env *feature.Env, st *Stepper) {
	st.mu.Lock()
	misfit, loops := st.misfit, st.loops
	st.loops = nil
	if st.rows != nil {
		s.inexact.Publish(st.rows.Inexact())
	}
	st.mu.Unlock()
	if len(loops) > 0 {
		env.Log.Warn().Strs("inputs", loops).Msg("inputs that a loop keeps changing were initialized with their start values")
	}
	if misfit != nil && !s.toldMisfit && !st.hasEnd {
		s.toldMisfit = true
		env.Log.Error().Err(misfit).Msg("a value does not fit its signal, which keeps the one before")
	}
}

func complain(env *feature.Env, r *report, last complaint) complaint {
	name, now := r.seat.role.Name, env.Clock.Now()
	holdsAsLost := r.lost != nil && r.holds && env.Stopped().Err() == nil
	if holdsAsLost && !last.toldLoss {
		env.Log.Error().Err(r.lost).Msg("sim time waits for a lost model: reset, or resume --without " + name)
	}
	last.toldLoss = holdsAsLost
	message := "a participant is late"
	switch {
	case r.timeouts > last.timeouts:
		message = "a participant timed out"
	case r.state != "behind" && r.state != "holding" && r.late == Hold && r.held == last.held:
		// It has caught up in order, and nobody has waited. A later hold, as for a rewind, must not bring that up.
		last.overruns = r.overruns
		return last
	case r.overruns == last.overruns:
		last.held = r.held // A hold without an overrun is for a start.
		return last
	case now.Sub(last.at).Abs() < complainEvery:
		return last
	}
	env.Log.Warn().Str("name", name).Int64("overruns", r.overruns).Int64("behind_steps", r.backlog).Msg(message)
	return complaint{r.overruns, r.timeouts, r.held, now, holdsAsLost}
}

// sayEnding explains an end that will take a while.
func (*status) sayEnding(env *feature.Env, st *Stepper) {
	reports, _ := st.survey()
	for _, r := range reports {
		if r.state == "behind" || r.state == "holding" {
			env.Log.Info().Str("name", r.seat.role.Name).Int64("behind_steps", r.backlog).
				Msg("waiting for a participant to finish")
		}
	}
}

// sayEnded comes after the last step.
func (s *status) sayEnded(env *feature.Env, st *Stepper) {
	st.mu.Lock()
	unwritten, begun := st.table.Unwritten(), st.begun
	st.mu.Unlock()
	for _, n := range unwritten {
		if begun && !st.hasEnd {
			env.Log.Warn().Str("path", n.Path()).Msg("a connection's source never had a value: is its path right?")
		}
	}
	s.tellValues(env, st)
}

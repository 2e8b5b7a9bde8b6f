package fmu

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	slowestHz, usualHz, fastestHz = 1, 120, 10_000
	// mostTimes is how many times a fixed step and a model step may go into each other.
	mostTimes = 1_000_000
	// stepSlack lets 0.033333 stand for a thirtieth of a second.
	stepSlack = 2e-5
	// latestStart is the latest start time, in seconds, at which sim time may begin.
	latestStart = 1e8
)

// A timing places an FMU's steps on the session's.
type timing struct {
	// period is in model steps. calls is the number of calls into the FMU that make up a period.
	period int64
	calls  int
	// lead is how far the FMU's own time is ahead of sim time, in seconds.
	lead float64
}

// timesIn returns how often part goes into whole, or 0 if that is no whole number.
func timesIn(part, whole float64) int64 {
	n := math.Round(whole / part)
	if n > mostTimes || math.Abs(n*part-whole) > min(stepSlack*whole, part/1000) {
		return 0
	}
	return int64(n)
}

// fit gives the FMU a period that is a whole number of its fixed steps, or checks the one that the user gave.
func (m *model) fit(rate steadyclock.Rate, all []*model) error {
	m.calls = 1
	step := m.FixedStep()
	if step == 0 {
		m.period = max(m.period, 1)
		return nil
	}
	own := timesIn(rate.Seconds(1), step)
	m.period = cmp.Or(m.period, own, 1)
	steps := timesIn(step, rate.Seconds(m.period))
	switch {
	case steps == 0 && own > 0:
		return fmt.Errorf("its fixed step of %v s is %d model steps, so --fmu-period must be a multiple of that, not %d",
			step, own, m.period)
	case steps == 0:
		advice := "no model rate fits the fixed steps of all the FMUs"
		if fitting, found := fittingRate(all); found {
			advice = "give --model-hz " + fitting.String() + ", in a group to every member"
		}
		return fmt.Errorf("its fixed step of %v s does not fit the model rate of %v Hz: %s", step, rate, advice)
	case m.InternalStep == 0:
		m.calls = int(steps) // Such an FMU may take its one step in a call, whatever size it is told.
	}
	return nil
}

// fitsAll reports whether a model step is a whole number of each fixed step, or the other way round.
func fitsAll(hz float64, models []*model) bool {
	return !slices.ContainsFunc(models, func(m *model) bool {
		step := m.FixedStep()
		return step > 0 && timesIn(1/hz, step) == 0 && timesIn(step, 1/hz) == 0
	})
}

// fittingRate returns a rate that fits every FMU: if it can, one with a tick for each fixed step,
// and of those the least odd.
func fittingRate(models []*model) (best steadyclock.Rate, found bool) {
	shortest := math.Inf(1)
	for _, m := range models {
		if m.FixedStep() > 0 {
			shortest = min(shortest, m.FixedStep())
		}
	}
	consider := func(hz float64) {
		if timesIn(1, hz) > 0 && fitsAll(math.Round(hz), models) {
			hz = math.Round(hz)
		}
		better := !found || oddness(hz) < oddness(best.Float())
		if hz >= slowestHz && hz <= fastestHz && better && fitsAll(hz, models) {
			best, found = steadyclock.NearestRate(hz), true
		}
	}
	for n := 1.0; n <= min(mostTimes, fastestHz*shortest*(1+stepSlack)); n++ {
		consider(n / shortest)
	}
	if found {
		return best, true
	}
	for n := 2.0; n <= min(mostTimes, 1/shortest); n++ {
		consider(1 / (n * shortest))
	}
	return best, found
}

// oddness ranks whole rates before fractions, and then by their distance from the usual rate.
func oddness(hz float64) float64 {
	distance := math.Abs(hz - usualHz)
	if hz != math.Round(hz) {
		return fastestHz + distance
	}
	return distance
}

// chooseRate changes the default model rate, if it does not fit the FMUs and another does.
func (s *service) chooseRate(env *feature.Env) error {
	if !s.alone() || s.rateGiven.Load() || fitsAll(env.TM.Config().ModelRate.Float(), s.models) {
		return nil
	}
	rate, found := fittingRate(s.models)
	if !found {
		return nil
	}
	env.Log.Info().Stringer("model_hz", rate).Msg("the model rate is chosen to fit the FMUs' fixed steps")
	defer s.rateGiven.Store(false) // This write is not the user's choice, should the start be tried again.
	return env.Tree.Set(clockprops.ModelHz, props.Untyped(rate.String()))
}

// sharedStart returns the model step at which all the FMUs start by their descriptions, or 0 if there is none.
// Periods begin at multiples of their length, so it must be such a step for each.
func sharedStart(rate steadyclock.Rate, models []*model) int64 {
	steps := math.Round(models[0].StartTime * rate.Float())
	if !(steps > 0 && models[0].StartTime <= latestStart) {
		return 0
	}
	for _, m := range models {
		if m.StartTime != rate.Seconds(int64(steps)) || int64(steps)%m.period != 0 {
			return 0
		}
	}
	return int64(steps)
}

// placeStart starts each FMU at its default experiment's time. If it can, sim time begins there too.
func (s *service) placeStart(st *stepper.Stepper) error {
	var begin int64
	if s.alone() {
		begin = sharedStart(st.Rate(), s.models)
	}
	for _, m := range s.models {
		m.lead = m.StartTime - st.Rate().Seconds(begin)
	}
	if begin == 0 {
		return nil
	}
	return st.BeginAt(begin)
}

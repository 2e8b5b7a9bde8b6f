package phaselock

import (
	"fmt"
	"math"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/props"
)

const root = "/sim/time/phase-lock/"

// A report is the lock's outputs.
type report struct {
	state                            props.Handle[string]
	rate, jitter, drift, phase, miss props.Handle[float64]
	slips                            props.Handle[int64]
}

func declareReport(tree *props.Tree) report {
	number := func(name, unit, meaning string) props.Handle[float64] {
		return props.Declare[float64](tree, props.Spec{Path: root + name, Unit: unit, Meaning: meaning})
	}
	return report{
		state: props.Declare[string](tree, props.Spec{
			Path: root + "state", Default: "off",
			Meaning: "off, waiting, measuring, locked, misfit, irregular or silent",
		}),
		rate:   number("source-hz", "Hz", "The source's measured rate"),
		jitter: number("jitter-us", "µs", "95 % of its packets arrive within this of their due time"),
		drift:  number("drift-ppm", "ppm", "How much longer its period is than the grid's"),
		phase:  number("phase-ms", "ms", "How long after a frame with no offset its packets are due"),
		miss:   number("error-us", "µs", "How much later than the margin frames started, before the last correction"),
		slips: props.Declare[int64](tree, props.Spec{
			Path: root + "slips", Meaning: "Times that the offset reached 1 s and was taken back by a frame",
		}),
	}
}

func (r report) show(m measurement) {
	r.state.Publish(string(m.state))
	r.jitter.Publish(m.jitter * 1e6)
	r.drift.Publish(m.drift * 1e6)
	if m.period > 0 {
		r.rate.Publish(1 / m.period)
	} else {
		r.rate.Publish(0)
	}
}

// showLock publishes miss, by which frames miss the margin, and phase, the offset that would align them with packets.
func (r report) showLock(m measurement, miss, phase time.Duration) {
	r.miss.Publish(units.Micros(miss))
	r.phase.Publish((phase.Seconds() - m.cycle*math.Floor(phase.Seconds()/m.cycle)) * 1e3)
}

// trouble says why there is no lock to frames that are that many seconds apart.
func (m measurement) trouble(frame float64) (outlet.State, string) {
	switch m.state {
	case misfit:
		return outlet.Down, fmt.Sprintf("packets at %.5g Hz do not fit frames at %.5g Hz: "+
			"set model-hz and throttle-hz so that one rate is a multiple of the other", 1/m.period, 1/frame)
	case irregular:
		return outlet.Down, "the packets have no steady period"
	case silent:
		return outlet.Waiting, "the packets have stopped; the offset stays"
	}
	return outlet.Waiting, ""
}

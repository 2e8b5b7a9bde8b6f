package generic

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

// maxTaken is how many datagrams one step takes, and how many records wait for a beat.
const maxTaken = 4096

var errTooManyTaken = fmt.Errorf("over %d records came between two beats", maxTaken)

// A stepInput is an incoming --sim-generic on UDP. It empties its socket as a step closes, and stores the records
// as the next step with a beat opens. So a program that has answered within a step is heard in just that step.
type stepInput struct {
	stepCadence
	in      *input
	feed    *feed
	mailbox *netio.Mailbox
	lines   datagrams
	taken   [][]props.Value

	inlet *outlet.Inlet
	// steps counts those of all runs. It is the inlet's clock, so that a pause does not look like silence.
	steps atomic.Int64
}

func receiveOnSteps(env *feature.Env, st *stepper.Stepper, c link, in *input) (err error) {
	r := &stepInput{stepCadence: stepCadence{rate: c.rate, model: st.Rate()}, in: in}
	if r.feed, err = newFeed(st, in); err != nil {
		return feature.BadInput(fmt.Errorf("%s: %w", c.name(), err))
	}
	conn, err := env.ListenUDP(serviceName, c.target)
	if err != nil {
		return err
	}
	if r.mailbox, err = netio.NewMailbox(conn); err != nil {
		return err
	}
	warn := in.surplus
	in.surplus = sync.OnceFunc(func() { go warn() }) // A tap must not wait for the log.
	r.lines.splitter = newSplitter(in.layout, r.take)
	r.inlet = outlet.NewInlet(env.Link("generic-in", "udp://"+conn.LocalAddr().String()), silenceLimit(c.rate))
	env.OnPoll(func() { r.inlet.Check(r.now()) })
	st.Tap(stepper.Tap{Name: "the channel " + c.name(), Inputs: r.store, Opened: r.dropOldRun, Outputs: r.collect})
	return nil
}

// silenceLimit is how long an input may get nothing, and still count as up.
func silenceLimit(rate steadyclock.Rate) time.Duration {
	return max(2*time.Second, units.FromSeconds(rate.Seconds(3)))
}

// now is never 0, which an inlet takes for "never".
func (r *stepInput) now() steadyclock.Instant {
	return steadyclock.Grid{Rate: r.model, Offset: time.Hour}.Instant(steadyclock.Tick(r.steps.Load()))
}

// dropOldRun comes after the last run's programs have ended, and before the new run's are launched.
func (r *stepInput) dropOldRun(m stepper.Moment) bool {
	if m.Starting {
		r.collect(m)
		r.lines.abandon()
		r.origin, r.taken = m.Step, nil
	}
	return true
}

func (r *stepInput) collect(stepper.Moment) bool {
	r.steps.Add(1)
	for range maxTaken {
		d, ok := r.mailbox.Next()
		if !ok {
			break
		}
		d.Arrived = r.now()
		r.lines.take(d)
	}
	return true
}

func (r *stepInput) take(record []byte, err error) {
	var values []props.Value
	if err == nil {
		values, err = r.in.decode(record)
	}
	if err != nil {
		r.inlet.Malformed(r.now(), err)
		return
	}
	if len(r.taken) == maxTaken {
		r.inlet.Dropped(r.now(), errTooManyTaken)
		r.taken = r.taken[1:]
	}
	r.taken = append(r.taken, values)
}

func (r *stepInput) store(m stepper.Moment) bool {
	if m.Starting || !r.hasBeat(m.Step) {
		return true
	}
	for _, record := range r.taken {
		if m.Replayed && r.feed.contradicts(record) {
			r.feed.stepper.ProgramDiffers()
		}
		if err := r.feed.put(record); err != nil {
			r.inlet.Malformed(r.now(), err)
		} else {
			r.inlet.Received(r.now())
		}
	}
	r.taken = r.taken[:0]
	return true
}

// warnOfRealTime says once that a real-time input feeds a signal while sim time runs at another pace.
func (in *input) warnOfRealTime(env *feature.Env, st *stepper.Stepper, c link) {
	warned := false
	env.OnPoll(func() {
		frame, _ := env.Frames.Newest()
		offPace := frame.Number > 0 && frame.Speed != timemanager.RealTime || env.Tree.Get(stepper.Root+"fast").Bool()
		if warned || !offPace {
			return
		}
		for i := range in.targets {
			if n := in.node(i); n != nil && st.Watches(n) && !warned {
				warned = true
				env.Log.Warn().Str("link", c.name()).Msgf(
					"this channel counts real time and feeds %s, but sim time is not at speed 1: use --sim-generic", n.Path())
			}
		}
	})
}

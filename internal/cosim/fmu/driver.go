package fmu

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

// A batch is several steps in one request. It is kept short, since a write to an input waits for its end.
// A large FMU may take leastBatch times as long as its quickest request, most of which goes to reading its variables.
const (
	longestBatch = 4096
	leastBatch   = 4
	batchTime    = 4 * time.Millisecond
)

// A driver makes an FMU a [stepper.Prompt] model.
type driver struct {
	*instance
	*model
	stepper *stepper.Stepper
	seat    *stepper.Seat
	health  *outlet.Health

	// life ends the helpers.
	life context.Context

	// next is the step at which the FMU stands, and ended says that it will take no more.
	next  int64
	ended bool
	// begun says that the FMU has been initialized in this session.
	begun bool
	// pending counts the replies that the helper owes, and batch is how many steps to ask for at most.
	pending, batch int64
	asked          time.Time
	quickest       time.Duration
	times          []float64
}

// run steps the FMU until the session ends, and returns its failures. It leaves no helper behind.
func (d *driver) run() (failures error) {
	for again := true; again; again = d.seat.AwaitRun(d.life) {
		err := d.seat.Serve(d.life, d)
		if d.helper != nil {
			d.helper.close()
		}
		d.helper = nil
		if err == nil {
			break
		}
		d.health.Set(outlet.Down, err.Error())
		d.log.Error().Err(err).Msg("the FMU is lost")
		failures = cmp.Or(failures, err)
	}
	return failures
}

// failed names the FMU and the place of an error. An FMU that fails in its first initialization ends the session.
func (d *driver) failed(err error) error {
	switch {
	case err == nil:
		return nil
	case !d.begun && d.life.Err() == nil:
		err = d.badStart(err)
		d.stepper.Abort(err)
		return err
	}
	return stepper.Failuref("the FMU %s failed in step %d, from %v s: %w", d.name, d.next+1, d.timeAt(d.next), err)
}

func (d *driver) badStart(err error) error {
	return feature.BadInput(fmt.Errorf("--fmu %s=%s: before the first step: %w", d.name, d.file, err))
}

// timeAt returns the FMU's own time at a step.
func (d *driver) timeAt(step int64) float64 { return d.stepper.Rate().Seconds(step) + d.lead }

// span returns the FMU's start time, and its stop time if the run has a set length.
func (d *driver) span(g *stepper.Grant) []float64 {
	if g.Stop == 0 {
		return []float64{d.timeAt(g.Step)}
	}
	// An FMU may refuse a call whose time and size add up to a hair more than the stop time.
	end, size := int64(math.Round(g.Stop*d.stepper.Rate().Float())), g.Dt/float64(d.calls)
	lastCall := d.timeAt(end-d.period) + float64(float64(d.calls-1)*size)
	return []float64{d.timeAt(g.Step), max(d.timeAt(end), lastCall+size)}
}

func (d *driver) Start(_ context.Context, g *stepper.Grant) error {
	d.next, d.pending, d.ended = g.Step, 0, false
	if err := d.renew(); err != nil {
		return d.failed(err)
	}
	if err := d.start(d.span(g), g.Inputs); err != nil {
		return d.failed(err)
	}
	d.health.Set(outlet.Up, "")
	return nil
}

// renew replaces a helper that has been used.
func (d *driver) renew() error {
	if d.helper != nil && d.fresh {
		return nil
	}
	if d.helper != nil {
		timer := time.AfterFunc(exitWait, d.helper.kill)
		if err := d.helper.end(); err != nil {
			d.log.Warn().Err(err).Msg("the FMU did not terminate before it was started again")
		}
		timer.Stop()
	}
	return d.open(d.life)
}

func (d *driver) Initialize(ctx context.Context, g *stepper.Grant) ([]props.Value, error) {
	if !g.Final {
		outputs, err := d.settle(g.Inputs, d.stepper.Feeds)
		return outputs, d.failed(err)
	}
	// Some FMUs report outputs for their newest inputs, but step from the state that their first ones gave.
	if !slices.Equal(g.Inputs, d.started) {
		if err := d.Start(ctx, g); err != nil {
			return nil, err
		}
	}
	outputs, err := d.begin(g.Inputs)
	d.begun = d.begun || err == nil
	return outputs, d.failed(err)
}

// Ask sends a grant to the FMU, with as many of those to come as the stepper allows.
func (d *driver) Ask(g *stepper.Grant) {
	if d.ended || d.pending > 0 {
		return
	}
	d.pending, d.times = min(1+g.Ahead, d.batch), d.times[:0]
	if d.pending == d.batch {
		d.asked = time.Now()
	}
	for i := range d.pending {
		d.times = append(d.times, d.timeAt(g.Step+i*d.period))
	}
	d.step(d.times, g)
	d.health.Sent.Add(d.pending)
}

func (d *driver) Answered() bool { return d.ended || d.helper.mailbox.Ready() }

func (d *driver) Step(_ context.Context, g *stepper.Grant) ([]props.Value, error) {
	if d.ended {
		return nil, nil // It was behind, and the others have gone further.
	}
	outputs, ended, err := d.receive()
	if err != nil {
		return nil, d.failed(err)
	}
	d.health.Received.Add(1)
	d.next += d.period
	d.pending--
	if d.pending == 0 && int64(len(d.times)) == d.batch {
		d.resizeBatch()
	}
	if ended {
		d.log.Info().Int64("step", d.next).Msg("the FMU asks to end the simulation")
		d.ended, d.pending = true, 0
		d.seat.EndRun()
	}
	g.Batched = d.pending
	return outputs, nil
}

func (d *driver) End(context.Context, *stepper.Grant) ([]props.Value, error) {
	if d.helper == nil {
		return nil, nil
	}
	if err := d.helper.end(); err != nil {
		return nil, fmt.Errorf("the FMU %s failed to terminate, after step %d: %w", d.name, d.next, err)
	}
	return nil, nil
}

// Idle notices a crash, which the FMU's own threads may cause.
func (d *driver) Idle(ctx context.Context, wake <-chan struct{}) error {
	var exited <-chan struct{}
	if d.helper != nil && d.pending == 0 { // Any steps that it answered before come first.
		exited = d.helper.exited
	}
	select {
	case <-wake:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-exited:
		return d.failed(d.helper.crash())
	}
}

func (d *driver) resizeBatch() {
	took := time.Since(d.asked)
	d.quickest = min(cmp.Or(d.quickest, took), took)
	if took > max(batchTime, leastBatch*d.quickest) {
		d.batch = max(d.batch/2, 1)
	} else {
		d.batch = min(d.batch*2, longestBatch)
	}
}

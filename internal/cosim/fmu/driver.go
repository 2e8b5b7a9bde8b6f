package fmu

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
)

// A batch is several steps in one request. It is kept short, since a write to an input waits for its end.
// A large FMU may take leastBatch times as long as its quickest request, most of which goes to reading its variables.
const (
	longestBatch = 4096
	leastBatch   = 4
	batchTime    = 4 * time.Millisecond
)

// A driver passes the stepper's grants to an FMU, on one goroutine.
type driver struct {
	*instance
	name        string
	period      int64
	stepper     *stepper.Stepper
	participant *stepper.Participant
	health      *outlet.Health

	// next is the step at which the FMU stands, and ended says that it will take no more.
	next  int64
	ended bool
	// pending counts the replies that the helper owes, and batch is how many steps to ask for at most.
	pending, batch int64
	asked          time.Time
	quickest       time.Duration
	times          []float64
}

// run steps the FMU until the session ends or the FMU fails. It leaves no helper behind.
func (d *driver) run(ctx context.Context) error {
	defer d.participant.Leave()
	err := d.follow(ctx)
	if d.helper != nil {
		d.helper.close()
	}
	if err == nil || ctx.Err() != nil {
		return nil // The stepper names an FMU that it gave up on.
	}
	err = fmt.Errorf("the FMU %s failed %w", d.name, err)
	d.health.Set(outlet.Down, err.Error())
	d.log.Error().Err(err).Msg("the FMU is lost")
	// Only a session that may leave a participant behind, and has no results to finish, goes on without it.
	if d.stepper.Holds() || d.stepper.HasEnd() {
		d.stepper.Abort()
	}
	return err
}

// follow's errors start with the place of the failure.
func (d *driver) follow(ctx context.Context) error {
	var g stepper.Grant
	for {
		var err error
		switch d.participant.Take(&g) {
		case stepper.Granted:
			err = d.grant(ctx, &g)
		case stepper.Reset:
			err = d.restart(ctx, (g.Step+d.period-1)/d.period*d.period)
			if err == nil {
				d.participant.Arrive(false)
			}
		case stepper.Ended:
			if err := d.helper.end(); err != nil {
				return fmt.Errorf("to terminate, after step %d: %w", d.next, err)
			}
			return nil
		case stepper.Nothing:
			err = d.idle()
		}
		if err != nil {
			return fmt.Errorf("in step %d, from %v s: %w", d.next+1, d.stepper.Rate().Seconds(d.next), err)
		}
	}
}

// idle waits for news. The FMU's own threads may crash it meanwhile.
func (d *driver) idle() error {
	exited := d.helper.exited
	if d.pending > 0 {
		exited = nil // The steps that it answered before come first.
	}
	select {
	case <-d.participant.Bell():
		return nil
	case <-d.participant.Dismissed():
		return context.Canceled
	case <-exited:
		return d.helper.crash()
	}
}

// restart starts the FMU afresh at a step.
func (d *driver) restart(ctx context.Context, step int64) error {
	timer := time.AfterFunc(exitWait, d.helper.kill)
	if err := d.helper.end(); err != nil {
		d.log.Warn().Err(err).Msg("the FMU did not terminate before its reset")
	}
	timer.Stop()
	d.next, d.pending, d.ended = step, 0, false
	return d.start(ctx, d.stepper.Rate().Seconds(step))
}

func (d *driver) grant(ctx context.Context, g *stepper.Grant) error {
	if d.ended {
		return d.participant.Answer(g.Step, nil) // It was behind, and the others have gone further.
	}
	// Only the first grant tells where a restored session, or one that joins a group, begins.
	if g.Step != d.next {
		if err := d.restart(ctx, g.Step); err != nil {
			return err
		}
	}
	if d.pending == 0 {
		d.ask(g)
	}
	outputs, ended, err := d.receive()
	if err != nil {
		return err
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
		d.participant.EndRun()
	}
	return d.participant.Answer(g.Step, outputs)
}

// ask sends a grant to the FMU, with as many of those to come as the stepper allows.
func (d *driver) ask(g *stepper.Grant) {
	d.pending, d.asked, d.times = min(1+g.Ahead, d.batch), time.Now(), d.times[:0]
	for i := range d.pending {
		d.times = append(d.times, d.stepper.Rate().Seconds(g.Step+i*d.period))
	}
	d.health.Sent.Add(d.pending)
	d.step(d.times, g.Dt, g.Inputs)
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

package jsbsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	// holdWait is how long a JSBSim that is given up has to confirm its hold.
	holdWait = time.Second
	// probeEvery is how often an idle connection is checked.
	probeEvery = 200 * time.Millisecond

	ungreeted = "waiting for its greeting; if this JSBSim has had a client before, restart it"
)

var errGivenUp = errors.New("the session ended")

// A driver keeps JSBSim in its seat.
type driver struct {
	env      *feature.Env
	address  string
	set, get []string
	stage    *stepper.Stepper
	role     stepper.Role
	seat     *stepper.Participant // nil after a fault
	health   *outlet.Health
	publish  func()

	met          chan error // the outcome of the first meeting
	stop         context.CancelFunc
	done         chan struct{}
	steps, first atomic.Int64
	fault        atomic.Pointer[error] // stays until a JSBSim is met that has none
	// These belong to the driver's goroutine until done is closed.
	stepped, held bool
}

func (d *driver) start() {
	var ending context.Context
	ending, d.stop = context.WithCancel(context.Background())
	d.env.Go(func(context.Context) {
		defer close(d.done)
		// Redial closes the socket when its context ends, so that must wait for the hold.
		dialing, hangUp := context.WithCancel(context.Background())
		defer hangUp()
		busy := make(chan struct{}, 1)
		context.AfterFunc(ending, func() {
			busy <- struct{}{}
			hangUp()
		})
		outlet.Redial(dialing, d.address, d.health, func(conn net.Conn) error {
			select {
			case busy <- struct{}{}:
				defer func() { <-busy }()
				err := d.use(ending, conn)
				if ending.Err() != nil {
					hangUp() // Or the end would count as a lost connection.
				}
				return err
			case <-dialing.Done():
				return nil
			}
		})
	})
}

// close follows the stage's end, by which JSBSim is held unless it was stuck.
func (d *driver) close() error {
	if d.stop == nil {
		return nil
	}
	d.stop()
	<-d.done
	d.publish()
	if err := d.fault.Load(); err != nil {
		return fmt.Errorf("jsbsim %s: %w", d.address, *err)
	}
	if state, why := d.health.State(); !d.held && state == outlet.Waiting {
		if d.stage.HasEnd() {
			return fmt.Errorf("jsbsim %s: it was not there at the end of a run of set length, after %d steps: %s", d.address, d.steps.Load(), why)
		}
		d.env.Log.Warn().Str("address", d.address).Str("detail", why).Int64("steps", d.steps.Load()).Msg("JSBSim was not there at the end")
	}
	return nil
}

func (d *driver) use(ending context.Context, conn net.Conn) error {
	// A reset leaves JSBSim's port free of TIME_WAIT, in which it could not listen again.
	setLinger(conn, 0)
	interrupted := make(chan struct{})
	undo := context.AfterFunc(ending, func() {
		_ = conn.SetDeadline(time.Now()) // A closed socket needs no interrupting.
		close(interrupted)
	})
	defer undo()

	m := newModel(newConsole(conn), d.set, d.get)
	err := d.meet(m)
	if err == nil {
		err = d.run(ending, m)
	}
	if ending.Err() != nil {
		<-interrupted
	}
	_, faulty := errors.AsType[fault](err)
	if !m.abort(holdWait) && (faulty || ending.Err() != nil) {
		setLinger(conn, -1) // The hold must still get there.
	}
	switch {
	case ending.Err() != nil:
	case err == nil:
		<-ending.Done()
	case faulty:
		d.giveUp(err)
		// Only a new process can do better, so wait for this one to end.
		if ending.Err() == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
		return io.EOF
	case d.seat != nil:
		d.seat.Depart()
		d.stage.Lose(fmt.Errorf("JSBSim at %s was lost after %d steps: %w", d.address, d.steps.Load(), netio.Cause(err)))
	}
	return err
}

func setLinger(conn net.Conn, seconds int) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(seconds) // It fails only on a closed socket.
	}
}

func (d *driver) meet(m *model) error {
	d.health.Set(outlet.Waiting, ungreeted)
	wasHeld, err := m.meet(d.stage.Rate())
	if err != nil {
		return err
	}
	if d.seat == nil {
		if d.seat, err = d.stage.Join(d.role); err != nil {
			return fault{err}
		}
	}
	if !wasHeld {
		d.env.Log.Warn().Int64("frame", m.frame).Msg("JSBSim ran by itself until now: start it with --suspend")
	}
	if len(m.coarse) > 0 {
		d.env.Log.Warn().Strs("properties", m.coarse).
			Msg(`JSBSim's position has only 6 digits: add <system file="fgtime"/> to its model; see docs/jsbsim.md`)
	}
	d.show(m)
	d.steps.Store(0)
	d.fault.Store(nil)
	d.health.Set(outlet.Up, "")
	// A first JSBSim makes up for a late start. One that replaces another has lost
	// the flight so far, and could not repeat it without the inputs of the time.
	d.seat.Arrive(d.stepped)
	d.report(nil)
	return nil
}

func (d *driver) report(err error) {
	select {
	case d.met <- err:
	default:
	}
}

// giveUp frees the seat, so that a faulty JSBSim does not hold sim time for ever.
func (d *driver) giveUp(err error) {
	d.fault.Store(&err)
	d.health.Set(outlet.Down, err.Error())
	d.stage.Lose(errors.New("the run cannot go on without JSBSim"))
	if d.seat != nil {
		d.seat.Leave()
		d.seat = nil
	}
	d.report(err)
}

// run steps JSBSim until the run ends, and then holds it.
func (d *driver) run(ending context.Context, m *model) error {
	var g stepper.Grant
	probes := time.NewTicker(probeEvery)
	defer probes.Stop()
	for probed := int64(-1); ending.Err() == nil; {
		var err error
		switch d.seat.Take(&g) {
		case stepper.Granted:
			err = d.step(m, &g)
		case stepper.Ended:
			return d.finish(m)
		case stepper.Nothing:
			select {
			case <-d.seat.Bell():
			case <-ending.Done():
			case <-probes.C:
				if probed == m.frame {
					err = m.probe()
				}
				probed = m.frame
			}
		}
		if err != nil {
			return err
		}
	}
	return errGivenUp
}

func (d *driver) step(m *model, g *stepper.Grant) error {
	if d.steps.Load() == 0 {
		d.first.Store(g.Step)
	}
	d.stepped = true
	d.health.Sent.Add(1)
	refused, err := m.step(g.Inputs)
	d.health.Dropped.Add(refused)
	if err != nil {
		return err
	}
	d.steps.Add(1)
	d.health.Received.Add(1)
	if d.seat.Answer(g.Step, m.outputs) != nil {
		// The tree refused an output, but the step is done all the same.
		d.health.Malformed.Add(1)
		clear(m.outputs)
		return d.seat.Answer(g.Step, m.outputs)
	}
	return nil
}

func (d *driver) finish(m *model) error {
	if err := m.finish(); err != nil {
		return err
	}
	d.held = true
	d.show(m)
	event := d.env.Log.Info().Int64("steps", d.steps.Load()).Int64("frame", m.frame)
	for i, node := range d.role.Outputs {
		event.Str(node.Path(), m.outputs[i].String())
	}
	event.Msg("JSBSim is held")
	d.seat.Leave()
	return nil
}

// show writes the state of a held JSBSim to the tree.
func (d *driver) show(m *model) {
	for i, node := range d.role.Outputs {
		if m.outputs[i].Type() != props.None && node.Set(m.outputs[i]) != nil {
			d.health.Malformed.Add(1)
		}
	}
}

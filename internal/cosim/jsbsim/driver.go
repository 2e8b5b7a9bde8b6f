package jsbsim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
)

const (
	// holdWait is how long a JSBSim that is given up has to confirm its hold.
	holdWait = time.Second

	ungreeted = "waiting for its greeting; if this JSBSim has had a client before, restart it"
)

var (
	// JSBSim's own reset closes its socket for good, and leaves its filters as they were. Only a new process will do.
	errReset = fmt.Errorf("the rig was reset, and %w: restart JSBSim, or let fgtime do so with --jsbsim-command",
		stepper.ErrReplace)
)

// A driver connects to JSBSim, and makes it a participant for as long as it works.
type driver struct {
	env      *feature.Env
	address  string
	command  []string // empty if the user starts JSBSim
	set, get []string
	stepper  *stepper.Stepper
	role     stepper.Role
	seat     *stepper.Seat
	health   *outlet.Health
	publish  func()

	met          chan error // the outcome of the first meeting
	stop         context.CancelFunc
	done         chan struct{}
	steps, first atomic.Int64
	asking       atomic.Bool           // a step is under way
	fault        atomic.Pointer[error] // stays until a JSBSim is met that has none

	// fineParts are those that the command's model has proved to lack, and that each start adds.
	fineParts coarse
	// held says that JSBSim was held at the session's end. It belongs to the driver's goroutine until done is closed.
	held bool
}

func (d *driver) start() {
	var ending context.Context
	ending, d.stop = context.WithCancel(context.Background())
	d.env.Go(func(context.Context) {
		defer close(d.done)
		if len(d.command) > 0 {
			d.keepStarting(ending)
		} else {
			d.keepDialing(ending)
		}
	})
}

// keepDialing uses each JSBSim that the user starts.
func (d *driver) keepDialing(ending context.Context) {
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
		case <-dialing.Done():
			return nil
		}
		err := d.use(ending, newConsole(conn))
		if _, faulty := errors.AsType[fault](err); ending.Err() == nil && (faulty || errors.Is(err, errReset)) {
			d.goDown(err)
			// Only a new process can do better, so wait for this one to end.
			defer context.AfterFunc(ending, func() { conn.Close() })()
			_, _ = io.Copy(io.Discard, conn)
			err = io.EOF
		}
		if ending.Err() != nil {
			hangUp() // Or the end would count as a lost connection.
		}
		return err
	})
}

// close follows the stepper's end, by which JSBSim is held unless it was stuck.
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
	state, why := d.health.State()
	if d.held || state != outlet.Waiting {
		return nil
	}
	if d.stepper.HasEnd() {
		return fmt.Errorf("jsbsim %s: it was not there at the end of a run of set length, after %d steps: %s",
			d.address, d.steps.Load(), why)
	}
	d.env.Log.Warn().Str("address", d.address).Str("detail", why).Int64("steps", d.steps.Load()).
		Msg("JSBSim was not there at the end")
	return nil
}

// use steps one JSBSim until the session ends or it can go no further, and leaves it held.
func (d *driver) use(ending context.Context, c *console) error {
	conn := c.conn.Conn
	// Closing with a TCP reset leaves JSBSim's port free of TIME_WAIT, in which it could not listen again.
	setLinger(conn, 0)
	interrupted := make(chan struct{})
	undo := context.AfterFunc(ending, func() {
		_ = conn.SetDeadline(time.Now()) // A closed socket needs no interrupting.
		close(interrupted)
	})
	defer undo()

	m := newModel(c, d.set, d.get)
	err := d.meet(m)
	if err == nil {
		err = d.seat.Serve(ending, &flight{driver: d, m: m, probes: time.Tick(probeEvery), probed: -1})
	}
	if ending.Err() != nil {
		<-interrupted
	}
	if _, refused := errors.AsType[stepper.Refusal](err); refused {
		err = fault{err}
	}
	_, faulty := errors.AsType[fault](err)
	if !m.abort(holdWait) && (faulty || ending.Err() != nil) {
		setLinger(conn, -1) // The hold must still get there.
	}
	if err == nil {
		<-ending.Done()
	} else if faulty && ending.Err() == nil {
		d.giveUp()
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
	err := m.meet(d.stepper.Rate())
	if missing, isCoarse := errors.AsType[coarse](err); isCoarse {
		if len(d.command) == 0 || d.fineParts != nil {
			return fault{err}
		}
		d.fineParts = missing
	}
	if err != nil {
		return err
	}
	d.steps.Store(0)
	d.fault.Store(nil)
	d.health.Set(outlet.Up, "")
	d.report(nil)
	return nil
}

func (d *driver) report(err error) {
	select {
	case d.met <- err:
	default:
	}
}

// giveUp counts JSBSim as lost, also if it broke down before it could be stepped.
func (d *driver) giveUp() { d.seat.Lose(errors.New("the run cannot go on without JSBSim")) }

// goDown shows why there is no working JSBSim. The session fails unless another one comes.
func (d *driver) goDown(why error) {
	d.fault.Store(&why)
	d.health.Set(outlet.Down, why.Error())
	d.report(why)
}

package conductor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// MaxOrders is how many commands can wait to take effect.
	MaxOrders = 1024
	// settingsDelay is longer than a waiting frame takes to see new settings.
	settingsDelay = 25 * time.Millisecond
)

// An order is a command that was accepted, and has yet to take effect.
type order struct {
	simtime.Request
	speedUp float64
	// receipt is nil if nobody waits for one. A label has the tree show it.
	receipt chan Receipt
	label   string
	// governed says that a frame has read the timeline since the order was given.
	governed bool
}

func orderOf(changes ...simtime.Change) *order {
	return &order{Request: simtime.Request{Changes: changes}}
}

func (o *order) tick() tick { return tick(o.Placed.Load()) }

// resumeAt returns the tick of the order's planned resume, or 0.
func (o *order) resumeAt() tick {
	if last := o.Changes[len(o.Changes)-1]; last.Kind == simtime.ResumeAt {
		return last.Tick
	}
	return 0
}

// Do gives a command, or says why it cannot be carried out. The channel gets the
// receipt once a frame shows the command's effect. Nobody need read it.
func (c *Conductor) Do(cmd Command) (<-chan Receipt, error) {
	o, err := c.accept(func() (*order, error) { return c.orderFor(cmd) })
	if err != nil {
		return nil, err
	}
	o.receipt = make(chan Receipt, 1)
	c.submit(o)
	return o.receipt, nil
}

// accept makes an order under the lock, and refuses one that the rig cannot take now. A nil order does nothing.
func (c *Conductor) accept(read func() (*order, error)) (*order, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	o, err := read()
	if o == nil || err != nil {
		return nil, err
	}
	c.dropPlaced()
	if len(c.orders) >= MaxOrders {
		return nil, fmt.Errorf("%d commands are waiting already", MaxOrders)
	}
	return o, c.checkLosses(o.Changes[0])
}

// checkLosses refuses a change that would take the run on without a member or model that it needs.
func (c *Conductor) checkLosses(change simtime.Change) error {
	view, kind := c.group.View(), change.Kind
	switch {
	case !view.Missing, kind == simtime.End, kind == simtime.Reset, kind == simtime.Without:
	case len(view.Lost) > 0 && c.expected().Run != c.state.Run: // A new run is on its way.
	case view.LostMember != "":
		return fmt.Errorf("this member cannot reach the models of %s: wait for them, reset, or resume --without %[1]s",
			view.LostMember)
	case kind == simtime.Step && change.Steps > 0:
		return errors.New("sim time holds for " + view.Waiting + ", so it takes no single steps")
	}
	return nil
}

// submit carries out an order that was accepted.
func (c *Conductor) submit(o *order) {
	c.mu.Lock()
	if o.Changes[0].Kind == simtime.SetSpeed {
		c.speedUp, o.Changes[0].Speed = o.speedUp, c.scaled(o.speedUp)
	}
	if slices.ContainsFunc(o.Changes, resumes) {
		c.master.Publish(props.Of(false))
	}
	c.orders, c.commanded = append(c.orders, o), true
	if c.onGrid() {
		c.group.Write(&o.Request)
	} else {
		c.writeGameClock(o)
	}
	c.show()
	listeners := c.listeners
	c.mu.Unlock()
	for _, listener := range listeners {
		listener()
	}
}

func resumes(change simtime.Change) bool {
	return change.Kind == simtime.SetPaused && !change.Paused || change.Kind == simtime.ResumeAt
}

// writeGameClock carries out an order under a policy that keeps sim time in a clock of its own.
// The timeline still has the pause and the speed.
func (c *Conductor) writeGameClock(o *order) {
	tm := c.env.TM
	f, _ := c.env.Frames.Newest() // Before frame 0 the zero frame is right.
	switch change := o.Changes[0]; change.Kind {
	case simtime.Step:
		tm.SingleStep(int(change.Steps))
	case simtime.Reset:
		start := units.FromSeconds(c.grid().Rate.Seconds(change.Steps))
		_ = tm.Restore(timemanager.State{Sim: start, Play: f.Play}) // Neither is negative.
	case simtime.SetDate:
		tm.SetRun(f.Run, change.Date.Add(-f.State().Sim))
	default:
		c.group.Write(&o.Request)
	}
	o.governed = true
	o.Placed.Store(int64(c.grid().TickAt(c.env.Clock.Now().Add(settingsDelay))))
}

// stateAt returns the state at a tick, once the orders that have no tick yet have acted too.
func (c *Conductor) stateAt(at tick) simtime.State {
	state := c.group.View().Timeline.At(at)
	for _, o := range c.orders {
		if o.tick() != 0 {
			continue
		}
		for _, change := range o.Changes {
			state = state.Apply(change, 0, c.grid().Rate)
		}
	}
	return state
}

// expected returns the state that a new order would meet.
func (c *Conductor) expected() simtime.State {
	view := c.group.View()
	return c.stateAt(max(c.group.Now()+view.Delay, view.Timeline.Last().ID.Tick))
}

// dropPlaced forgets the orders that have their tick and need no receipt.
func (c *Conductor) dropPlaced() {
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool { return o.tick() != 0 && o.receipt == nil })
}

// afterFrame gives a receipt for each order that the frame shows.
func (c *Conductor) afterFrame(f *timemanager.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.commanded = false
	if len(c.orders) == 0 {
		return
	}
	c.dropPlaced()
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool {
		receipt, done := c.receiptOf(o, f)
		if done {
			c.showPlans(f) // Whoever reads a receipt may look at the date and the plans next.
			c.showReceipt(receipt)
			o.receipt <- receipt
		}
		return done
	})
}

func (c *Conductor) receiptOf(o *order, f *timemanager.Frame) (receipt Receipt, done bool) {
	view := c.group.View()
	now := f.Tick + view.Shift
	if o.receipt == nil || !o.governed || o.tick() == 0 || now < o.tick() && !f.Resync {
		return receipt, false
	}
	receipt = Receipt{Label: o.label, Tick: f.Tick, Run: f.Run, Sim: f.Sim}
	if now < o.resumeAt() {
		receipt.Cancelled = c.state.ResumeAt != o.resumeAt()
		return receipt, receipt.Cancelled
	}
	// The order's tick need not be one of this member's frames.
	if c.onGrid() {
		state := view.Timeline.At(max(o.tick(), o.resumeAt()))
		receipt.Tick, receipt.Run = state.Tick-view.Shift, state.Run
		receipt.Sim = timemanager.SimTime(state.At.Seconds(f.ModelRate))
	}
	return receipt, true
}

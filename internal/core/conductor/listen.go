package conductor

import (
	"errors"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
)

// A reader turns the value of a write into an order, or into none. It runs under the conductor's lock.
type reader func(props.Value) (*order, error)

// listen makes an order of each write to the properties, and of the values that they start with.
func (c *Conductor) listen(joiner bool) error {
	tree := c.env.Tree
	c.bind(c.freeze, readFreeze)
	c.bind(c.shownSpeedUp, func(v props.Value) (*order, error) { return speedOrder(v.Float()), nil })
	tree.OnCommit(c.rescale, clockprops.Node(tree, clockprops.Timescale), clockprops.Node(tree, clockprops.Menu),
		clockprops.Node(tree, clockprops.StopTime))
	tree.Guard(c.keepGrid, c.modelHz, c.policy)

	for _, b := range []struct {
		node *props.Node
		read reader
	}{
		{c.resetTo.Node, c.readReset}, {c.singleStep, readSingleStep}, {c.warp.Node, c.readWarp}, {c.gmt.Node, c.readDate},
		{c.pauseAt.Node, c.readPauseAt}, {c.resumeAt.Node, c.readResumeAt}, {c.command.Node, c.readCommand},
	} {
		write := c.bind(b.node, b.read)
		given := b.node.Value()
		if text := given.String(); text == "" || text == "0" {
			continue
		}
		// A machine that restarts with its usual config must not reset the rig that it joins.
		if joiner {
			c.env.Log.Warn().Str("path", b.node.Path()).Msg("a joiner takes the group's sim time, and ignores this setting")
		} else if err := write(given); err != nil {
			return &props.Error{Path: b.node.Path(), Err: err}
		}
	}
	return nil
}

// bind refuses a write to n that read refuses, and submits the order of any other.
// The function that it returns does the same for a value.
func (c *Conductor) bind(n *props.Node, read reader) func(props.Value) error {
	// The hook cannot read n, where another member's value may be by then.
	var accepted *order
	check := func(v props.Value) (err error) {
		accepted, err = c.accept(func() (*order, error) { return read(v) })
		return err
	}
	submit := func() {
		c.command.Node.Publish(props.Of(""))
		c.singleStep.Publish(props.Of(0))
		if accepted != nil {
			c.submit(accepted)
		}
	}
	c.env.Tree.Guard(func(p props.Pending) error { return check(p.Value(n)) }, n)
	c.env.Tree.OnCommit(submit, n)
	return func(v props.Value) error {
		err := check(v)
		if err == nil {
			submit()
		}
		return err
	}
}

// rescale brings the timeline's speed in line with a new timescale, menu or stop time.
func (c *Conductor) rescale() {
	c.mu.Lock()
	speedUp := c.speedUp
	differs := c.scaled(speedUp) != c.expected().Speed
	c.mu.Unlock()
	if differs {
		c.submit(speedOrder(speedUp))
	}
}

func readFreeze(v props.Value) (*order, error) {
	return orderOf(simtime.Change{Kind: simtime.SetPaused, Paused: v.Bool()}), nil
}

// readSingleStep refuses nothing: steps that are asked for while sim time runs have no effect.
func readSingleStep(v props.Value) (*order, error) {
	return orderOf(simtime.Change{Kind: simtime.Step, Steps: v.Int()}), nil
}

func (c *Conductor) readCommand(v props.Value) (*order, error) {
	if v.String() == "" {
		return nil, nil
	}
	cmd, label, err := parse(v.String())
	if err != nil {
		return nil, err
	}
	o, err := c.orderFor(cmd)
	if err == nil && label != "" {
		o.label, o.receipt = label, make(chan Receipt, 1)
	}
	return o, err
}

func (c *Conductor) readReset(v props.Value) (*order, error) {
	return c.orderFor(Command{Verb: Reset, Number: v.Float()})
}

func (c *Conductor) readDate(v props.Value) (*order, error) {
	date, err := parseDate(v.String())
	if err != nil {
		return nil, err
	}
	return c.orderFor(Command{Verb: Date, Instant: date})
}

func (c *Conductor) readWarp(v props.Value) (*order, error) {
	return c.orderFor(Command{Verb: Date, Instant: c.env.Clock.Now().Time().Add(time.Duration(v.Int()) * time.Second)})
}

func (c *Conductor) readPauseAt(v props.Value) (*order, error) {
	state := c.expected()
	if v.Float() == 0 && state.PauseAt == 0 {
		return nil, nil
	}
	change, err := c.planPause(v.Float(), state)
	return orderOf(change), err
}

func (c *Conductor) readResumeAt(v props.Value) (*order, error) {
	state := c.expected()
	if v.String() == "" && state.ResumeAt == 0 {
		return nil, nil
	}
	if v.String() == "" {
		return orderOf(simtime.Change{Kind: simtime.ResumeAt}), nil
	}
	at, delay, err := parseStart(v.String())
	if err != nil {
		return nil, err
	}
	if at.IsZero() && delay == 0 {
		return readFreeze(props.Of(false))
	}
	change, err := c.planResume(at, delay, state)
	return orderOf(change), err
}

// keepGrid refuses another model rate or policy while a plan counts in the present one's steps and ticks.
func (c *Conductor) keepGrid(p props.Pending) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	same := p.Value(c.modelHz) == c.modelHz.Value() && p.Value(c.policy) == c.policy.Value()
	if state := c.expected(); !same && (state.ResumeAt != 0 || state.PauseAt != 0 || state.Run != c.state.Run) {
		return errors.New("cannot change while a pause, a resume or a reset is planned; pause cancels a plan")
	}
	return nil
}

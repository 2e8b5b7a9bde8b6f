package conductor

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/core/clockprops"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/timemanager"
)

// Paths that commands use.
const (
	Root         = "/sim/time/control/"
	CommandPath  = Root + "command"
	ReceiptsPath = Root + "receipts"
	DatePath     = "/sim/time/gmt"
	WaitingPath  = "/sim/time/stepped/waiting-for"
)

const (
	warpPath = "/sim/time/warp"

	gmtLayout   = "2006-01-02T15:04:05"
	clockLayout = "2006-01-02T15:04:05.000Z07:00"
)

type properties struct {
	command, resumeAt, gmt props.Handle[string]
	pauseAt, resetTo       props.Handle[float64]
	warp                   props.Handle[int64]
	shownReceipts, waiting props.Handle[string]

	// These are the clocks' own.
	freeze, master, speedUp, singleStep, modelHz, policy *props.Node
}

func declareProperties(tree *props.Tree) properties {
	return properties{
		command: props.Declare[string](tree, props.Spec{
			Path: CommandPath, Access: props.Live, Parse: textChecked(Check),
			Meaning: "Write a command, such as pause or resume --until 20; resets itself",
		}),
		shownReceipts: props.Declare[string](tree, props.Spec{
			Path: ReceiptsPath, Meaning: "Where the last commands that had a label took effect",
		}),
		resumeAt: props.Declare[string](tree, props.Spec{
			Path: Root + "resume-at", Access: props.Live,
			Parse: textChecked(func(text string) error {
				_, _, err := parseStart(text)
				return err
			}),
			Meaning: "When the pause ends: a time on the rig's clock, or a delay such as +10s; empty is no plan",
		}),
		pauseAt: props.Declare[float64](tree, props.Spec{
			Path: Root + "pause-at-sec", Access: props.Live, Unit: "s", Max: maxSimSec,
			Meaning: "The sim time at which to pause, rounded up to a step; 0 is no plan",
		}),
		resetTo: props.Declare[float64](tree, props.Spec{
			Path: Root + "reset-to-sec", Access: props.Live, Unit: "s", Max: maxSimSec,
			Meaning: "Each write starts a new run at this sim time",
		}),
		gmt: props.Declare[string](tree, props.Spec{
			Path: DatePath, Access: props.Live,
			Parse:   parseGMT,
			Meaning: "The simulated date in UTC, as 2026-06-21T12:00:00; it moves with sim time",
		}),
		warp: props.Declare[int64](tree, props.Spec{
			Path: warpPath, Access: props.Live, Unit: "s", Min: -9e9, Max: 9e9,
			Meaning: "The simulated date minus the real one",
		}),
		waiting: props.Declare[string](tree, props.Spec{
			Path: WaitingPath, Meaning: "Who holds sim time, and in a group on which member; empty if nobody does",
		}),
		freeze: clockprops.Node(tree, clockprops.Freeze), master: clockprops.Node(tree, clockprops.FreezeMaster),
		speedUp: clockprops.Node(tree, clockprops.SpeedUp), singleStep: clockprops.Node(tree, clockprops.SingleStep),
		modelHz: clockprops.Node(tree, clockprops.ModelHz), policy: clockprops.Node(tree, clockprops.Policy),
	}
}

// textChecked returns the Parse of a text that may be empty.
func textChecked(check func(string) error) func(props.Value) (props.Value, error) {
	return func(v props.Value) (props.Value, error) {
		text := strings.TrimSpace(v.String())
		if text == "" {
			return props.Of(""), nil
		}
		return props.Of(text), check(text)
	}
}

// parseGMT stores a date as FlightGear writes it, with any fraction of a second.
func parseGMT(v props.Value) (props.Value, error) {
	if strings.TrimSpace(v.String()) == "" {
		return props.Of(""), nil
	}
	date, err := parseDate(v.String())
	return props.Of(date.UTC().Format(gmtLayout + ".999999999")), err
}

// IsCommand reports whether a write to path is a command, which has no default to go back to.
func IsCommand(path string) bool {
	return path == DatePath || path == warpPath || strings.HasPrefix(path, Root)
}

// A reader turns the value of a write into an order. It runs under the conductor's lock.
// An order without changes does nothing.
type reader func(props.Value) (order, error)

func unlabelled(changes []simtime.Change, err error) (order, error) {
	return order{changes: changes}, err
}

// listen makes an order of each write to the properties, and of the values that they start with.
func (c *Conductor) listen() error {
	c.bind(c.freeze, c.readFreeze)
	c.bind(c.speedUp, c.readSpeedUp)
	c.bind(c.singleStep, c.readSingleStep)
	c.env.Tree.Guard(c.keepGrid, c.modelHz, c.policy)

	for _, b := range []struct {
		node *props.Node
		read reader
	}{
		{c.resetTo.Node, c.readReset}, {c.warp.Node, c.readWarp}, {c.gmt.Node, c.readDate},
		{c.pauseAt.Node, c.readPauseAt}, {c.resumeAt.Node, c.readResumeAt}, {c.command.Node, c.readCommand},
	} {
		write := c.bind(b.node, b.read)
		given := b.node.Value()
		if text := given.String(); text == "" || text == "0" {
			continue
		}
		// A machine that restarts with its usual config must not reset the rig that it joins.
		if c.view() != nil {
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
	var accepted order
	check := func(v props.Value) (err error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		accepted, err = read(v)
		if len(accepted.changes) > 0 && len(c.orders) >= MaxOrders {
			return fmt.Errorf("%d commands are waiting already", MaxOrders)
		}
		return err
	}
	submit := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.command.Node.Publish(props.Of(""))
		if len(accepted.changes) > 0 {
			c.submit(new(accepted))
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

// readSpeedUp gives a lone session no order, as its frames follow the setting by themselves.
func (c *Conductor) readSpeedUp(v props.Value) (order, error) {
	if c.view() == nil {
		return order{}, nil
	}
	return order{changes: one(simtime.Change{Kind: simtime.SetSpeed, Speed: timemanager.SpeedOf(v.Float())})}, nil
}

// readSingleStep gives a lone session an order only if the steps must come after a reset.
func (c *Conductor) readSingleStep(v props.Value) (order, error) {
	if c.view() == nil && !c.resetWaits() {
		return order{}, nil
	}
	return order{changes: one(simtime.Change{Kind: simtime.Step, Steps: v.Int()})}, nil
}

// readFreeze gives a lone session an order only if there is a plan to cancel.
func (c *Conductor) readFreeze(v props.Value) (order, error) {
	if state := c.expected(); c.view() == nil && !state.Planned() {
		return order{}, nil
	}
	return order{changes: one(simtime.Change{Kind: simtime.SetPaused, Paused: v.Bool()})}, nil
}

func (c *Conductor) readCommand(v props.Value) (order, error) {
	if v.String() == "" {
		return order{}, nil
	}
	cmd, err := parse(v.String())
	if err != nil {
		return order{}, err
	}
	changes, err := c.changesOf(cmd)
	return order{label: cmd.label, changes: changes}, err
}

func (c *Conductor) readReset(v props.Value) (order, error) {
	return unlabelled(c.changesOf(command{verb: "reset", number: v.Float()}))
}

func (c *Conductor) readDate(v props.Value) (order, error) {
	date, err := parseDate(v.String())
	if err != nil {
		return order{}, err
	}
	return unlabelled(c.setDate(date))
}

func (c *Conductor) readWarp(v props.Value) (order, error) {
	return unlabelled(c.setDate(c.env.Clock.Now().Time().Add(time.Duration(v.Int()) * time.Second)))
}

func (c *Conductor) readPauseAt(v props.Value) (order, error) {
	state := c.expected()
	if v.Float() == 0 && state.PauseAt == 0 {
		return order{}, nil
	}
	return unlabelled(c.planPause(v.Float(), state))
}

func (c *Conductor) readResumeAt(v props.Value) (order, error) {
	state := c.expected()
	if v.String() == "" && state.ResumeAt == 0 {
		return order{}, nil
	}
	if v.String() == "" {
		return order{changes: one(simtime.Change{Kind: simtime.ResumeAt})}, nil
	}
	at, delay, err := parseStart(v.String())
	if err != nil {
		return order{}, err
	}
	return unlabelled(c.planResume(at, delay, state))
}

// keepGrid refuses another model rate or policy while a plan counts in the present one's steps and ticks.
func (c *Conductor) keepGrid(p props.Pending) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	same := p.Value(c.modelHz) == c.modelHz.Value() && p.Value(c.policy) == c.policy.Value()
	if state := c.expected(); !same && (state.Planned() || state.Run != c.state.Run) {
		return errors.New("cannot change while a pause, a resume or a reset is planned; pause cancels a plan")
	}
	return nil
}

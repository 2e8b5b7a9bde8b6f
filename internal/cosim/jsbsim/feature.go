// Package jsbsim steps a standalone JSBSim over its TCP input socket, once for
// each model step.
package jsbsim

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
)

const (
	root = "/sim/time/jsbsim/"
	// startWait is how long the start waits for a JSBSim that does not answer.
	startWait = 3 * time.Second
)

type service struct {
	shared       *stepper.Feature
	address      props.Handle[string]
	command      props.Handle[string]
	set, get     props.List
	steps, first props.Handle[int64]
}

// Declare declares the link to JSBSim.
func Declare(tree *props.Tree, shared *stepper.Feature) (feature.Rule, feature.Start) {
	f := &service{
		shared: shared,
		address: props.Declare[string](tree, props.Spec{
			Path: root + "address", Access: props.Startup, Parse: feature.ParseDestination,
			Flag: "jsbsim", Metavar: "HOST:PORT",
			Meaning: "Step the JSBSim that listens there, once for each model step",
		}),
		command: props.Declare[string](tree, props.Spec{
			Path: root + "command", Access: props.Startup, Parse: checkCommand, Flag: "jsbsim-command",
			Metavar: "COMMAND",
			Meaning: "Start JSBSim with this command line, and again at each reset",
		}),
		set: props.DeclareList(tree, props.Spec{
			Path: root + "set[N]", Parse: toJSBSim.parse, Flag: "jsbsim-set", Metavar: "NAME=/PATH",
			Meaning: "Set a property of JSBSim from the tree before each step",
		}),
		get: props.DeclareList(tree, props.Spec{
			Path: root + "get[N]", Parse: fromJSBSim.parse, Flag: "jsbsim-get", Metavar: "/PATH=NAME",
			Meaning: "Copy a property of JSBSim to the tree at each step",
		}),
		steps: props.Declare[int64](tree, props.Spec{
			Path: root + "steps", Meaning: "Steps that the present JSBSim process has been given",
		}),
		first: props.Declare[int64](tree, props.Spec{
			Path: root + "first-step", Meaning: "The model step that was its first",
		}),
	}
	return f.checkSettings, f.start
}

func (f *service) checkSettings() error {
	if f.address.Get() == "" && len(f.set.Get())+len(f.get.Get())+len(f.command.Get()) > 0 {
		return errors.New("--jsbsim-set, --jsbsim-get and --jsbsim-command need --jsbsim")
	}
	return nil
}

func (f *service) start(ctx context.Context, env *feature.Env) error {
	address := f.address.Get()
	if address == "" {
		return feature.BadInput(f.checkSettings())
	}
	d := &driver{
		env: env, address: address, command: splitCommand(f.command.Get()),
		met: make(chan error, 1), done: make(chan struct{}),
	}
	role := stepper.Role{Name: "jsbsim", Period: 1, Once: len(d.command) == 0}
	var err error
	if d.set, role.Inputs, err = toJSBSim.bind(env.Tree, f.set.Get()); err != nil {
		return feature.BadInput(fmt.Errorf("--jsbsim-set: %w", err))
	}
	if d.get, role.Outputs, err = fromJSBSim.bind(env.Tree, f.get.Get()); err != nil {
		return feature.BadInput(fmt.Errorf("--jsbsim-get: %w", err))
	}
	if d.stepper, err = f.shared.Open(env, false); err != nil {
		return err
	}
	d.stepper.AfterEnd(d.close)
	if d.seat, err = d.stepper.Add(role); err != nil {
		return feature.BadInput(fmt.Errorf("--jsbsim-get or --jsbsim-set: %w", err))
	}
	if !hasQuickAck {
		env.Log.Warn().Msg("this system has no quick ACKs, so each of JSBSim's steps may wait for a delayed one")
	}
	d.role, d.health = role, env.Link("jsbsim", address)
	d.publish = func() {
		f.steps.Publish(d.steps.Load())
		f.first.Publish(d.first.Load())
	}
	env.OnPoll(d.publish)
	env.OnPoll(d.silenceWatch())
	d.start()
	return d.awaitFirstTry(ctx)
}

// awaitFirstTry turns a wrong set-up into an error before frame 0. An absent JSBSim is none.
func (d *driver) awaitFirstTry(ctx context.Context) error {
	deadline, poll := time.After(startWait), time.Tick(5*time.Millisecond)
	for {
		select {
		case err := <-d.met:
			if _, bad := errors.AsType[fault](err); bad {
				d.fault.Store(nil) // It is reported here, and not again at the end.
				return feature.BadInput(fmt.Errorf("--jsbsim %s: %w", d.address, err))
			}
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return nil
		case <-poll:
			state, why := d.health.State()
			if state == outlet.Waiting && why != "" && why != ungreeted && why != starting {
				return nil
			}
		}
	}
}

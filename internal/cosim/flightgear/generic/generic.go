// Package generic is FlightGear's generic protocol: records laid out by an XML
// definition, sent or taken at a rate of their own on the grid.
package generic

import (
	"context"
	"fmt"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

// A Tap is called with each UDP address that an input binds. If it returns a function,
// that function is called with the arrival time of every datagram at the address.
type Tap func(addr string) func(steadyclock.Instant)

type service struct {
	options, simOptions props.List
	fgRoot              props.Handle[string]
	tap                 Tap
	stepped             *stepper.Feature
	channels            []link
}

// A link is one channel: an option with its definition.
type link struct {
	option
	*layout
}

// Declare declares the generic channels. Inputs and outputs have separate start
// functions, so that each frame can serve all inputs before any output. check runs before both.
func Declare(tree *props.Tree, tap Tap, stepped *stepper.Feature) (check, in, out feature.Start) {
	g := &service{
		tap: tap, stepped: stepped,
		options: props.DeclareList(tree, props.Spec{
			Path: "/sim/time/generic/channel[N]", Flag: "generic",
			Metavar: "CHANNEL", Parse: channel.Checker(parseOption),
			Meaning: "A generic protocol channel, such as socket,out,60,HOST,PORT,udp,timestamp",
		}),
		simOptions: props.DeclareList(tree, props.Spec{
			Path: "/sim/time/generic/sim-channel[N]", Flag: "sim-generic",
			Metavar: "CHANNEL", Parse: channel.Checker(parseSimOption),
			Meaning: "A generic channel whose rate counts sim time, and whose records belong to steps",
		}),
		fgRoot: props.Declare[string](tree, props.Spec{
			Path: "/sim/fg-root", Access: props.Startup, Flag: "fg-root", Metavar: "DIR",
			Meaning: "FlightGear's data, whose Protocol folder has definitions; else $FG_ROOT or Debian's",
		}),
	}
	return g.check, g.startIn, g.startOut
}

// check reads the definitions, and tries the files that the channels will write.
func (g *service) check(_ context.Context, env *feature.Env) error {
	if err := g.load(env); err != nil {
		return feature.BadInput(err)
	}
	for _, c := range g.channels {
		if c.out && c.medium == file {
			if err := env.CheckCreate(c.target, env.Tree.Get(record.OverwritePath).Bool()); err != nil {
				return feature.BadInput(err)
			}
		}
	}
	return nil
}

func (g *service) startIn(ctx context.Context, env *feature.Env) error {
	for _, c := range g.channels {
		if !c.out {
			if err := g.startInput(ctx, env, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *service) startOut(_ context.Context, env *feature.Env) error {
	// UDP outputs start first, so that each frame sends them first: their delay matters most.
	for _, datagrams := range []bool{true, false} {
		for _, c := range g.channels {
			if c.out && !c.onSimTime && (c.medium == udp) == datagrams {
				if err := startOutput(env, c); err != nil {
					return feature.BadInput(err)
				}
			}
		}
	}
	for _, c := range g.channels {
		if c.out && c.onSimTime {
			err := g.stepped.Need(func(st *stepper.Stepper) error { return feature.BadInput(sendOnSteps(env, st, c)) })
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// load reads every definition before anything is opened, so that a mistake leaves all files untouched.
func (g *service) load(env *feature.Env) error {
	g.channels = nil
	if err := g.loadList(env, "--generic", g.options, parseOption); err != nil {
		return err
	}
	return g.loadList(env, "--sim-generic", g.simOptions, parseSimOption)
}

func (g *service) loadList(env *feature.Env, flag string, list props.List, parse func(string) (option, error)) error {
	for _, text := range list.Get() {
		o, _ := parse(text) // The tree has checked it.
		def, err := Load(o.definition, g.fgRoot.Get(), append([]string{env.Sources.File}, env.Sources.Files...)...)
		if err != nil {
			return fmt.Errorf("%s %s: %w", flag, text, err)
		}
		l, err := def.layout(o.out)
		if err != nil {
			return err
		}
		for _, warning := range def.Warnings {
			env.Log.Warn().Msg(warning)
		}
		g.channels = append(g.channels, link{o, l})
		env.Reads(def.File)
		if o.medium == file && !o.out {
			env.Reads(o.target)
		}
	}
	return nil
}

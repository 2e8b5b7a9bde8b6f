// Package nativefdm is FlightGear's native-fdm protocol, which JSBSim and Simulink's Aerospace Blockset send.
// It reads versions 24 and 25 into FlightGear's properties, and writes version 24 from them.
package nativefdm

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/cosim/channel"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const serviceName = "native-fdm"

// An option is one --native-fdm.
type option struct {
	out, tcp bool
	rate     steadyclock.Rate
	address  string
}

func parseOption(text string) (o option, err error) {
	f := channel.Split(strings.ToLower(text))
	if len(f) != 6 || f[0] != "socket" {
		return o, errors.New("not socket,in|out,HZ,HOST,PORT,udp|tcp")
	}
	o.out, o.tcp = f[1] == "out", f[5] == "tcp"
	switch {
	case !o.out && f[1] != "in":
		return o, errors.New("the direction is not in or out; for both, give two channels")
	case !o.tcp && f[5] != "udp":
		return o, errors.New("the protocol is not udp or tcp")
	}
	if o.rate, err = channel.ParseRate(f[2]); err != nil {
		return o, err
	}
	o.address, err = channel.Address(channel.Split(text)[3], f[4], o.out)
	return o, err
}

// Declare declares the channels. Inputs and outputs start apart, so that each frame serves the inputs first.
func Declare(tree *props.Tree) (rule feature.Rule, in, out feature.Start) {
	list := props.DeclareList(tree, props.Spec{
		Path: "/sim/time/native-fdm/channel[N]", Flag: "native-fdm", Metavar: "CHANNEL",
		Parse:   channel.Checker(parseOption),
		Meaning: "A channel of FlightGear's native-fdm packets, such as socket,in,60,HOST,PORT,udp",
	})
	options := func(out bool) (chosen []option) {
		for _, text := range list.Get() {
			if o, _ := parseOption(text); o.out == out { // The tree has checked it.
				chosen = append(chosen, o)
			}
		}
		return chosen
	}
	starter := func(out bool, start func(*feature.Env, option) error) feature.Start {
		return func(_ context.Context, env *feature.Env) error {
			for _, o := range options(out) {
				if err := start(env, o); err != nil {
					return err
				}
			}
			return nil
		}
	}
	rule = func() error {
		if len(options(false)) > 1 {
			return errors.New("--native-fdm has two inputs, which would write the same properties")
		}
		return nil
	}
	return rule, starter(false, startInput), starter(true, startOutput)
}

// bind returns a node, or nil, for each field. find is asked again at each poll, because nodes
// come and go, and the frame goroutine must not search the tree.
func bind(env *feature.Env, find func(*field) *props.Node) *atomic.Pointer[[]*props.Node] {
	var bound atomic.Pointer[[]*props.Node]
	renew := func() {
		nodes := make([]*props.Node, len(fields))
		for i := range fields {
			nodes[i] = find(&fields[i])
		}
		bound.Store(&nodes)
	}
	renew()
	env.OnPoll(renew)
	return &bound
}

func startOutput(env *feature.Env, o option) (err error) {
	var to outlet.Outlet
	if o.tcp {
		to = outlet.TCP(o.address, nil, env.Link("native-fdm-out", "tcp://"+o.address))
	} else if to, err = env.DialUDP(o.address, env.Link("native-fdm-out", "udp://"+o.address)); err != nil {
		return feature.BadInput(fmt.Errorf("--native-fdm: %w", err))
	}
	env.Defer(to.Close)
	nodes := bind(env, func(f *field) *props.Node {
		if f.only25 {
			return nil
		}
		n, _ := env.Tree.Make(f.path) // Until that works, the field has no value.
		return n
	})
	if caveat := channel.Caveat(o.rate, env.TM.Config()); caveat != "" {
		env.Log.Warn().Str("link", o.address).Msg(caveat)
	}
	values, packet := make([]props.Value, len(fields)), new([size24]byte)
	channel.Run(env.TM, o.rate, func(f *timemanager.Frame, _ int64) {
		for i, n := range *nodes.Load() {
			values[i] = env.Outgoing(n, f.Instant)
		}
		// A packet cannot leave its position out, so none is sent before there is one.
		if values[0].Type() != props.None || values[1].Type() != props.None || values[2].Type() != props.None {
			encode(packet, values, f.Epoch.Add(units.FromSeconds(float64(f.Sim))).Time())
			to.Send(packet[:])
		}
	})
	return nil
}

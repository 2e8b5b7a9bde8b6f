package fmu

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
	"github.com/fgtime/fgtime/props"
)

// An instance is a model in its helper. It turns property values into requests, and replies into values.
//
// Each run gets a new helper. Many FMUs keep state in global variables, which only a new process clears.
type instance struct {
	program string
	setup   wire.Setup
	log     zerolog.Logger
	// refuse is told of a live value that the variable cannot take.
	refuse func(error)

	// variables is in the setup's order: the watched ones, the others that change, the live ones, the fixed ones.
	variables []*variable
	// outputs are the nodes that a step may change, and inputs are the live ones.
	outputs, inputs []*props.Node
	live            []*variable

	helper  *helper
	request wire.Request
	// seen holds the inputs as they were last offered, and accepted as the FMU has them.
	seen, accepted []props.Value
	values         []props.Value
}

// newInstance sorts the model's variables. watched reports whether a node's value is needed after every step.
func newInstance(m *model, program string, watched func(*props.Node) bool, log zerolog.Logger) *instance {
	var parts [4][]*variable
	for _, v := range m.variables {
		part := 3
		switch {
		case len(v.nodes) == 0:
			continue
		case v.Changing() && slices.ContainsFunc(v.nodes, watched):
			part = 0
		case v.Changing():
			part = 1
		case v.Live():
			part = 2
		}
		parts[part] = append(parts[part], v)
	}
	for _, part := range parts {
		// The helper reads neighbours of one kind in one call.
		slices.SortStableFunc(part, func(a, b *variable) int { return cmp.Compare(a.Kind, b.Kind) })
	}
	in := &instance{
		program: program, log: log, variables: slices.Concat(parts[:]...), live: parts[2],
		outputs: nodesOf(slices.Concat(parts[0], parts[1])), inputs: nodesOf(parts[2]),
		setup: wire.Setup{
			Protocol: wire.Protocol, FMI: m.FMI, Folder: m.folder, Library: m.library, Name: m.name, Token: m.Token,
			Tolerance: m.Tolerance, Verbose: log.Debug().Enabled(),
			Watched: len(parts[0]), Changing: len(parts[0]) + len(parts[1]),
		},
	}
	for _, v := range in.variables {
		in.setup.Variables = append(in.setup.Variables, v.onWire())
	}
	return in
}

// start initializes the FMU at a sim time, in a new helper, and publishes its variables. After the first
// start, live variables begin with the values that their properties have now.
func (in *instance) start(ctx context.Context, sim float64) (err error) {
	again := in.helper != nil
	in.helper, err = startHelper(ctx, in.program, &in.setup, in.log)
	if err != nil {
		return fmt.Errorf("starting %s: %w", in.program, err)
	}
	in.request = wire.Request{Op: wire.Start, Times: []float64{sim}}
	for i, v := range in.variables {
		if v.given != nil && (!again || !v.Live()) {
			in.request.Sets = append(in.request.Sets, v.set(i, v.given))
		}
	}
	if again {
		now := make([]props.Value, len(in.inputs))
		for i, n := range in.inputs {
			now[i] = n.Value()
		}
		in.setInputs(now, true)
	}
	in.helper.send(&in.request)
	values, _, err := in.receive()
	if err != nil {
		return err
	}
	first, end := len(in.outputs), len(in.outputs)+len(in.inputs)
	for i, n := range nodesOf(in.variables) {
		if !again || i < first || i >= end {
			n.Publish(values[i])
		}
	}
	if !again {
		in.seen, in.accepted = slices.Clone(values[first:end]), slices.Clone(values[first:end])
	}
	return nil
}

// step asks for a step of dt from each of times, with the same inputs. Each has its reply.
func (in *instance) step(times []float64, dt float64, inputs []props.Value) {
	in.request = wire.Request{Op: wire.Step, Dt: dt, Times: times, Sets: in.request.Sets[:0]}
	in.setInputs(inputs, false)
	in.helper.send(&in.request)
}

// setInputs adds to the request the live variables that have changed, or all of them.
func (in *instance) setInputs(inputs []props.Value, all bool) {
	at := 0
	for i, v := range in.live {
		first, changed := at, all
		for range v.nodes {
			if inputs[at] != in.seen[at] {
				in.accept(v, at, inputs[at])
				changed = true
			}
			at++
		}
		if changed {
			in.request.Sets = append(in.request.Sets, v.set(in.setup.Changing+i, in.accepted[first:at]))
		}
	}
}

// accept takes a new value for an input. A refused one is undone, so that the property shows what the FMU has.
// The limits of a parameter bind, but a signal may pass those of an input.
func (in *instance) accept(v *variable, input int, value props.Value) {
	checked, err := v.check(value, !v.Input())
	if err != nil {
		in.refuse(fmt.Errorf("%s: %w", in.inputs[input].Path(), err))
		checked = in.accepted[input]
	}
	if checked != value && in.inputs[input].Value() == value {
		in.inputs[input].Publish(checked)
	}
	in.seen[input], in.accepted[input] = checked, checked
}

// receive returns the values of the next reply, for as many of the variables as it has.
func (in *instance) receive() (values []props.Value, ended bool, err error) {
	reply, ended, err := in.helper.receive()
	in.values = in.values[:0]
	for i := 0; len(reply) > 0 && i < len(in.variables); i++ {
		v := in.variables[i]
		for range v.nodes {
			var value props.Value
			value, reply, err = v.Kind.Cut(reply)
			if err != nil {
				return nil, false, err
			}
			in.values = append(in.values, value)
		}
	}
	return in.values, ended, err
}

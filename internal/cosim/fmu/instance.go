package fmu

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/signals"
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

	// variables is in the setup's order: the watched ones, the others that change, the fixed ones, the live ones.
	variables []*variable
	// inputs are the values of the live variables, and outputs those of all others.
	outputs, inputs []signals.Port
	live            []*variable

	helper  *helper
	request wire.Request
	// seen holds the inputs as the FMU has them, and initial the outputs after its initialization.
	seen, initial []props.Value
	values        []props.Value
}

// newInstance sorts the model's variables. watched reports whether a node's value is needed after every step.
func newInstance(m *model, program string, watched func(*props.Node) bool, log zerolog.Logger) *instance {
	var parts [4][]*variable
	for _, v := range m.variables {
		part := 2
		switch {
		case len(v.nodes) == 0:
			continue
		case v.Changing() && slices.ContainsFunc(v.nodes, watched):
			part = 0
		case v.Changing():
			part = 1
		case v.Live():
			part = 3
		}
		parts[part] = append(parts[part], v)
	}
	for _, part := range parts {
		// The helper reads neighbours of one kind in one call.
		slices.SortStableFunc(part, func(a, b *variable) int { return cmp.Compare(a.Kind, b.Kind) })
	}
	in := &instance{
		program: program, log: log, variables: slices.Concat(parts[:]...), live: parts[3],
		outputs: portsOf(slices.Concat(parts[:3]...)), inputs: portsOf(parts[3]),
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

// start initializes the FMU at a sim time, in a new helper. The first start has no inputs: it gives the FMU
// the user's start values, and shows all its variables in the tree.
func (in *instance) start(ctx context.Context, sim float64, inputs []props.Value) (err error) {
	first := in.initial == nil
	in.helper, err = startHelper(ctx, in.program, &in.setup, in.log)
	if err != nil {
		return fmt.Errorf("starting %s: %w", in.program, err)
	}
	in.request = wire.Request{Op: wire.Start, Times: []float64{sim}}
	for i, v := range in.variables {
		if v.given != nil && (first || !v.Live()) {
			in.request.Sets = append(in.request.Sets, v.set(i, v.given))
		}
	}
	if !first {
		in.setInputs(inputs, true)
	}
	in.helper.send(&in.request)
	values, _, err := in.receive()
	if err != nil {
		return err
	}
	in.initial = append([]props.Value{}, values[:len(in.outputs)]...)
	if first {
		in.seen = slices.Clone(values[len(in.outputs):])
		for i, port := range slices.Concat(in.outputs, in.inputs) {
			port.Node.Publish(values[i])
		}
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
	at, firstLive := 0, len(in.variables)-len(in.live)
	for i, v := range in.live {
		values := inputs[at:][:len(v.nodes)]
		if all || !slices.Equal(values, in.seen[at:][:len(values)]) {
			in.request.Sets = append(in.request.Sets, v.set(firstLive+i, values))
		}
		at += len(values)
	}
	copy(in.seen, inputs)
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

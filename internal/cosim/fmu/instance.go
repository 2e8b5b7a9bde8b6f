package fmu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
	"github.com/fgtime/fgtime/internal/cosim/stepper"
	"github.com/fgtime/fgtime/props"
)

// mostCompared is how many of an FMU's outputs are read after every step, so that a replay can compare them.
const mostCompared = 64

// An instance is a model in its helper. It turns property values into requests, and replies into values.
//
// Each run gets a new helper. Many FMUs keep state in global variables, which only a new process clears.
type instance struct {
	program string
	setup   wire.Setup
	log     zerolog.Logger

	// variables is in the setup's order: the compared ones, the watched ones, the others that change,
	// the fixed ones, the live ones.
	variables []*variable
	// inputs are the values of the live variables, and outputs those of all others.
	outputs, inputs []signals.Port
	live            []*variable
	// compared counts the first outputs, which a replay compares. They do not depend on what is watched.
	compared int

	helper  *helper
	request wire.Request
	// fresh says that the helper has only made the instance.
	fresh bool
	// seen holds the inputs as the FMU has them, and started as it had them on entering initialization mode.
	seen, started, values []props.Value
}

// newInstance sorts the model's variables. watched reports whether a node's value is needed after every step.
func newInstance(m *model, program string, watched func(*props.Node) bool, log zerolog.Logger) *instance {
	var parts [5][]*variable
	compared := 0
	for _, v := range m.variables {
		isWatched := slices.ContainsFunc(v.nodes, watched)
		v.used = v.Causality == "output" || isWatched
		part := 3
		switch {
		case len(v.nodes) == 0:
			continue
		case v.Changing() && v.Causality == "output" && compared+len(v.nodes) <= mostCompared:
			part, compared = 0, compared+len(v.nodes)
		case v.Changing() && isWatched:
			part = 1
		case v.Changing():
			part = 2
		case v.Live():
			part = 4
		}
		parts[part] = append(parts[part], v)
	}
	for _, part := range parts {
		// The helper reads neighbours of one kind in one call.
		slices.SortStableFunc(part, func(a, b *variable) int { return cmp.Compare(a.Kind, b.Kind) })
	}
	in := &instance{
		program: program, log: log, variables: slices.Concat(parts[:]...), live: parts[4], compared: compared,
		outputs: portsOf(slices.Concat(parts[:4]...)), inputs: portsOf(parts[4]),
		setup: wire.Setup{
			Protocol: wire.Protocol, FMI: m.FMI, Folder: m.folder, Library: m.library, Name: m.name, Token: m.Token,
			Tolerance: m.Tolerance, Verbose: log.Debug().Enabled(), LogCategories: m.LogCategories,
			VariableStep: m.VariableStep, EventMode: m.EventMode, Clocks: m.Clocks, Calls: m.calls,
			Watched: len(parts[0]) + len(parts[1]), Changing: len(parts[0]) + len(parts[1]) + len(parts[2]),
		},
	}
	for _, v := range in.variables {
		in.setup.Variables = append(in.setup.Variables, v.onWire())
	}
	return in
}

// open loads the FMU in a new helper.
func (in *instance) open(ctx context.Context) (err error) {
	in.helper, err = startHelper(ctx, in.program, &in.setup, in.log)
	if err != nil {
		return fmt.Errorf("starting %s: %w", in.program, err)
	}
	if err = in.helper.awaitGreeting(); err == nil {
		_, _, err = in.helper.receive()
	}
	in.fresh = err == nil
	return err
}

// start gives the FMU its start values, and takes it into initialization mode. times are those of [wire.Start].
func (in *instance) start(times []float64, inputs []props.Value) error {
	in.fresh, in.seen, in.started = false, in.seen[:0], slices.Clone(inputs)
	in.request = wire.Request{Op: wire.Start, Times: times}
	for i, v := range in.variables {
		if v.given != nil && !v.Live() {
			in.request.Sets = append(in.request.Sets, v.set(i, v.given))
		}
	}
	// A parameter that is left alone keeps the FMU's own value, which may have more digits than the description's.
	for _, v := range in.live {
		for i := range v.nodes {
			known := props.Value{}
			if v.given == nil && (!v.Input() || len(v.Start) == 0) {
				known = v.start(i)
			}
			in.seen = append(in.seen, known)
		}
	}
	in.request.Picks = in.unusualInputs(inputs)
	in.setInputs(inputs)
	in.helper.send(&in.request)
	_, _, err := in.helper.receive()
	return err
}

// unusualInputs returns, in order, the indexes of the inputs that start otherwise than the description says.
func (in *instance) unusualInputs(inputs []props.Value) (indexes []int) {
	firstLive := len(in.variables) - len(in.live)
	for i, v := range in.live {
		values := inputs[:len(v.nodes)]
		inputs = inputs[len(values):]
		for element, value := range values {
			if v.Input() && value != v.describedStart(element) {
				indexes = append(indexes, firstLive+i)
				break
			}
		}
	}
	return indexes
}

// settle sets the inputs in initialization mode, and returns the outputs that are wanted. The others have the
// zero Value. Reading makes the FMU solve its initial equations, so it reads no more than it must.
func (in *instance) settle(inputs []props.Value, wanted func(*props.Node) bool) ([]props.Value, error) {
	in.request = wire.Request{Op: wire.Settle}
	in.setInputs(inputs)
	settled := in.variables[:len(in.variables)-len(in.live)]
	for i, v := range settled {
		if slices.ContainsFunc(v.nodes, wanted) {
			in.request.Picks = append(in.request.Picks, i)
		}
	}
	in.helper.send(&in.request)
	reply, _, err := in.helper.receive()
	in.values = in.values[:0]
	gets := in.request.Picks
	for i := 0; err == nil && len(gets) > 0; i++ {
		if i == gets[0] {
			gets = gets[1:]
			reply, err = in.cut(settled[i], reply)
		} else {
			in.values = append(in.values, make([]props.Value, len(settled[i].nodes))...)
		}
	}
	return in.values, err
}

// begin sets the inputs, ends the initialization, and returns every output.
func (in *instance) begin(inputs []props.Value) ([]props.Value, error) {
	in.request = wire.Request{Op: wire.Begin}
	in.setInputs(inputs)
	in.helper.send(&in.request)
	values, _, err := in.receive()
	return values, err
}

// step asks for a step from each of times, all with the grant's length and inputs. Each has its reply.
func (in *instance) step(times []float64, g *stepper.Grant) {
	in.request = wire.Request{Op: wire.Step, Dt: g.Dt, Times: times, Sets: in.request.Sets[:0]}
	if g.Polls {
		in.request.Frame = int64(g.Instant)
	}
	in.setInputs(g.Inputs)
	in.helper.send(&in.request)
}

// setInputs adds to the request the live variables that have changed.
func (in *instance) setInputs(inputs []props.Value) {
	at, firstLive := 0, len(in.variables)-len(in.live)
	for i, v := range in.live {
		values := inputs[at:][:len(v.nodes)]
		if !slices.Equal(values, in.seen[at:][:len(values)]) {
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
	for i := 0; err == nil && len(reply) > 0 && i < len(in.variables)-len(in.live); i++ {
		reply, err = in.cut(in.variables[i], reply)
	}
	return in.values, ended, err
}

// cut moves a variable's values from the front of a reply to the end of in.values.
func (in *instance) cut(v *variable, reply []byte) (rest []byte, err error) {
	for range v.nodes {
		var value props.Value
		value, reply, err = v.Kind.Cut(reply)
		if err != nil && (v.used || !errors.Is(err, wire.ErrTooLarge)) {
			return nil, fmt.Errorf("%.80q: %w", v.Name, err)
		}
		in.values = append(in.values, value)
	}
	return reply, nil
}

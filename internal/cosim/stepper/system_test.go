package stepper

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/props"
)

const (
	foot = 0.3048
	// systemHz is the model rate of every system.
	systemHz = 128
)

var (
	feet   = signals.Unit{Name: "ft", Base: [7]int{1: 1}, Factor: foot}
	metres = signals.Unit{Name: "m", Base: [7]int{1: 1}, Factor: 1}
)

// A system is random models, and the signals and wires between them.
type system struct {
	models []*toy
	wires  []wire
	// paths has every signal, and open those that the outside may write.
	paths, open []string
	types       map[string]props.Type
	units       map[string]signals.Unit
	starts      map[string]props.Value
	tunable     map[string]bool
}

type wire struct {
	from, to     string
	feetToMetres bool
}

// A toy is a chaotic model, so that one input out of place changes all its later outputs.
type toy struct {
	name            string
	period          int64
	inputs, outputs []string
	types           []props.Type
	// A typed model is like an FMU: it has its own variables, and gives outputs when it is initialized.
	// One that is replaced is like JSBSim: only a new process can start a new run.
	typed, replaced bool
}

func randomSystem(r *rand.Rand) *system {
	sys := &system{
		types: map[string]props.Type{}, units: map[string]signals.Unit{}, starts: map[string]props.Value{},
		tunable: map[string]bool{},
	}
	for i := range 1 + r.IntN(4) {
		m := &toy{name: fmt.Sprint("m", i), period: 1 + r.Int64N(4), typed: r.IntN(3) > 0, replaced: r.IntN(4) == 0}
		for j := range 1 + r.IntN(2) {
			path, kind := fmt.Sprintf("/%s/y%d", m.name, j), randomType(r)
			sys.add(r, path, kind, !m.typed)
			if m.typed && kind == props.Double && r.IntN(2) == 0 {
				sys.units[path] = feet
			}
			m.outputs, m.types = append(m.outputs, path), append(m.types, kind)
		}
		sys.models = append(sys.models, m)
	}
	sys.add(r, "/lever", randomType(r), true)
	sys.add(r, simTimePath, props.Double, false)
	sources := sys.paths
	for _, m := range sys.models {
		for j := range r.IntN(4) {
			m.inputs = append(m.inputs, sys.addInput(r, m, fmt.Sprintf("/%s/u%d", m.name, j), pick(r, sources)))
		}
	}
	return sys
}

// add makes a signal. One that is open to the outside may have a start value.
func (sys *system) add(r *rand.Rand, path string, kind props.Type, open bool) {
	sys.paths, sys.types[path] = append(sys.paths, path), kind
	if !open {
		return
	}
	sys.open = append(sys.open, path)
	if r.IntN(3) > 0 {
		sys.starts[path] = valueOf(kind, r.Float64())
	}
}

// addInput returns the path that a model reads: the source itself, a free input, or the end of a chain of wires.
func (sys *system) addInput(r *rand.Rand, m *toy, path, source string) string {
	kind, inFeet := sys.types[source], sys.units[source] == feet
	if !m.typed && r.IntN(3) == 0 {
		return source
	}
	sys.add(r, path, kind, true)
	if _, started := sys.starts[path]; started && kind == props.Double && !m.typed && r.IntN(2) == 0 {
		sys.starts[path] = props.Of(0) // As a config has it.
	}
	if r.IntN(4) == 0 {
		sys.tunable[path] = m.typed && r.IntN(2) == 0
		return path
	}
	for hop := range r.IntN(3) {
		relay := fmt.Sprint(path, "-via", hop)
		sys.add(r, relay, kind, true)
		sys.wires, source = append(sys.wires, wire{from: source, to: relay}), relay
	}
	if m.typed && kind == props.Double && r.IntN(2) == 0 {
		sys.units[path] = metres
	}
	sys.wires = append(sys.wires, wire{source, path, inFeet && sys.units[path] == metres})
	return path
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func randomType(r *rand.Rand) props.Type {
	return pick(r, []props.Type{props.Double, props.Double, props.Long, props.Bool, props.String})
}

// valueOf turns a number from 0 to 1 into a value. Each type often has its zero.
func valueOf(kind props.Type, x float64) props.Value {
	switch kind {
	case props.Long:
		return props.Of(int64(x * 3))
	case props.Bool:
		return props.Of(x > 0.5)
	case props.String:
		return props.Of(strings.Repeat("a", int(x*3)))
	}
	return props.Of(max(0, x-0.2))
}

func (sys *system) row(run, step int64, value func(path string) props.Value) string {
	row := fmt.Sprint("run ", run, " step ", step)
	for _, path := range sys.paths {
		if v := value(path); v.Type() != props.None {
			row += fmt.Sprintf(" %s=%q", path, v)
		}
	}
	return row
}

func (m *toy) initialize(state *float64, inputs []props.Value) []props.Value {
	*state = 0.3
	if !m.typed {
		return nil
	}
	return m.step(state, inputs)
}

func (m *toy) step(state *float64, inputs []props.Value) (outputs []props.Value) {
	x := 3.9 * *state * (1 - *state)
	for _, v := range inputs {
		switch v.Type() {
		case props.None:
			x += 0.11
		case props.String:
			x += float64(len(v.String())) / 5
		default:
			x += v.Float() / 7
		}
	}
	*state = math.Mod(x, 1)
	for i, kind := range m.types {
		if y := math.Mod(*state*float64(17+i), 1); m.typed || y < 0.9 {
			outputs = append(outputs, valueOf(kind, y))
		} else {
			outputs = append(outputs, props.Value{}) // No change.
		}
	}
	return outputs
}

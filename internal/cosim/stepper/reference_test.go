package stepper

import (
	"maps"

	"github.com/fgtime/fgtime/props"
)

// A master is the rules of docs/signals.md at their plainest. It has no clock, no goroutine and
// nobody to wait for, and shares no code with the stepper or the signal table.
type master struct {
	*system
	values map[string]props.Value
	states []float64
	// answers are the outputs that wait for the end of each model's period.
	answers [][]props.Value
}

// referenceRows returns the rows that a system must give in those runs.
func referenceRows(sys *system, runs []*runScript) (rows []string) {
	tuned := map[string]props.Value{}
	for number, run := range runs {
		m := &master{sys, maps.Clone(sys.starts), make([]float64, len(sys.models)), make([][]props.Value, len(sys.models))}
		maps.Copy(m.values, tuned)
		m.setTime(run.first)
		m.initialize()
		rows = append(rows, sys.row(int64(number), run.first, m.value))
		for step := run.first; step < run.first+run.steps; step++ {
			m.step(step, run.writes)
			rows = append(rows, sys.row(int64(number), step+1, m.value))
		}
		for _, w := range run.writes {
			if sys.tunable[w.path] {
				tuned[w.path] = w.value
			}
		}
	}
	return rows
}

func (m *master) step(step int64, writes []*outsideWrite) {
	for _, w := range writes {
		if w.step == step {
			m.values[w.path] = w.value
		}
	}
	m.copy()
	for i, model := range m.models {
		if step%model.period == 0 {
			m.answers[i] = model.step(&m.states[i], m.read(model.inputs, nil))
		}
	}
	for i, model := range m.models {
		if (step+1)%model.period == 0 {
			m.store(model.outputs, m.answers[i])
		}
	}
	m.setTime(step + 1)
	m.copy()
}

func (m *master) setTime(step int64) { m.values[simTimePath] = props.Of(float64(step) / systemHz) }

// initialize passes values through the models until none changes. Inputs that still change after
// more rounds than any chain takes are in a loop, and keep their start values.
func (m *master) initialize() {
	looped := map[string]bool{}
	m.copy()
	for round, changed := 1, true; changed; round++ {
		given := make([][]props.Value, len(m.models))
		for i, model := range m.models {
			given[i] = m.read(model.inputs, looped)
		}
		for i, model := range m.models {
			m.store(model.outputs, model.initialize(&m.states[i], given[i]))
		}
		m.copy()
		changed = false
		for i, model := range m.models {
			for j, now := range m.read(model.inputs, looped) {
				if model.typed && now != given[i][j] {
					changed = true
					looped[model.inputs[j]] = round%(len(m.wires)+len(m.models)+1) == 0
				}
			}
		}
	}
}

func (m *master) value(path string) props.Value { return m.values[path] }

func (m *master) read(paths []string, looped map[string]bool) (values []props.Value) {
	for _, path := range paths {
		if looped[path] {
			values = append(values, m.starts[path])
		} else {
			values = append(values, m.values[path])
		}
	}
	return values
}

func (m *master) store(paths []string, values []props.Value) {
	for i, v := range values {
		if v.Type() != props.None {
			m.values[paths[i]] = v
		}
	}
}

// copy takes the wires in the order of their making, in which each comes after the one that feeds it.
func (m *master) copy() {
	for _, w := range m.wires {
		v := m.values[w.from]
		if w.feetToMetres && v.Type() != props.None {
			v = props.Of(v.Float() * foot)
		}
		m.store([]string{w.to}, []props.Value{v})
	}
}

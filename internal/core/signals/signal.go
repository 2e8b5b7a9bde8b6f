package signals

import (
	"cmp"
	"sync/atomic"

	"github.com/fgtime/fgtime/props"
)

// A Port is what a model says of a signal that it reads or writes. Only Node is needed.
type Port struct {
	Node *props.Node
	// Type is set for a model's own variable, such as an FMU's. Every value is converted to it, or refused.
	// An output with a Type has no value until its model gives it one.
	Type props.Type
	// Check, if set, does that converting. Any goroutine may call it.
	Check func(props.Value) (props.Value, error)
	// Tunable says that an own variable keeps, over a reset, the value that a user wrote.
	Tunable bool
	Unit    Unit
}

// A Signal is one value of a [Table].
type Signal struct {
	table    *Table
	node     *props.Node
	index    int
	declared bool
	port     atomic.Pointer[Port]

	// tuned is what a user last wrote to a tunable parameter.
	start, value, tuned props.Value
	// read and written say what models and connections do with it. computed marks a model's own output.
	read, written, computed bool
	// readBack says that the model which writes it also reads it.
	readBack bool
	// driven says that a table or a scenario may set it.
	driven bool
	// source is the connection that writes it, or nil.
	source *connection
	sharing

	// input is the write that waits for the next step, and writes counts all that came.
	input  props.Value
	writes atomic.Int64
	// setting is the last value that was offered to a declared property, and offered says that it waits.
	setting props.Value
	offered bool
}

// Node returns the property that shows the signal.
func (s *Signal) Node() *props.Node { return s.node }

// Path returns that property's path.
func (s *Signal) Path() string { return s.node.Path() }

// Value returns the signal's value, which is the zero Value if it has none.
func (s *Signal) Value() props.Value { return s.value }

// Start returns the value with which the signal begins each run.
func (s *Signal) Start() props.Value { return cmp.Or(s.ownersStart, s.start) }

// Declared reports whether the signal is a declared property.
func (s *Signal) Declared() bool { return s.declared }

// Read reports whether a model or a connection reads the signal.
func (s *Signal) Read() bool { return s.read }

// Written reports whether a model or a connection writes the signal.
func (s *Signal) Written() bool { return s.written }

// ReadBack says that the model which writes the signal also reads it, so an input changes that model's state.
func (s *Signal) ReadBack() { s.readBack, s.table.edition = true, s.table.edition+1 }

// Connected reports whether a connection writes the signal.
func (s *Signal) Connected() bool { return s.source != nil }

// Drive says that a [Tap] may set the signal in any step. Call it from a Start.
func (s *Signal) Drive() { s.driven, s.table.edition = true, s.table.edition+1 }

// Driven reports whether [Signal.Drive] was called.
func (s *Signal) Driven() bool { return s.driven }

// Writes counts the writes from outside, so that a caller can tell whether one has come.
func (s *Signal) Writes() int64 { return s.writes.Load() }

func (s *Signal) show() {
	if !s.declared && !s.imported && !s.table.rewinding && s.node.Value() != s.value {
		s.node.Show(s.value)
	}
}

// fit returns v as the signal would hold it after old.
func (s *Signal) fit(v, old props.Value) (props.Value, error) {
	switch port := s.port.Load(); {
	case port.Check != nil:
		return port.Check(v)
	case port.Type != props.None:
		return Fit(v, port.Type)
	}
	return follow(v, old)
}

// A keeper is a signal as the tree sees it.
type keeper Signal

func (k *keeper) Admit(v props.Value) (props.Value, error) {
	return (*Signal)(k).fit(v, k.node.Value())
}

func (k *keeper) Write(v props.Value) {
	if v.Type() == props.None {
		return
	}
	t := k.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.shut {
		return
	}
	if k.input.Type() == props.None {
		t.inbox = append(t.inbox, (*Signal)(k))
	}
	k.input = v
	k.writes.Add(1)
	t.hasInputs.Store(true)
	k.node.Show(v)
}
